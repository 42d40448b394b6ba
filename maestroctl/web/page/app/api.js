// Calls to the server that `maestroctl ui` starts. From a file there is none.

export const served = location.protocol !== "file:";

export class Failure extends Error {
  constructor({ code, message, hint = "" }) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

// The printed address brings the token. It is taken out of the address bar, and kept for reloads and other tabs.
export function takeToken() {
  const given = /^#token=([\w-]+)$/.exec(location.hash);
  if (!given) return false;
  localStorage.setItem("maestro.token", given[1]);
  history.replaceState(null, "", location.pathname);
  return true;
}

export async function call(name, given = {}) {
  const headers = { "Content-Type": "application/json", "X-Maestro-Token": localStorage.getItem("maestro.token") };
  let response, reply;
  try {
    response = await fetch(`/api/${name}`, { method: "POST", headers, body: JSON.stringify(given) });
    reply = await response.json();
  } catch {
    throw new Failure({
      code: "no_server",
      message: "the server does not answer",
      hint: "Start `maestroctl ui` again.",
    });
  }
  if (!response.ok) throw new Failure(reply.error);
  return reply;
}
