// The Stats view: one workflow's figures, as charts and laid over its graph.
//
// What is shown is a place: a `workflow`, a `measure`, a `level` of the graph, a `step`, and whether the graph is
// `whole`. It is kept in the address. The totals and the charts are those of the level.
import { linkTo, remember } from "../app/address.js";
import { call } from "../app/api.js";
import { h, replace } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { banner, command, copy, facts, trouble } from "../app/reading.js";
import { act, onActions, redraw } from "../app/redraw.js";
import { setTitle } from "../app/title.js";
import { counted, emptyState } from "../app/widgets.js";
import { tally, workflowName } from "../board/words.js";
import { GraphView } from "../graph/view.js";
import { charts } from "./charts.js";
import { isWithin, MEASURES, percent, total } from "./measures.js";
import { levelOf, overlay } from "./overlay.js";

const UNDRAWN = { path: ".", nodes: [], edges: [] };
const NO_FILE = { gone: "The workflow's file has gone", invalid: "The workflow's file has errors" };
const NAMED_SKIPS = 5;

export class Stats {
  #place = {};
  #answer = null;
  #asked = null; // the call whose answer is wanted
  #unfolded = new Set();

  constructor(element) {
    this.picker = h("select", {
      "aria-label": "Workflow",
      onchange: () => this.#visit({ workflow: this.picker.value }),
    });
    [this.summary, this.notices, this.instead] = [h("span.muted.grow"), h("div"), h(".instead")];
    this.tiles = h(".tiles", { role: "group", "aria-label": "Measure" });
    [this.charts, this.drawn, this.detail] = [h(".charts"), h(".drawn"), h(".detail", { "aria-live": "polite" })];
    this.way = h("nav.levels", { "aria-label": "Levels" });
    this.whole = h("button.whole", act("whole"), "Show ways never taken");
    this.stage = h(".stage", this.whole, this.drawn, this.detail);
    this.body = h(".figures", this.way, this.tiles, this.charts, this.stage);
    this.header = h("header", this.picker, this.summary, h("button", act("refresh"), "Refresh"));
    this.showing = h(".showing", this.header, this.notices, this.body, this.instead);
    element.classList.add("reading");
    element.append(this.showing);
    this.graph = new GraphView(this.drawn, {
      onSelect: (id) => this.#go({ step: this.#node(id)?.path }),
      onOpen: (id) => this.#node(id)?.opens && this.#open(this.#node(id).opens),
    });
    onActions(element, {
      copy,
      refresh: () => this.#load(),
      measure: (measure) => this.#go({ measure }, true),
      whole: () => this.#go({ whole: this.#place.whole ? null : "1" }, true),
      level: (path) => this.#open(path),
      step: (step) => this.#find(step),
      fold: (key) => this.#fold(key),
    });
    this.drawn.addEventListener("keydown", (event) => event.key === "Escape" && this.#leave());
  }

  // A move within one workflow needs no new figures.
  show(given) {
    const { workflow, measure, level, step, whole } = Object.keys(given).length > 0 ? given : this.#place;
    const isSame = workflow === this.#place.workflow;
    this.#place = { workflow, measure: Object.hasOwn(MEASURES, measure) ? measure : "laps", level, step, whole };
    if (!isSame) this.#answer = null;
    if (isSame && this.#asked) this.#go({}, true);
    else this.#load();
  }

  hide() {
    this.#asked = null;
  }

  get #level() {
    const { levels } = this.#answer;
    const { level, step } = this.#place;
    return levels.find(({ path }) => path === level) ?? levelOf(levels, step ?? level ?? "") ?? UNDRAWN;
  }

  #node(id) {
    return this.#level.nodes.find((node) => node.id === id);
  }

