// The Runs view. It only reads: where a person must act, it shows the command.
//
// What is shown is a place: a run's `slug` or a `task`, a `level` of the graph, a `step`, and an event's `seq`. With no
// level the view follows the work, and with no seq it is live. All but the seq is kept in the address.
import { linkTo, remember } from "../app/address.js";
import { h } from "../app/dom.js";
import { Feed, isLost } from "../app/feed.js";
import { icon } from "../app/icons.js";
import { advice, banner, command, copy, lostBanner, sentence, trouble } from "../app/reading.js";
import { act, onActions, redraw } from "../app/redraw.js";
import { counted, emptyState, statusChip } from "../app/widgets.js";
import { GraphView } from "../graph/view.js";
import { above, graphOf } from "./level.js";
import { RunList } from "./list.js";
import { runPanel, taskPanel } from "./overview.js";
import { isAtEnd, Panel } from "./panel.js";
import { turns } from "./pieces.js";
import { absentStep, stepPanel } from "./step.js";
import { Timeline } from "./timeline.js";
import { chip, tally, tick } from "./words.js";

const TROUBLES = { bad_ledger: "This run's ledger cannot be read", no_run: "No such run", no_task: "No such task" };
const NO_DEFINITION =
  "The definition that this run pinned is missing from `pinned/`, or was edited. Restore it from git.";

export class Board {
  #place = {};
  #shown = null; // the last answer about a run
  #key = null; // of the graph that is drawn
  #revealed = null;

  constructor(element) {
    this.element = element;
    this.list = new RunList();
    this.panel = new Panel();
    this.timeline = new Timeline((seq) => this.#scrub(seq));
    [this.header, this.connection, this.notices] = [h("header"), h("div"), h("div")];
    [this.way, this.drawn, this.instead] = [h(".way"), h(".drawn"), h(".instead")];
    const { header, connection, notices, way, drawn, instead } = this;
    const middle = h(".showing", header, connection, notices, way, drawn, instead, this.timeline.element);
    element.classList.add("reading");
    element.append(this.list.element, middle, this.panel.element);
    this.graph = new GraphView(drawn, {
      editable: false,
      onSelect: (id) => this.#select(this.#pathOf(id)),
      onOpen: (id) => this.#open(this.#pathOf(id)),
    });
    const onFailure = (failure) => this.#fail(failure);
    this.feeds = {
      runs: new Feed(
        "runs",
        (answer) => this.#showList(answer),
        (failure) => this.#lose(failure),
      ),
      run: new Feed("run", (answer) => this.#showRun(answer), onFailure),
      task: new Feed("task", (answer) => this.#showTask(answer), onFailure),
    };
    this.#listen();
    this.#showInstead();
  }

  #listen() {
    onActions(this.element, {
      copy,
      step: (path) => this.#select(path),
      level: (path) => this.#open(path),
      seq: (seq) => this.#scrub(Number(seq)),
      follow: () => (this.#place.level ? this.#go({ level: null, step: null }) : this.#stay()),
    });
    for (const kind of ["pointerdown", "wheel", "keydown"]) {
      this.drawn.addEventListener(kind, (event) => event.key === "Tab" || this.#stay(), {
        capture: true,
        passive: true,
      });
    }
    this.panel.element.addEventListener("keydown", (event) => event.key === "Escape" && this.#select(null));
  }

  show(given) {
    const { slug, task, step, level } = given.slug || given.task ? given : this.#place;
    this.clock ??= setInterval(() => tick(this.element), 1000);
    this.feeds.runs.ask({});
    const seq = slug === this.#place.slug ? this.#place.seq : null;
    this.#go({ slug, task, step, level: level ?? (step && above(step)), seq });
  }

  hide() {
    for (const each of [...Object.values(this.feeds), this.panel]) each.stop();
    clearInterval(this.clock);
    this.clock = null;
  }

  #go(change) {
    const { slug, task } = Object.assign(this.#place, change);
    this.#revealed = null;
    this.#remember();
    if (!slug || slug !== this.#shown?.run.slug) this.list.mark({ slug, task });
    this.feeds[slug ? "task" : "run"].stop();
    if (slug) this.feeds.run.ask(this.#place);
    else if (task) this.feeds.task.ask({ id: task });
  }

  #remember() {
    const { slug, task, step, level } = this.#place;
    remember("runs", { slug, task, step, level: step && level === above(step) ? null : level });
  }

  #select(step) {
    this.#go(step ? { step, level: above(step) } : { step: null });
  }

  // Through the address, so that the browser's Back leads out again.
  #open(level) {
    location.hash = linkTo("runs", { slug: this.#place.slug, level });
  }

  #scrub(seq) {
    this.#place.seq = seq;
    this.feeds.run.refine(this.#place);
  }

  // The person has taken the view over.
  #stay() {
    if (!this.#place.level && this.#shown?.level) this.#go({ level: this.#shown.level.path });
  }

  #pathOf(id) {
    return this.#shown?.level?.nodes.find((node) => node.id === id)?.path;
  }

  #lose(failure) {
    this.element.classList.add("lost");
    redraw(this.connection, lostBanner(failure));
  }

  #fail(failure) {
    if (isLost(failure)) return this.#lose(failure);
    this.#connected();
    this.list.mark({ slug: this.#place.slug, task: this.#place.task });
    const damage = failure.code === "bad_ledger" && chip("unreadable");
    redraw(this.header, h("h2.clipped", this.#place.slug ?? this.#place.task), damage);
    return this.#showInstead(trouble(TROUBLES[failure.code] ?? "This cannot be shown", failure));
  }

  #connected() {
    this.element.classList.remove("lost");
    redraw(this.connection);
  }

  #showList(answer) {
    this.#connected();
    this.list.show(answer);
    if (this.#place.slug || this.#place.task) return;
    if (this.list.first) this.#go(this.list.first);
    else
      this.#showInstead(
        emptyState(
          "No runs yet",
          "A run appears here as soon as it begins. This says how to start one:",
          command(answer.start),
        ),
      );
  }

  #showInstead(...content) {
    this.#shown = null;
    this.#arrange({});
    this.panel.stop();
    redraw(this.notices);
    redraw(this.instead, content);
  }

  #arrange({ graph = false, timeline = false, panel = false }) {
    this.header.hidden = !this.#place.slug && !this.#place.task;
    this.way.hidden = this.drawn.hidden = !graph;
    this.instead.hidden = graph;
    this.timeline.element.hidden = !timeline;
    this.panel.element.hidden = !panel;
  }

  #showTask(task) {
    this.#connected();
    this.#shown = null;
    this.#arrange({ panel: true });
    const follows = isAtEnd(this.instead);
    const earlier = task.left_out > 0 && h("p.muted", `${counted(task.left_out, "earlier event")} not shown.`);
    redraw(this.header, h("h2.clipped", `Task ${task.id}`), chip(task.status));
    redraw(this.notices);
    redraw(this.instead, h(".conversation", { "data-key": task.id }, earlier, turns(task.turns)));
    if (follows) this.instead.scrollTop = this.instead.scrollHeight;
    this.panel.show({ task: task.id }, () => taskPanel(task));
  }

