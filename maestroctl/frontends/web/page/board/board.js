// The Runs view. Where a person must act, it links to that need's page in the inbox, or shows the command.
//
// What is shown is a place: a run's `slug` or a `task`, a `level` of the graph, a `step`, and an event's `seq`. With no
// level the view follows the work, and with no seq it is live. All of it is kept in the address.
import { linkTo, remember } from "../app/address.js";
import { h } from "../app/dom.js";
import { Feed, isLost } from "../app/feed.js";
import { icon } from "../app/icons.js";
import { advice, banner, command, copy, lostBanner, sentence, trouble } from "../app/reading.js";
import { act, onActions, redraw } from "../app/redraw.js";
import { counted, emptyState, statusChip } from "../app/widgets.js";
import { GraphView } from "../graph/view.js";
import { runControls } from "../inbox/controls.js";
import { above, graphOf } from "./level.js";
import { RunList } from "./list.js";
import { runPanel, taskPanel } from "./overview.js";
import { isAtEnd, Panel } from "./panel.js";
import { needLink, turns } from "./pieces.js";
import { absentStep, stepPanel } from "./step.js";
import { Timeline } from "./timeline.js";
import { chip, tally, tick } from "./words.js";

const TROUBLES = { bad_ledger: "This run's ledger cannot be read", no_run: "No such run", no_task: "No such task" };
const NEEDS = {
  paused: "Paused",
  halted: "Halted by an edit",
  deleted: "Its ledger was deleted",
  damaged: "Its ledger is damaged",
};
const SETTLED_MS = 150; // browsers limit how often the address may change, and a drag would exceed that
const NO_DEFINITION =
  "The definition that this run pinned is missing from `pinned/`, or was edited. Restore it from git.";

export class Board {
  #place = {};
  #shown = null; // the last answer about a run
  #key = null; // of the graph that is drawn
  #revealed = null;
  #settling = null;
  #takesFocus = false; // the graph, when it is next drawn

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
      step: (path) => {
        this.#takesFocus = true;
        this.#select(path);
      },
      level: (path) => this.#open(path),
      seq: (seq) => this.#scrub(Number(seq)),
      list: () => this.#showDrawer(!this.element.classList.contains("listing")),
      follow: () => (this.#place.level ? this.#go({ level: null, step: null }) : this.#stay()),
    });
    for (const kind of ["pointerdown", "wheel", "keydown"]) {
      this.drawn.addEventListener(kind, (event) => event.key === "Tab" || this.#stay(), {
        capture: true,
        passive: true,
      });
    }
    this.element.addEventListener("click", (event) => {
      if (event.target.closest(".entry") || !event.target.closest(".sidelist, .to-list")) this.#showDrawer(false);
    });
  }

  // Each Escape undoes one thing: the open list, the selection, and then a level, as in the builder.
  #onKey = (event) => {
    if (event.key !== "Escape" || event.defaultPrevented || event.target.closest("dialog")) return;
    if (event.target === this.list.filter && event.target.value) return; // the browser empties it
    const way = this.#shown?.level?.way ?? [];
    if (this.element.classList.contains("listing")) this.#showDrawer(false);
    else if (this.#place.step) this.#select(null);
    else if (way.length > 1) this.#open(way.at(-2).path, way.at(-1).path);
    this.graph.focus();
  };

  // In a narrow window the list lies over the rest, while it is asked for.
  #showDrawer(isOpen) {
    this.element.classList.toggle("listing", isOpen);
    if (isOpen) this.list.filter.focus();
  }

  show(given) {
    const { slug, task, step, level, seq } = given.slug || given.task ? given : this.#place;
    this.clock ??= setInterval(() => tick(this.element), 1000);
    document.addEventListener("keydown", this.#onKey);
    this.feeds.runs.ask({});
    this.#go({
      slug,
      task,
      step,
      level: level ?? (step && above(step)),
      seq: /^[1-9]\d*$/.test(seq) ? Number(seq) : null,
    });
  }

  hide() {
    for (const each of [...Object.values(this.feeds), this.panel]) each.stop();
    document.removeEventListener("keydown", this.#onKey);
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
    clearTimeout(this.#settling);
    remember("runs", addressOf(this.#place));
  }

  #select(step) {
    this.#go(step ? { step, level: above(step) } : { step: null });
  }

  // Through the address, so that the browser's Back leads out again.
  #open(level, step) {
    this.#takesFocus = true;
    this.#remember();
    location.hash = linkTo("runs", addressOf({ ...this.#place, level, step }));
  }

  #scrub(seq) {
    this.#place.seq = seq;
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.#remember(), SETTLED_MS);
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
    redraw(this.header, listButton(), h("h2.clipped", this.#place.slug ?? this.#place.task), damage);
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
    redraw(this.header, listButton(), h("h2.clipped", `Task ${task.id}`), chip(task.status));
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
    this.list.mark({ slug: run.slug, status: run.live && run.status });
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
    const graph = graphOf(run, level);
    this.graph.show(graph);
    this.graph.select(selected?.id ?? null);
    const active = level.nodes.find((node) => node.asking) ?? level.nodes.find((node) => node.active);
    const target = follows ? active : selected;
    if (graph.key !== this.#key) this.graph.reveal((target ?? active ?? level.nodes[0])?.id);
    else if (target && target.path !== this.#revealed) this.graph.reveal(target.id);
    if (this.#takesFocus) this.graph.focus();
    [this.#key, this.#revealed, this.#takesFocus] = [graph.key, target?.path, false];
  }
}

function addressOf({ slug, task, step, level, seq }) {
  return { slug, task, step, level: step && level === above(step) ? null : level, seq };
}

function listButton() {
  return h("button.to-list", act("list"), "Runs");
}

function heading(run, level) {
  const edit = linkTo("build", { path: level?.file ?? run.workflow });
  return [
    listButton(),
    h("h2.clipped", run.slug),
    chip(run.status),
    run.driven && statusChip("running", "driver at work"),
    !run.live && h("span.chip.past", `as of event ${run.seq.toLocaleString("en")}`),
    h("span.grow"),
    run.live && runControls(run.slug, { isOver: run.over }),
    h("a.edit", { href: edit, title: level?.file }, "Edit workflow"),
  ];
}

function noticesOf({ run, level, timeline }) {
  const count = level?.nodes.length;
  const linked = (need) => h("div", needLink(run.slug, need, "Open in the inbox"));
  return [
    run.needs.map((need) => banner("warning", NEEDS[need.kind], sentence(need.why), advice(need.hint), linked(need))),
    run.over &&
      run.halted &&
      banner("warning", "Its workflow has changed", sentence(run.halted.message), advice(run.halted.hint)),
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
