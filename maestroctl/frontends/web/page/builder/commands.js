// Commands are `{label, keys, run}`, by name. A key is written as "Mod+S": Mod is Ctrl, or ⌘ on a Mac.
import { h } from "../app/dom.js";
import { dialog } from "../app/widgets.js";
import { KEYS } from "../graph/keys.js";

const MOD = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";

const IN_TEXT = [
  ["Complete a reference", "${", "Ctrl+Space"],
  ["Indent or outdent YAML", "Tab", "Shift+Tab"],
];

export function spelled(key) {
  return key.replace("Mod", MOD);
}

export function obey(commands, event) {
  if (event.defaultPrevented || event.isComposing || event.altKey || document.querySelector("dialog[open]")) return;
  const mod = event.ctrlKey || event.metaKey;
  if (!mod && !["Escape", "F2"].includes(event.key) && event.target.matches("input, textarea, select")) return;
  const key = event.key?.length === 1 ? event.key.toUpperCase() : event.key;
  const pressed = mod ? `Mod+${event.shiftKey ? "Shift+" : ""}${key}` : key;
  const command = Object.values(commands).find(({ keys }) => keys?.includes(pressed));
  if (!command) return;
  event.preventDefault();
  command.run(event);
}

export function showShortcuts(commands) {
  const own = Object.values(commands).filter(({ keys }) => keys);
  const row = ([label, ...keys]) =>
    h(
      "div",
      h("dt", label),
      h(
        "dd",
        keys.map((key) => h("kbd", spelled(key))),
      ),
    );
  const group = (title, rows) => h("section", h("h3", title), h("dl", rows.map(row)));
  const groups = [
    group(
      "Anywhere",
      own.map(({ label, keys, shown = keys }) => [label, ...shown]),
    ),
    group(
      "On the graph",
      KEYS.map(([key, does]) => [does, key]),
    ),
    group("In text", IN_TEXT),
  ];
  return dialog("Shortcuts", h(".shortcuts", groups), []);
}
