// The panel of a run as a whole, and of a task.
import { h } from "../app/dom.js";
import { command, facts, section } from "../app/reading.js";
import { counted } from "../app/widgets.js";
import { cursor, eventRow, notes, values } from "./pieces.js";
import { moment, span, usage } from "./words.js";

export function runPanel(run, length, folds) {
  const goesOn = run.live && (run.status === "running" || run.status === "waiting");
  const unlisted = run.cursors - run.waiting.length;
  return [
    section(
      "Run",
      run.reason && h("p.reason.as-typed", run.reason),
      facts([
        ["Workflow", run.workflow],
        ["Mode", run.mode],
        ["Driver", goesOn && (run.driven ? "at work" : "none at work")],
        ["Started", moment(run.created_at)],
        ["Time", span(run.created_at, goesOn ? null : run.updated_at)],
        ["Cost", usage(run.totals) && `${usage(run.totals)}, as reported`],
      ]),
    ),
    section(
      run.live ? "Now" : "At this point",
      run.waiting.map((each) => cursor(each, run.live)),
      unlisted > 0 && h("p.muted", `And ${counted(unlisted, "more step")}.`),
    ),
    section("To go on", run.next && command(run.next)),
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