  async #load() {
    const asked = (this.#asked = call("stats", { workflow: this.#place.workflow }).catch((failure) => failure));
    this.showing.setAttribute("aria-busy", "true");
    if (!this.#answer) this.#showInstead(emptyState("Reading the runs…", ""));
    const answer = await asked;
    if (asked !== this.#asked) return;
    this.showing.setAttribute("aria-busy", "false");
    if (answer instanceof Error) return this.#fail(answer);
    const { workflow, runs } = answer.report;
    const listed = [...(workflow && !runs ? [{ workflow, runs }] : []), ...answer.workflows];
    replace(this.picker, choices(listed)).value = workflow;
    this.picker.hidden = listed.length === 0;
    this.#answer = answer;
    setTitle(workflow ? `Stats of ${workflowName(workflow)}` : "Stats");
    this.#go({ workflow: workflow || undefined }, true);
  }

  #fail(failure) {
    const isMistyped = failure.code === "no_workflow";
    this.#answer = null;
    this.picker.hidden = true;
    if (isMistyped) this.#place = {};
    this.#showInstead(trouble(isMistyped ? "No such workflow" : "The figures cannot be read", failure));
    if (isMistyped)
      this.instead.firstChild.append(h("a", { href: linkTo("stats") }, "See the workflows that have runs"));
    this.#asked = null;
  }

  #showInstead(content) {
    [this.body.hidden, this.instead.hidden] = [true, false];
    this.picker.hidden ||= this.picker.length === 0;
    redraw(this.summary);
    redraw(this.notices, this.#answer && notices(this.#answer));
    redraw(this.instead, content);
  }

  // Through the address, so that the browser's Back leads here again.
  #visit(place) {
    location.hash = linkTo("stats", { ...this.#place, level: null, step: null, ...place });
  }

  #open(level) {
    this.#visit({ level: level === "." ? null : level });
    this.graph.focus();
  }

  #leave() {
    const { above, path } = this.#level;
    const from = this.#answer.levels.find((level) => level.path === above)?.nodes.find(({ opens }) => opens === path);
    if (from) this.#visit({ step: from.path });
  }

