// The charts. Each is a table whose rows have a bar, so the figures are there as text too.
import { h, svg } from "../app/dom.js";
import { section } from "../app/reading.js";
import { act } from "../app/redraw.js";
import { counted, prose } from "../app/widgets.js";
import { edgeText } from "../graph/wording.js";
import { byModel, figuresOf, MEASURES, percent } from "./measures.js";

const FIRST_ROWS = 8;

// `view` has the `steps` and the `causes` of a level, how to `name` a step there, the cards' `titles`, whether a step
// `isGone` from the workflow, the one that is `selected`, and the charts that are `unfolded`.
export function charts(measure, view) {
  return [stepChart(measure, view), measure === MEASURES.cost && modelChart(view), causeChart(view)];
}

function stepChart(measure, view) {
  const rows = view.steps.map((step) => ({
    ...measure.read(figuresOf(step)),
    step: step.step,
    name: [view.name(step.step), label(step.step, view.titles.get(step.step))],
    note: view.isGone(step.step) && "no longer in the workflow",
  }));
  const drawn = chart("steps", rows, view);
  return section(measure.question, drawn, h("p.muted", drawn ? measure.legend : measure.nothing));
}

// What the step's card says, unless that is its id again.
function label(step, title) {
  return title && title.toLowerCase() !== last(step).toLowerCase() && h("span.muted", ` ${title}`);
}

function last(path) {
  return path.split("/").at(-1);
}

function modelChart(view) {
  const rows = byModel(view.steps).map((model) => ({
    ...MEASURES.cost.read(model),
    name: model.name,
    note: [counted(model.attempts, "attempt"), model.unpriced_steps > 0 && `, ${model.unpriced_steps} unpriced`],
  }));
  return section("Cost by model", chart("models", rows, view));
}

function causeChart(view) {
  const rows = view.causes.map(({ step, to, when, why, times, runs }) => ({
    amount: times,
    text: counted(times, "time"),
    step,
    name: `${view.name(step)} ${to === step ? "again" : `→ ${last(to)}`}`,
    note: [
      when ? h("code", edgeText({ from: last(step), label: when })) : prose(why),
      `, in ${counted(runs, "run")}`,
      view.isGone(step) && "; no longer in the workflow",
    ],
  }));
  return section("What sends work back", chart("causes", rows, view) || h("p.muted", "Nothing has been sent back."));
}

// The largest first. What is unknown may be larger than any, so it is never folded away.
function chart(key, all, { selected, unfolded }) {
  const rows = all.filter((row) => row.amount !== 0 || row.isOpenEnded).sort((a, b) => b.amount - a.amount);
  if (rows.length === 0) return null;
  const [most, whole] = [rows[0].amount, rows.reduce((sum, row) => sum + row.amount, 0)];
  const first = rows.filter((row, place) => place < FIRST_ROWS || row.amount === null);
  const lines = (unfolded.has(key) ? rows : first).map((row) =>
    h(
      "tr",
      { "aria-current": String(Boolean(selected) && row.step === selected) },
      h(
        "th",
        { scope: "row" },
        row.step ? h("button.quiet", act("step", row.step), row.name) : h("span", row.name),
        row.note && h("small", row.note),
      ),
      h("td.amount", row.text),
      h("td.share", percent(row.amount, whole)),
      h("td.bar", { "aria-hidden": "true" }, bar(row, most)),
    ),
  );
  const fold = unfolded.has(key) ? "Show fewer" : `Show all ${rows.length}`;
  return [h("table.chart", h("tbody", lines)), first.length < rows.length && h("button.fold", act("fold", key), fold)];
}

// The longest bar leaves room for the dots of an open end.
function bar({ amount, hollow = 0, isOpenEnded }, most) {
  const at = (part) => `${part ? (92 * part) / most : 0}%`;
  const piece = (kind, from, length) =>
    length > 0 && svg(`rect.${kind}`, { x: at(from), y: 1, width: at(length), height: 7, rx: 1.5 });
  return svg(
    "svg",
    isOpenEnded && svg("line", { x1: at(amount), x2: "100%", y1: 4.5, y2: 4.5 }),
    piece("filled", 0, amount - hollow),
    piece("hollow", amount - hollow, hollow),
  );
}
