// Calls to the server that `maestroctl ui` starts. From a file there is none.

export const served = location.protocol !== "file:";

export class Failure extends Error {
  constructor({ code, message, hint = "" }) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

let tokenKey = "maestro.token";

export function tokenInAddress() {
  return served && /^#token=([\w-]+)$/.exec(location.hash)?.[1];
}

// Resolves to the project. The address's token is kept for reloads and other tabs, unless it is an old one.
export async function connect() {
  if (tokenInAddress()) {
    const { token } = await call("enter", {}, tokenInAddress()).catch(() => ({}));
    if (token) localStorage.setItem(tokenKey, token);
    history.replaceState(null, "", location.pathname);
  }
  const token = localStorage.getItem(tokenKey);
  const project = await call("project", {}, token);
  // Another project may get this port later, and this tab must not save into that one.
  tokenKey += `:${project.root}`;
  localStorage.setItem(tokenKey, token);
  return project;
}

export function noAnswer() {
  return new Failure({ code: "no_server", message: "the server does not answer", hint: "Is `maestroctl ui` running?" });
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
