// The status line, and the list of problems that it opens.
import { served } from "../app/api.js";
import { h, replace } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { counted, described, prose, toast } from "../app/widgets.js";
import { clamp } from "../graph/geometry.js";
import { same } from "../yaml/values.js";
import { worst } from "./checker.js";

export class Problems {
  #list = h("ul.problem-list", { hidden: true, "aria-label": "Problems", onkeydown: (event) => this.#onKey(event) });
  #verdict = h("button.quiet.verdict", { "aria-expanded": "false", onclick: () => this.toggle() });
  #note = h("span.grow.muted.note");
  #size = h("span.muted");
  #open = false;
  #listed = null;
  element = h("footer.problems", this.#list, h(".status", this.#verdict, this.#note, this.#size));

  constructor(editor, checker, { onPick, onLeave }) {
    Object.assign(this, { editor, checker, onPick, onLeave });
  }

  toggle() {
    this.#open = !this.#open;
    this.update();
  }

  // Goes into the list, or from there closes it.
  visit() {
    if (this.#place() >= 0) return this.#leave();
    if (this.checker.findings.length === 0) return toast(...verdict(this.checker).reverse());
    if (!this.#open) this.toggle();
    return this.#focus(0);
  }

  update() {
    const place = this.#place();
    const { findings, failure, pending } = this.checker;
    const [level, words] = verdict(this.checker);
    this.#verdict.className = `quiet verdict is-${level}`;
    this.#verdict.setAttribute("aria-expanded", this.#open);
    this.#verdict.setAttribute("aria-busy", pending);
    if (this.#verdict.textContent !== words) replace(this.#verdict, icon(level), words);
    this.#list.hidden = !this.#open || findings.length === 0;
    const first = this.#list.hidden ? (findings[0]?.message ?? "") : "";
    const offline = "Only the schema and the targets are checked. The full check needs the server: `./maestro ui`.";
    replace(this.#note, prose(failure ? `Not fully checked. ${described(failure)}` : served ? first : offline));
    this.#size.textContent = counted(this.editor.graph.nodes.length, "step");
    if (!same(this.#listed, findings)) replace(this.#list, findings.map(this.#row, this));
    this.#listed = findings;
    if (place >= 0) this.#focus(place);
  }

  // Of the row that has the focus, or -1.
  #place() {
    return [...this.#list.children].findIndex((row) => row.contains(document.activeElement));
  }

  #focus(place) {
    const rows = this.#list.children;
    rows[clamp(place, 0, rows.length - 1)]?.firstChild.focus();
  }

  #leave() {
    this.onLeave();
    this.toggle();
  }

  #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1, End: Infinity, Home: -Infinity }[event.key];
    if (!step && event.key !== "Escape") return;
    event.preventDefault();
    if (step) this.#focus(this.#place() + step);
    else this.#leave();
  }

  #row(finding) {
    const { level, message, rule, file, line } = finding;
    const where = h("span.muted", rule && `${rule} · `, file ? `${file}:${line}` : `line ${line}`);
    const onclick = () => this.onPick(finding);
    return h("li", h(`button.quiet.is-${level}`, { onclick }, icon(level), h("span.grow", prose(message)), where));
  }
}

function verdict({ findings, failure, pending }) {
  const counts = ["error", "warning"].map((level) => [findings.filter((one) => one.level === level).length, level]);
  const found = counts.filter(([count]) => count > 0).map(([count, level]) => counted(count, level));
  if (found.length > 0) return [worst(findings), found.join(", ")];
  if (pending) return ["pending", "Checking…"];
  if (failure) return ["warning", "Not checked"];
  return served ? ["done", "Valid"] : ["pending", "No problems found"];
}
