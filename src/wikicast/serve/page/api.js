// Calls to the server. Paths are relative, so that a proxy may put the page under any prefix.

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const useToken = (token) => sessionStorage.setItem("token", token.trim());

export async function send(path, { method, query = {}, json, form } = {}) {
  const headers = json ? { "Content-Type": "application/json" } : {};
  const token = sessionStorage.getItem("token");
  // Headers hold bytes, and a token may hold any letter.
  if (token) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`;
  const body = json ? JSON.stringify(json) : form && new URLSearchParams(form);
  const options = { method: method ?? (body ? "POST" : "GET"), headers, body };
  const reply = await fetch(`v1/${path}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new Refusal(0, "The server cannot be reached. Your choices are still here: try again.");
  });
  if (reply.ok) return reply;
  const isProblem = reply.headers.get("Content-Type")?.includes("json");
  throw new Refusal(reply.status, isProblem ? (await reply.json()).detail : await reply.text());
}

export const ask = async (path, options) => (await send(path, options)).json();