  #find(step) {
    const level = levelOf(this.#answer.levels, step) ?? UNDRAWN;
    if (level === this.#level) this.#go({ step }, true);
    else this.#visit({ step });
    this.detail.scrollIntoView({ block: "nearest" });
  }

  #fold(key) {
    if (!this.#unfolded.delete(key)) this.#unfolded.add(key);
    this.#go({});
  }

  #go(change, reveals = false) {
    if (!this.#answer) return;
    const level = this.#level;
    Object.assign(this.#place, change, { level: level.path === "." ? null : level.path });
    remember("stats", this.#place);
    if (this.#answer.report.runs === 0) return this.#showInstead(noRuns(this.#answer));
    this.#draw(level, reveals);
  }

  #draw(level, reveals) {
    const { report, levels } = this.#answer;
    const measure = MEASURES[this.#place.measure];
    const isInside = ({ step }) => step !== level.path && isWithin(step, level.path);
    const steps = report.steps.filter(isInside);
    const titles = new Map(levels.flatMap(({ nodes }) => nodes.map((node) => [node.path, node.title])));
    const view = {
      steps,
      causes: report.sent_back.filter(isInside),
      name: (step) => (level.path === "." ? step : step.slice(level.path.length).replace(/^\//, "")),
      isGone: (step) => levels.length > 0 && !titles.has(step),
      titles,
      selected: this.#place.step,
      unfolded: this.#unfolded,
    };
    [this.body.hidden, this.instead.hidden] = [false, true];
    this.stage.hidden = level === UNDRAWN;
    this.way.hidden = !level.above;
    redraw(this.summary, `${counted(report.runs, "run")}: ${tally(report.statuses)}`);
    redraw(this.notices, notices(this.#answer));
    redraw(this.way, level.above && breadcrumb(levels, level));
    redraw(this.tiles, tiles(total(steps), report.runs, measure));
    redraw(this.charts, charts(measure, view));
    redraw(this.detail, detail(level, view));
    const { whole, step } = this.#place;
    const graph = overlay(level, steps, measure, whole);
    const selected = level.nodes.find((node) => node.path === step)?.id;
    this.whole.setAttribute("aria-pressed", String(Boolean(whole)));
    this.graph.show({ ...graph, key: `${report.workflow} ${level.path} ${Boolean(whole)}` });
    this.graph.select(selected ?? null);
    if (reveals) this.graph.reveal(selected ?? graph.hottest);
  }
}

// A workflow goes by its file where its name alone would be that of two.
function choices(workflows) {
  const named = Map.groupBy(workflows, ({ workflow }) => workflowName(workflow));
  return [...named].flatMap(([name, same]) =>
    same.map(({ workflow }) => h("option", { value: workflow }, same.length > 1 ? workflow : name)),
  );
}

function noRuns({ report, start }) {
  const title = report.workflow ? `No runs of ${workflowName(report.workflow)} yet` : "No runs yet";
  const text = "With the first run, this shows where laps, time and money go. This says how to start one:";
  return emptyState(title, text, command(start));
}

function notices({ report, version, skipped, levels }) {
  const others = version?.other_runs;
  const which =
    others < report.runs ? `${others.toLocaleString("en")} of the ${counted(report.runs, "run")}` : "Every run";
  const drawn = levels.length > 0 ? "The graph is that of its latest run." : "There is no graph to draw.";
  return [
    Object.hasOwn(NO_FILE, version?.file) && banner("warning", NO_FILE[version.file], h("p", drawn)),
    others > 0 &&
      h("p.caveat", `${which} had another version of the workflow, its config or its pack. Steps count by their ids.`),
    skipped.length > 0 &&
      banner(
        "warning",
        `${counted(skipped.length, "run")} cannot be read, and may be missing from the figures`,
        h(
          "p",
          skipped.slice(0, NAMED_SKIPS).map(({ slug }) => [h("a", { href: linkTo("runs", { slug }) }, slug), " "]),
          skipped.length > NAMED_SKIPS && "…",
        ),
      ),
  ];
}

function breadcrumb(levels, level) {
  const above = levels.find(({ path }) => path === level.above);
  const title = level.above ? level.title : workflowName(level.title);
  return [above && [breadcrumb(levels, above), icon("chevron")], h("button.quiet", act("level", level.path), title)];
}

function tiles(figures, runs, chosen) {
  return Object.entries(MEASURES).map(([key, measure]) => {
    const { amount, text, isOpenEnded } = measure.read(figures);
    const remarks = [
      runs > 1 && amount > 0 && `${measure.say(amount / runs)}${isOpenEnded ? " or more" : ""} a run`,
      isOpenEnded && `${counted(figures.unpriced_steps, "attempt")} unpriced`,
    ];
    return h(
      "button.tile",
      { ...act("measure", key), "aria-pressed": String(measure === chosen) },
      h("span", measure.name),
      h("strong", text),
      h("small", remarks.filter(Boolean).join(", ")),
    );
  });
}

// All the figures of the selected step, or how to read the graph.
function detail(level, { steps, selected, name }) {
  if (!selected)
    return h("p.muted", "Arrows say how often they were taken. Those that send work back grow wider with that.");
  const inside = steps.filter(({ step }) => isWithin(step, selected));
  const own = inside.find(({ step }) => step === selected);
  const opens = level.nodes.find(({ path }) => path === selected)?.opens;
  const figures = total(inside);
  return [
    h(".row", h("strong.grow", name(selected)), opens && h("button", act("level", opens), "Open")),
    inside.length === 0
      ? h("p.muted", "No run has reached it.")
      : facts([
          ["Reached", own && `in ${counted(own.reached, selected.includes("[*]") ? "item" : "run")}`],
          ["First pass", own?.judged && `${percent(own.first_passes, own.judged) || "0%"} of ${own.judged}`],
          ...Object.values(MEASURES).map((measure) => [measure.name, measure.read(figures).text]),
        ]),
  ];
}
