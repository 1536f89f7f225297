// Calls to the server. Paths are relative, so that a proxy may put the page under any prefix.

import { getToken, sessionId } from "./session.js";

const TIMEOUT_MS = 120_000;

/** A call that failed. `status` is 0 if no answer came, and `problem` is the server's error body. */
export class ApiError extends Error {
  constructor(status, problem) {
    super(problem.detail);
    Object.assign(this, { status, problem });
  }
}

function headersFor(json) {
  const headers = { "X-Review-Session": sessionId };
  if (json) headers["Content-Type"] = "application/json";
  // Headers hold bytes, and a token may hold any letter.
  if (getToken()) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(getToken()))}`;
  return headers;
}

/** Call a route under /v1/, and return the response. Throws an ApiError unless it succeeded. */
export async function request(path, { method, query = {}, json, form } = {}) {
  const body = json ? JSON.stringify(json) : form && new URLSearchParams(form);
  const response = await fetch(`v1/${path}?${new URLSearchParams(query)}`, {
    method: method ?? (body ? "POST" : "GET"),
    headers: headersFor(json),
    body,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new ApiError(0, { detail: "The server did not answer. Your ticks are still here: try again." });
  });
  if (response.ok) return response;
  if (response.headers.get("Content-Type")?.includes("json")) throw new ApiError(response.status, await response.json());
  // A proxy answers with a whole HTML page.
  const detail = response.status === 413 ? "The text is too long." : `The server answered with error ${response.status}. Try again.`;
  throw new ApiError(response.status, { detail });
}

export const requestJson = async (path, options) => (await request(path, options)).json();
