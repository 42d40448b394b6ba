// The runs, with each child under its parent, and the background tasks.
import { linkTo } from "../app/address.js";
import { h } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { act, onActions, redraw } from "../app/redraw.js";
import { counted } from "../app/widgets.js";
import { age, lookOf, wordOf, workflowName } from "./words.js";

const MAX_ROWS = 200;
const FILTERS = ["running", "idle", "waiting", "failed", "cancelled", "done"];
const GROUPS = { error: "failed", warning: "waiting", pending: "running", start: "idle", wait: "idle" }; // by look

export class RunList {
  #runs = [];
  #tasks = [];
  #current = {};
  #only = null;

  constructor() {
    const label = "Filter the runs";
    this.filter = h("input", { type: "search", placeholder: label, "aria-label": label, oninput: () => this.#draw() });
    this.toggles = h(".toggles", { role: "group", "aria-label": "Status" });
    this.entries = h("nav.entries", { "aria-label": "Runs and tasks" });
    this.element = h("aside.sidelist", h(".sift", icon("search"), this.filter), this.toggles, this.entries);
    onActions(this.toggles, {
      only: (status) => {
        this.#only = this.#only === status ? null : status;
        this.#draw();
      },
    });
  }

  show({ runs, tasks }) {
    this.#runs = families(runs.map((run) => ({ ...run, status: run.doing ?? run.status })));
    this.#tasks = tasks.toSorted(newestFirst);
    this.#draw();
  }

  // The open run may have a `status`, which is fresher than the list's.
  mark(current) {
    this.#current = current;
    this.#draw();
  }

  // Where to begin, for someone who has not picked anything.
  get first() {
    return this.#runs.length ? { slug: this.#runs[0].slug } : this.#tasks.length ? { task: this.#tasks[0].id } : null;
  }

  #draw() {
    const words = this.filter.value.toLowerCase().split(/\s+/);
    const matches = (row) => {
      const text = [row.slug, row.workflow, row.id, row.prompt, wordOf(row.status)].join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    };
    const { slug, status } = this.#current;
    const known = this.#runs.map((run) => (status && run.slug === slug ? { ...run, status } : run));
    const [runs, tasks] = [known, this.#tasks].map((rows) => rows.filter(matches));
    const wanted = (row) => !this.#only || groupOf(row) === this.#only;
    const [shownRuns, shownTasks] = [runs, tasks].map((rows) => rows.filter(wanted));
    const shown = new Set(shownRuns.map((run) => run.slug));
    redraw(
      this.toggles,
      FILTERS.map((status) => this.#toggle(status, [...runs, ...tasks])),
    );
    redraw(
      this.entries,
      bounded(shownRuns, (run) => this.#run(run, shown.has(run.parent))),
      shownTasks.length > 0 && h("h3", "Background tasks"),
      bounded(shownTasks, (task) => this.#task(task)),
      shownRuns.length + shownTasks.length === 0 && h("p", this.first ? "Nothing matches." : "No runs yet."),
    );
  }

  #toggle(status, rows) {
    const [count, pressed] = [rows.filter((row) => groupOf(row) === status).length, this.#only === status];
    const attributes = { ...act("only", status), "data-key": status, "aria-pressed": String(pressed) };
    const look = status === "idle" ? lookOf("due") : status;
    return (count > 0 || pressed) && h(`button.is-${look}`, attributes, icon(look), status, h("span.muted", count));
  }

  #run(run, isNested) {
    const name = isNested ? run.slug.slice(run.parent.length + 2) : run.slug;
    const row = entry(run, { slug: run.slug }, run.slug === this.#current.slug, name, workflowName(run.workflow));
    row.classList.toggle("child", isNested);
    return row;
  }

  #task(task) {
    return entry(task, { task: task.id }, task.id === this.#current.task, task.prompt || task.id, task.id);
  }
}

function groupOf(row) {
  return GROUPS[lookOf(row.status)] ?? lookOf(row.status);
}

function entry(row, place, isCurrent, name, detail) {
  const [look, href] = [lookOf(row.status), linkTo("runs", place)];
  const isDeleted = row.needs?.some((need) => need.kind === "deleted");
  return h(
    `a.entry.is-${look}`,
    { href, "data-key": href, "aria-current": String(isCurrent), title: row.slug ?? name },
    icon(look),
    h("strong.clipped", name),
    h("small", age(row.updated_at)),
    h("small.below.clipped", [wordOf(row.status), isDeleted && "ledger deleted", detail].filter(Boolean).join(" · ")),
  );
}

function bounded(rows, draw) {
  const more = rows.length - MAX_ROWS;
  return [rows.slice(0, MAX_ROWS).map(draw), more > 0 && h("p", `${counted(more, "older one")}. Filter to find them.`)];
}

function newestFirst(one, other) {
  return (other.updated_at ?? "").localeCompare(one.updated_at ?? "");
}

// A child's slug goes on from its parent's with `--`. The family that changed last comes first.
function families(runs) {
  const slugs = new Set(runs.map((run) => run.slug));
  const placed = runs.toSorted(newestFirst).map((run) => {
    const heads = [...run.slug.matchAll(/(?=--)/g)].map((mark) => run.slug.slice(0, mark.index));
    return { ...run, parent: heads.find((head) => slugs.has(head)) };
  });
  const groups = Map.groupBy(placed, (run) => run.parent ?? run.slug);
  return [...groups.values()].flatMap((family) => family.sort((one, other) => (one.slug < other.slug ? -1 : 1)));
}
