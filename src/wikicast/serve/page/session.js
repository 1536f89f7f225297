// Who is reviewing: the server's token, the reviewer's name, and an id for this browser tab.

import { $ } from "./dom.js";

// crypto.randomUUID() exists only over HTTPS and on localhost.
function randomHex(bytes) {
  const values = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(values, (value) => value.toString(16).padStart(2, "0")).join("");
}

export const getToken = () => sessionStorage.getItem("token");
export const setToken = (token) => sessionStorage.setItem("token", token.trim());

// The printed link carries the token. It leaves the address bar, so that it is not bookmarked or passed on.
const linkedToken = new URLSearchParams(location.search).get("token");
if (linkedToken) {
  setToken(linkedToken);
  history.replaceState(null, "", location.pathname + location.hash);
}

// The server leases documents to this id. It is in storage only while the page is closed, so that a reload
// keeps it, and a duplicated tab (which copies the storage) gets its own.
export const sessionId = sessionStorage.getItem("session") ?? randomHex(16);
addEventListener("pageshow", () => sessionStorage.removeItem("session"));
addEventListener("pagehide", () => sessionStorage.setItem("session", sessionId));

// Until reviewers give their names, their browsers' decisions can still be told apart.
const anonymousName = localStorage.getItem("anonymous") ?? `anonymous-${randomHex(3)}`;
localStorage.setItem("anonymous", anonymousName);
Object.assign($("reviewer"), {
  value: localStorage.getItem("reviewer") ?? "",
  placeholder: anonymousName,
  oninput: () => localStorage.setItem("reviewer", $("reviewer").value),
});

export const reviewerName = () => $("reviewer").value.trim() || anonymousName;