  #showRun(answer) {
    const { run, level, step, timeline } = (this.#shown = answer);
    const wanted = this.#place.step;
    if (this.#place.seq >= timeline.length) this.#scrub(null);
    this.#connected();
    this.#arrange({ graph: Boolean(level), timeline: true, panel: true });
    this.list.mark({ slug: run.slug, status: run.live && statusOf(run) });
    redraw(this.header, heading(run, level));
    redraw(this.notices, noticesOf(answer));
    this.timeline.show(timeline, this.#place.seq, run.events.at(-1));
    this.panel.show({ slug: run.slug, step: wanted, seq: run.live ? null : run.seq }, (folds) => {
      if (!wanted) return runPanel(run, timeline.length, folds);
      return step ? stepPanel(step, run, folds) : absentStep(wanted);
    });
    redraw(this.instead, !level && emptyState("There is no graph to draw", NO_DEFINITION));
    if (level) this.#showLevel(run, level);
  }

  #showLevel(run, level) {
    const follows = !this.#place.level;
    const selected = level.nodes.find((node) => node.path === this.#place.step);
    redraw(this.way, breadcrumb(level), followButton(follows));
    const graph = graphOf(run.slug, level);
    this.graph.show(graph);
    this.graph.select(selected?.id ?? null);
    const active = level.nodes.find((node) => node.asking) ?? level.nodes.find((node) => node.active);
    const target = follows ? active : selected;
    if (graph.key !== this.#key) this.graph.reveal((target ?? active ?? level.nodes[0])?.id);
    else if (target && target.path !== this.#revealed) this.graph.reveal(target.id);
    [this.#key, this.#revealed] = [graph.key, target?.path];
  }
}

function statusOf(run) {
  return run.halted && !["failed", "cancelled"].includes(run.status) ? "halted" : run.status;
}

function heading(run, level) {
  const edit = linkTo("build", { path: level?.file ?? run.workflow });
  return [
    h("h2.clipped", run.slug),
    chip(statusOf(run)),
    run.driven && statusChip("running", "driver at work"),
    !run.live && h("span.chip.past", `as of event ${run.seq.toLocaleString("en")}`),
    h("span.grow"),
    h("a.edit", { href: edit, title: level?.file }, "Edit workflow"),
  ];
}

function noticesOf({ run, level, timeline }) {
  const count = level?.nodes.length;
  return [
    run.halted && banner("warning", "Halted by an edit", sentence(run.halted.message), advice(run.halted.hint)),
    timeline.fault &&
      banner("warning", "The history cannot be replayed, so this is the run as it is now", sentence(timeline.fault)),
    level?.left_out > 0 &&
      h(
        "p.partly",
        `${count} of ${counted(count + level.left_out, "branch", "branches")} are drawn: first those that wait, failed or run.`,
      ),
  ];
}

function breadcrumb({ way, branches }) {
  const crumbs = way.map(({ path, title }, place) => [
    place > 0 && icon("chevron"),
    h(
      "button.quiet",
      { ...act("level", path), "aria-current": String(place === way.length - 1) },
      h("span.clipped", title),
    ),
  ]);
  return h("nav.grow", { "aria-label": "Levels" }, crumbs, branches && h("span.muted.clipped", tally(branches)));
}

function followButton(follows) {
  const title = "Keep the active step in view";
  return h(
    "button.quiet.follow",
    { ...act("follow"), "aria-pressed": String(follows), title },
    icon("target"),
    "Follow",
  );
}
