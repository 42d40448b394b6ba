// The few pieces that every view uses.
import { h } from "./dom.js";
import { icon } from "./icons.js";

// `does` is a listener, or for a button that is redrawn, an action from `act`.
export function iconButton(name, label, does) {
  const action = typeof does === "function" ? { onclick: does } : does;
  return h("button.quiet.square", { type: "button", title: label, "aria-label": label, ...action }, icon(name));
}

export function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

// A status, in a colour, a shape and a word.
export function statusChip(status, word = status) {
  return h(`span.chip.is-${status}`, icon(status), word);
}

// Text whose `backticks` show as code.
export function prose(text) {
  return String(text)
    .split(/`([^`\n]+)`/)
    .map((piece, place) => (place % 2 ? h("code", piece) : piece));
}

export function emptyState(title, text, ...actions) {
  return h(".empty", h("h2", title), h("p", prose(text)), actions.length > 0 && h(".row", actions));
}

// Only a plain first word is changed, and no name or path.
export function capitalised(text) {
  return text.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
}

export function described(failure) {
  const message = capitalised(failure.message);
  return `${message}${/[.?]$/.test(message) ? "" : "."} ${failure.hint ?? ""}`.trim();
}

// `level` is done, warning or error.
export function toast(text, level = "done") {
  const note = h(`.toast.is-${level}`, icon(level), h("span", prose(text)));
  const shown = document.querySelector(".toasts");
  [...shown.children].find((other) => other.isEqualNode(note))?.remove();
  shown.append(note);
  setTimeout(() => note.remove(), level === "done" ? 2500 : 8000);
}

// Resolves to the `value` of the button that was pressed, or to null. The last button is the default.
export function dialog(title, body, buttons) {
  const row = buttons.map(({ label, value, kind = "" }) => h(`button.${kind}`, { value }, label));
  const close = iconButton("close", "Close", () => box.close(""));
  const form = h("form", { method: "dialog" }, h("header", h("h2", title), close), body, h("footer", row.reverse()));
  const box = h("dialog", { "aria-label": title }, form);
  document.body.append(box);
  box.showModal();
  (box.querySelector("input, textarea") ?? row[0])?.focus();
  return new Promise((resolve) => {
    box.addEventListener("close", () => {
      box.remove();
      resolve(box.returnValue || null);
    });
  });
}
