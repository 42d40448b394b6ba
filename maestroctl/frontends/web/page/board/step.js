// The panel of one step, or one branch.
import { h } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { facts, section } from "../app/reading.js";
import { act } from "../app/redraw.js";
import { iconButton, prose, statusChip } from "../app/widgets.js";
import { breakable, cursor, eventRow, notes, values, waysOn } from "./pieces.js";
import { chip, lookOf, moment, span, usage, wordOf } from "./words.js";

const MAX_IN_A_FOLDER = 200; // as in step_files.py
const NEED_A_CALL = ["due", "served", "sleeping"];
const INSIDES = { subworkflow: "Open its steps", parallel: "Open its branches", branch: "Open its steps" };

export function stepPanel(step, run, folds) {
  const until = run.live ? null : run.updated_at;
  const folder = step.step.slice(0, step.step.lastIndexOf("/") + 1);
  const why = step.why.map((reason) => h("li", prose(reason.text.replaceAll(`\`${folder}`, "`"))));
  const log = section("Log", logs(step, folds));
  return [
    heading(step, until),
    step.status === "failed" && log,
    section(
      run.live ? "Now" : "At this point",
      step.open.map((each) => cursor(each, run.slug, each.step === step.step)),
    ),
    step.open.some(({ status }) => NEED_A_CALL.includes(status)) && waysOn(run.ways_on),
    section("Why", why.length ? h("ul.why", why) : h("p.muted", "The run has not come to it.")),
    section("Item", step.item !== null && values(step.item.constructor === Object ? step.item : { item: step.item })),
    section("Inputs", values(step.inputs)),
    section(step.unchecked ? "Outputs, not yet checked" : "Outputs", values(step.outputs)),
    section("Artifacts", artifacts(step, folds)),
    step.status !== "failed" && log,
    section(
      step.history[0]?.place > 1 ? `The last ${step.history.length} visits` : "Visits",
      step.history.toReversed().map((visit) => visitFold(visit, folds, until)),
    ),
    section("Notes", notes(step.notes)),
  ];
}

export function absentStep(path) {
  const title = h(".row", h("h2.grow", path), closeButton());
  return h("section.part", title, h("p.muted", "The run has no such step at this point of its history."));
}

function closeButton() {
  return iconButton("close", "Back to the run", act("step"));
}

function heading(step, until) {
  const type = step.type === "branch" ? "parallel" : step.type;
  const hasBegun = step.status !== "pending" && step.started_at;
  return h(
    `section.part.type-${type}`,
    h(".row", h("span.tone", icon(type)), h("h2.grow", step.title), closeButton()),
    h(".row", chip(step.status), h("span.muted", step.type)),
    step.reason && h("p.reason.as-typed", step.reason),
    facts([
      ["Step", breakable(step.step)],
      [
        "Visits",
        step.visits > 0 && [step.visits, step.max_visits && h("span.muted", ` (max_visits is ${step.max_visits})`)],
      ],
      ["Reached", hasBegun && moment(step.started_at)],
      ["Time", hasBegun && timeOf(step, until)],
      ["Tests", step.tests],
      ["Cost", usage(step.totals) && `${usage(step.totals)}${step.history.length > 1 ? ", in all visits" : ""}`],
    ]),
    step.type in INSIDES && h("div", h("button", act("level", step.step), INSIDES[step.type], icon("chevron"))),
  );
}

// A clock ticks only for what is known to be at work.
function timeOf({ status, started_at: start, ended_at: end }, until) {
  return (end || status === "running" || status === "open") && span(start, end || until);
}

function visitName(visit) {
  return visit.number > 0 ? `Visit ${visit.number}` : "An earlier round";
}

function artifacts(step, folds) {
  const name = (paper) => paper.path.split(/\/(?=.)/).pop();
  const more =
    step.artifacts.length >= MAX_IN_A_FOLDER && h("p.muted", `Of a folder, ${MAX_IN_A_FOLDER} files are listed.`);
  return [...step.artifacts.map((paper) => folds.paper(paper, name(paper))), more];
}

// The latest attempt's come first, and are open.
function logs(step, folds) {
  const attempts = [...Map.groupBy(step.logs, (log) => log.path.replace(/\.\w+$/, "")).values()];
  return attempts.toReversed().flatMap((own, age) => own.map((log) => folds.paper(log, logName(log, step), age === 0)));
}

function logName(log, step) {
  const visit = step.history.length > 1 && step.history.find((each) => each.place === log.visit);
  const alike = step.logs.filter((other) => other.visit === log.visit && other.kind === log.kind);
  const number = alike.length > 1 ? ` ${alike.indexOf(log) + 1} of ${alike.length}` : "";
  return `${log.kind}${number}${visit ? `, ${visitName(visit).toLowerCase()}` : ""}`;
}

function visitFold(visit, folds, until) {
  const [cost, time] = [usage(visit.totals), timeOf(visit, until)];
  const summary = [
    h("span.grow", visitName(visit)),
    h("small.muted", cost, cost && time && " · ", time),
    statusChip(lookOf(visit.status), wordOf(visit.status)),
  ];
  return folds.fold(`visit ${visit.place}`, summary, () => [
    h("p.muted", "Reached because ", prose(visit.why), "."),
    h(
      "ol.events",
      visit.events.map((event) => eventRow(event, false)),
    ),
    values(visit.outputs),
  ]);
}
