// The bar above the canvas: files, the breadcrumb, and the tools.
import { h, replace } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { iconButton } from "../app/widgets.js";
import { TOP } from "../workflow/scopes.js";
import { same } from "../yaml/values.js";
import { spelled } from "./commands.js";
import { nodesOn, scopesIn } from "./paths.js";
import { wordsOf } from "./words.js";

export class Toolbar {
  #crumbs = h("nav.crumbs", { "aria-label": "Breadcrumb" });
  #state = h("span.chip.state");
  #buttons = {};
  #shown = null;

  // `trail` has the files that were drilled through: `{draft, step}` each.
  constructor(editor, commands, { trail, onBack }) {
    Object.assign(this, { editor, trail, onBack });
    const button = (name, make) => {
      const { label, keys, run } = commands[name];
      this.#buttons[name] = make(label, () => run());
      this.#buttons[name].title = keys ? `${label} (${spelled(keys[0])})` : label;
      return this.#buttons[name];
    };
    const worded = (name, kind = "quiet") => button(name, (label, onclick) => h(`button.${kind}`, { onclick }, label));
    const tool = (name) => button(name, (label, onclick) => iconButton(name, label, onclick));
    this.element = h(
      ".toolbar",
      [worded("new"), worded("open"), worded("paste"), h(".divider")],
      h(".whereabouts", this.#crumbs, this.#state, worded("discard", "quiet.small")),
      [["undo", "redo", "search", "tidy", "shortcuts"].map(tool), h(".divider")],
      [worded("yaml"), worded("saveAs"), worded("save", "primary")],
    );
  }

  update(yamlShown, isSaving) {
    const { draft } = this.editor;
    this.#buttons.undo.disabled = !draft.canUndo;
    this.#buttons.redo.disabled = !draft.canRedo;
    this.#buttons.discard.hidden = !draft.unsaved;
    const saves = isSaving ? "Saving…" : "Save";
    if (this.#buttons.save.textContent !== saves) this.#buttons.save.textContent = saves;
    this.#buttons.save.setAttribute("aria-busy", isSaving);
    this.#buttons.yaml.setAttribute("aria-pressed", yamlShown);
    this.#state.textContent = draft.unsaved ? "Unsaved" : "Shipped";
    this.#state.hidden = !draft.unsaved && !draft.shipped;
    this.#state.classList.toggle("is-warning", draft.unsaved);
    const levels = this.#levels();
    if (same(levels, this.#shown)) return;
    this.#shown = levels;
    const hadFocus = this.#crumbs.contains(document.activeElement);
    const drawn = levels.map((level, depth) => [depth > 0 && icon("chevron"), level.map(crumb)]);
    replace(this.#crumbs, drawn);
    if (hadFocus) this.#crumbs.querySelector("[aria-current]").focus();
  }

  // A level has one crumb, or one for each branch.
  #levels() {
    const { editor } = this;
    const { doc, draft, scope } = editor;
    const file = ({ name, path }) => ({ text: name, title: path });
    const inside = (to, text) => ({ text, current: same(to, scope), to, go: () => editor.go({ scope: to }) });
    const owners = nodesOn(scope).flatMap((path) => {
      const data = doc.get(path);
      const scopes = scopesIn(doc, { path, data }).map((inner) => inner.scope);
      const own = scopes.find((one) => same(one, scope.slice(0, one.length))) ?? scope;
      if (own.at(-3) !== "branches") return [[inside(own, wordsOf(data.id))]];
      const branches = scopes.map((one) => inside(one, doc.textAt([...one.slice(0, -1), "id"]) ?? "?"));
      return [[{ text: wordsOf(data.id), to: path, go: () => editor.goTo(path) }], branches];
    });
    return [
      ...this.trail.map((stop, depth) => [{ ...file(stop.draft), go: () => this.onBack(depth) }]),
      [{ ...inside(TOP), ...file(draft), current: owners.length === 0 }],
      ...owners,
    ];
  }
}

function crumb({ text, title, current, go }) {
  return h("button.quiet", { title, "aria-current": current ? "location" : null, onclick: go }, h("span", text));
}
