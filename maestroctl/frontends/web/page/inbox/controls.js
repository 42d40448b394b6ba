// A run's own controls: to leave a note, and to cancel it.
import { access, call } from "../app/api.js";
import { h, replace } from "../app/dom.js";
import { command, copy } from "../app/reading.js";
import { onActions } from "../app/redraw.js";
import { iconButton, prose } from "../app/widgets.js";
import { keep, keeping, sendByKey } from "./typed.js";
import { accessNotice, recorded, refusal, write } from "./writing.js";

const FORMS = {
  note: {
    title: (slug) => `Leave a note on ${slug}`,
    about: "Every later prompt of this run lists it. A worker that has already begun does not see it.",
    field: { name: "text", label: "The note", required: true },
    yes: "Leave the note",
    no: "Close",
    kind: "primary",
    byCommand: "This reads the note: type it, then Ctrl-D.",
  },
  cancel: {
    title: (slug) => `Cancel ${slug}?`,
    about: "This stops the whole run, with all its branches and all that it has running. Its clean-ups are then due.",
    field: { name: "reason", label: "Why, if you want to say", required: false },
    yes: "Cancel the run",
    no: "Keep it",
    kind: "primary.grave",
  },
};

// Its key makes it safe to redraw.
export function runControls(slug, { isOver = false } = {}) {
  const button = (name, label) => h("button.quiet", { type: "button", onclick: () => open(name, slug) }, label);
  const buttons = !isOver && [button("note", "Note"), button("cancel", "Cancel run")];
  return h(".run-controls", { "data-key": `controls ${slug}` }, buttons);
}

async function open(name, slug) {
  const title = FORMS[name].title(slug);
  const [body, told] = [h(".fields"), h("div")];
  const close = iconButton("close", "Close", () => box.close());
  const form = h("form", { onkeydown: sendByKey }, h("header", h("h2", title), close), body, told);
  const box = h("dialog.reading.run-form", { "aria-label": title, onclose: () => box.remove() }, form);
  form.addEventListener("submit", (event) => event.preventDefault());
  onActions(box, { copy });
  document.body.append(box);
  box.showModal();
  try {
    await (access.via ? offerForm : offerCommand)(name, slug, { box, form, body, told });
  } catch (failure) {
    replace(told, refusal(failure));
  }
}

async function offerCommand(name, slug, { body }) {
  const { about, byCommand } = FORMS[name];
  const commands = await call("commands", { slug });
  replace(body, h("p", about), accessNotice(), command(commands[name]), byCommand && h("small.muted", byCommand));
}

// The run is named as it is when the form opens, so that a later run of the same slug is not touched.
async function offerForm(name, slug, { box, form, body, told }) {
  const { about, field, yes, no, kind } = FORMS[name];
  const { run } = await call("next", { slug });
  const key = `${name} ${slug} ${run}`;
  const text = keeping(key, h("textarea", { rows: field.required ? 5 : 2, required: field.required }));
  const closing = (label) => h("button", { type: "button", onclick: () => box.close() }, label);
  const send = h(`button.${kind}`, yes);
  const footer = form.appendChild(h("footer", send, closing(no)));
  replace(body, h("p", prose(about)), h("label", field.label, text), accessNotice());
  text.focus();
  form.addEventListener("submit", async () => {
    const reply = send.isConnected && (await write(send, name, { slug, run, [field.name]: text.value }));
    if (!reply) return;
    replace(told, reply instanceof Error ? refusal(reply) : recorded(reply));
    if (reply instanceof Error) return;
    keep(key, "");
    body.remove();
    replace(footer, closing("Close")).firstChild.focus();
  });
}
