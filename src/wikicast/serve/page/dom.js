// Small helpers for the page. Whatever comes from users or vocabularies is set as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text, ...properties });
}

export const formatCount = (number) => number.toLocaleString("en");

export function formatTime(time) {
  return new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

/** Show a message in the footer. */
export function setStatus(message, isFailure = false) {
  Object.assign($("status"), { textContent: message, className: isFailure ? "failed" : "" });
}
