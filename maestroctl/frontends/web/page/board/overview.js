// The panel of a run as a whole, and of a task.
import { linkTo } from "../app/address.js";
import { h } from "../app/dom.js";
import { command, facts, section } from "../app/reading.js";
import { counted, prose } from "../app/widgets.js";
import { cursor, eventRow, notes, stepLink, values, waysOn } from "./pieces.js";
import { ago, moment, span, usage } from "./words.js";

export function runPanel(run, length, folds) {
  const goesOn = run.live && !run.over;
  const unlisted = run.cursors - run.open.length;
  const { origin, ending } = run;
  const source = origin && h("a", { href: linkTo("runs", origin) }, `${origin.slug}, at ${origin.step}`);
  return [
    section(
      run.live ? "Now" : "At this point",
      ending && h("p.caution", prose(endingOf(ending))),
      run.open.map((each) => cursor(each, run.slug)),
      unlisted > 0 && h("p.muted", `And ${counted(unlisted, "more step")}.`),
    ),
    waysOn(run.ways_on),
    section(
      "Run",
      run.reason && h(`p.${run.status === "cancelled" ? "caution" : "reason"}.as-typed`, run.reason),
      facts([
        ["Workflow", run.workflow],
        ["Forked from", source],
        ["Mode", run.mode],
        ["Driver", goesOn && (run.driven ? "at work" : "none at work")],
        ["Started", moment(run.created_at)],
        ["Time", span(run.created_at, run.live && run.at_work ? null : run.updated_at)],
        ["Last event", goesOn && ago(run.updated_at)],
        ["Cost", usage(run.totals) && `${usage(run.totals)}, as reported`],
        ["Budget", run.budget.length > 0 && run.budget.map((line) => h("p", line))],
      ]),
    ),
    section(
      "Failed clean-ups",
      Object.entries(run.failed_cleanups).map(([step, why]) => h("p.reason", stepLink(step), ": ", prose(why))),
    ),
    section("Inputs", values(run.inputs)),
    section("Outputs", values(run.outputs)),
    section("Notes", notes(run.notes)),
    section(
      run.events.length < run.seq ? `The last ${run.events.length} events` : "Events",
      h(
        "ol.events",
        run.events.toReversed().map((event) => eventRow(event, true)),
      ),
    ),
    section("Audit", folds.audit(length)),
  ];
}

function endingOf({ status, reason }) {
  return `It ends as ${status} once its clean-ups have run${reason ? `: ${reason}` : "."}`;
}

export function taskPanel(task) {
  const question = task.question && [
    h("p.question.as-typed", task.question.text),
    ...task.question.options.map((option) => h("p.muted", option.label)),
  ];
  return [
    section(
      "Task",
      task.reason && h("p.reason.as-typed", task.reason),
      facts([
        ["Agent", task.agent],
        ["Runtime", task.runtime],
        ["Started", moment(task.created_at)],
        ["Changed", moment(task.updated_at)],
        ["Cost", usage(task.usage)],
      ]),
    ),
    section("It asks", question),
    section("To go on", task.next && command(task.next)),
  ];
}
