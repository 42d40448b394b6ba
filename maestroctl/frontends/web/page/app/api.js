// Calls to the server that `maestroctl ui` starts. From a file there is none.
import { takeToken } from "./entrance.js";

export const served = location.protocol !== "file:";

export class Failure extends Error {
  constructor({ code, message, hint = "" }) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

// How this board's writes are recorded: `via` is null if it makes none. `notice` says why, where that needs saying.
export const access = { via: null, notice: null };

export const TOKEN_KEY = "maestro.token";
let tokenKey = TOKEN_KEY;

// Resolves to the project. The address's token is kept for reloads and other tabs, unless it is an old one.
export async function connect() {
  const offered = takeToken();
  const entered = offered && (await call("enter", {}, offered).catch(() => null));
  if (entered) localStorage.setItem(tokenKey, entered.token);
  const token = localStorage.getItem(tokenKey);
  const [project, allowed] = await Promise.all([call("project", {}, token), call("access", {}, token)]);
  Object.assign(access, allowed);
  // Another project may get this port later, and this tab must not save into that one.
  tokenKey += `:${project.root}`;
  localStorage.setItem(tokenKey, token);
  return project;
}

export function noAnswer() {
  return new Failure({
    code: "no_server",
    message: "the server does not answer",
    hint: "If it has ended, run `maestroctl ui`.",
  });
}

export async function call(name, given = {}, token = localStorage.getItem(tokenKey)) {
  const headers = { "Content-Type": "application/json", "X-Maestro-Token": token };
  let response, reply;
  try {
    response = await fetch(`/api/${name}`, { method: "POST", headers, body: JSON.stringify(given) });
    reply = await response.json();
  } catch {
    throw noAnswer();
  }
  if (!response.ok) throw new Failure(reply.error);
  return reply;
}
