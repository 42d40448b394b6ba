// The inbox's list: a row for each need, oldest first, and under it what is at work.
import { linkTo } from "../app/address.js";
import { h } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { act, onActions, redraw } from "../app/redraw.js";
import { setTitle } from "../app/title.js";
import { counted, prose } from "../app/widgets.js";
import { age, lookOf, moment, wordOf, workflowName } from "../board/words.js";
import { headline, kindOf, owner } from "./kinds.js";
import { notifier } from "./notifier.js";
import { hrefOf, waiting } from "./waiting.js";

const ROWS_AT_ONCE = 200;
const MOVES = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, Home: -Infinity, End: Infinity };

export class NeedList {
  #limit = ROWS_AT_ONCE;

  constructor(element) {
    this.element = element;
    onActions(element, {
      notify: () => notifier.toggle().then(() => this.draw()),
      more: () => {
        this.#limit += ROWS_AT_ONCE;
        this.draw();
      },
    });
  }

  // `left` is the address of the need that the person comes back from.
  show(left) {
    setTitle("Inbox");
    this.draw();
    const rows = this.#rows();
    if (left) (rows.find((row) => row.dataset.key === left) ?? rows[0])?.focus();
  }

  draw() {
    const { needs, answer } = waiting;
    if (!answer) return;
    const place = this.#rows().indexOf(document.activeElement);
    const more = needs.length - this.#limit;
    redraw(
      this.element,
      h(
        ".sheet",
        heading(needs.length),
        needs.length > 0 && h("nav.rows", { "aria-label": "What waits for you" }, needs.slice(0, this.#limit).map(row)),
        more > 0 && h("button", act("more"), `Show more (${more.toLocaleString("en")} newer)`),
        atWork(answer),
      ),
    );
    if (place >= 0 && !this.element.contains(document.activeElement)) this.#focus(place);
  }

  onKey(event) {
    if (!Object.hasOwn(MOVES, event.key)) return;
    event.preventDefault();
    this.#focus(this.#rows().indexOf(document.activeElement) + MOVES[event.key]);
  }

  #rows() {
    return [...this.element.querySelectorAll(".rows > a")];
  }

  #focus(place) {
    const rows = this.#rows();
    rows[Math.max(0, Math.min(place, rows.length - 1))]?.focus();
  }
}

function heading(count) {
  const title = count ? `${counted(count, "thing waits", "things wait")} for you` : "Nothing waits for you";
  const bell = { ...act("notify"), "aria-pressed": String(notifier.isOn), title: "While a tab of this board is open" };
  return h(
    "header.row",
    h("h1.grow", { "aria-live": "polite" }, title),
    h("button.bell", bell, icon("bell"), notifier.isOn ? "Notifications are on" : "Notify me"),
  );
}

function row(need) {
  const [kind, href] = [kindOf(need), hrefOf(need)];
  const step = need.item ? need.step?.split("/").pop() : need.step;
  return h(
    `a.need.${kind.look}`,
    { href, "data-key": href, "data-kind": need.kind },
    h("span.sign", icon(kind.icon)),
    h("span.asked", need.item && h("strong", need.item), h("span", prose(headline(need)))),
    h("span.since", age(need.since)),
    details(h("span.kind", kind.word), h("b", owner(need)), workflowName(need.workflow), step),
  );
}

function details(...parts) {
  return h(
    "small.details.clipped",
    parts.filter(Boolean).map((part, place) => [place > 0 && " · ", part]),
  );
}

function atWork({ at_work: { runs, left_out: more, tasks }, needs, runs: total }) {
  if (runs.length + tasks.length === 0) return needs.length === 0 && idle(total);
  const rows = [
    runs.map((run) =>
      working({ slug: run.slug }, run.slug, run, workflowName(run.workflow), stepsOf(run), moverOf(run)),
    ),
    tasks.map((task) => working({ task: task.id }, task.prompt || task.id, task, `task ${task.id}`, task.status)),
  ];
  return h(
    "section.at-work",
    h("h3", "Under way"),
    h("nav.rows", { "aria-label": "Under way" }, rows),
    more > 0 && h("a", { href: linkTo("runs") }, `And ${counted(more, "more run")}`),
  );
}

function idle(total) {
  const link = total
    ? h("a", { href: linkTo("runs") }, `See the ${counted(total, "run")} that ${total === 1 ? "has" : "have"} ended`)
    : h("a", { href: linkTo("build") }, "Build a workflow");
  const text = "Nothing is under way either. When a run has a question, or cannot go on, it appears here.";
  return h(".idle", icon("inbox"), h("p.muted", text), link);
}

function working(place, name, { updated_at: at, doing, status }, ...parts) {
  const [href, look] = [linkTo("runs", place), lookOf(doing ?? status)];
  return h(
    `a.need.is-${look}`,
    { href, "data-key": href },
    h("span.sign", icon(look)),
    h("span.asked", name),
    h("span.since", age(at)),
    details(...parts),
  );
}

function stepsOf({ active }) {
  return active.length > 2 ? counted(active.length, "step") : active.join(", ");
}

function moverOf(run) {
  if (run.driven) return "a driver is at work";
  return run.doing === "sleeping" && run.wakes_at ? `waits until ${moment(run.wakes_at)}` : wordOf(run.doing);
}
