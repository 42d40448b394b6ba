// What the inbox's forms share: one write at a time, and the server's word on it.
import { access, call } from "../app/api.js";
import { h } from "../app/dom.js";
import { whatNext } from "../app/outcome.js";
import { advice, banner, sentence } from "../app/reading.js";
import { prose } from "../app/widgets.js";
import { waiting } from "./waiting.js";

// Resolves to the reply, or to the failure. The button keeps the focus meanwhile, and does nothing more.
export async function write(button, name, given) {
  if (button.ariaDisabled === "true") return null;
  button.ariaDisabled = "true";
  const reply = await call(name, given).catch((failure) => failure);
  button.ariaDisabled = null;
  waiting.start();
  return reply;
}

export function refusal(failure) {
  const title = failure.code === "no_server" ? "No answer from the server" : "Not recorded";
  return banner("error", title, sentence(failure.message), advice(failure.hint));
}

export function recorded({ said, next }) {
  const [title = "Recorded.", ...rest] = said;
  const more = rest.map((text) => h("p", prose(text)));
  return h(".recorded", banner("done", prose(title), more), next && whatNext(next));
}

// Why this board does not write, or records otherwise than a person's own would.
export function accessNotice() {
  return access.notice && h("p.muted", prose(access.notice));
}
