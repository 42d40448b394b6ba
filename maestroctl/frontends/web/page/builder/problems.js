// The status line, and the list of problems that it opens.
import { served } from "../app/api.js";
import { h, replace } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { counted, described, prose } from "../app/widgets.js";
import { same } from "../yaml/values.js";
import { worst } from "./checker.js";

export class Problems {
  #list = h("ul.problem-list", { hidden: true, "aria-label": "Problems" });
  #verdict = h("button.quiet.verdict", { "aria-expanded": "false", onclick: () => this.toggle() });
  #note = h("span.grow.muted.note");
  #size = h("span.muted");
  #open = false;
  #listed = null;
  element = h("footer.problems", this.#list, h(".status", this.#verdict, this.#note, this.#size));

  constructor(editor, checker, onPick) {
    Object.assign(this, { editor, checker, onPick });
  }

  toggle() {
    this.#open = !this.#open;
    this.update();
  }

  update() {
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
