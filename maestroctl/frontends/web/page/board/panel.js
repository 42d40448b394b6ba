// The panel on the right. It remembers which folds are open, and keeps the files in them up to date.
import { call } from "../app/api.js";
import { h } from "../app/dom.js";
import { Feed, isLost } from "../app/feed.js";
import { icon } from "../app/icons.js";
import { act, onActions, redraw } from "../app/redraw.js";
import { counted, described, prose, statusChip } from "../app/widgets.js";
import { scrolling, turns } from "./pieces.js";
import { bytes } from "./words.js";

const CHANGES = { folder: "folder changed" };
const CUTS = { start: "Only its end is shown.", end: "Only its start is shown." };

export class Panel {
  #open = new Map();
  #papers = new Map(); // by name: {feed, question, answer}
  #wanted = new Set();
  #audit = null;
  #place = {};
  #content = () => [];

  constructor() {
    this.element = h("aside.sidepanel", { "aria-label": "Details" });
    onActions(this.element, {
      fold: (key) => {
        this.#open.set(key, !this.#open.get(key));
        this.#draw();
      },
      audit: () => this.#verify(),
    });
  }

  // `place` is the slug, step and seq that are shown. `content` makes the elements, and is given this panel.
  show(place, content) {
    const isOther = subjectOf(place) !== subjectOf(this.#place);
    if (isOther) {
      this.stop();
      this.element.scrollTop = 0;
    }
    [this.#place, this.#content] = [place, content];
    this.#draw();
  }

  stop() {
    for (const { feed } of this.#papers.values()) feed.stop();
    this.#papers.clear();
    this.#audit = null;
  }

  #draw() {
    const logs = () => [...this.element.querySelectorAll(".log .scrolling")];
    const scrolledUp = logs().filter((log) => !isAtEnd(log));
    this.#wanted.clear();
    redraw(this.element, h("div", { "data-key": subjectOf(this.#place) }, this.#content(this)));
    for (const log of logs()) if (!scrolledUp.includes(log)) log.scrollTop = log.scrollHeight;
    for (const [name, { feed }] of this.#papers) {
      if (this.#wanted.has(name)) continue;
      feed.stop();
      this.#papers.delete(name);
    }
  }

  // `body` is called only while it is open.
  fold(name, summary, body, openAtFirst = false) {
    const key = `${subjectOf(this.#place)} ${name}`;
    if (!this.#open.has(key)) this.#open.set(key, openAtFirst);
    const open = this.#open.get(key);
    const head = h("summary", act("fold", key), icon("chevron"), summary);
    return h("details.fold", { "data-key": name, open }, head, open && h(".unfolded", body()));
  }

  paper({ path, kind, size, change }, title, openAtFirst) {
    const isLog = kind !== "artifact" && kind !== "approved";
    const summary = [
      h("span.grow.clipped", { title: path }, title),
      change ? statusChip("warning", CHANGES[change] ?? change) : kind === "approved" && statusChip("done", "approved"),
      h("small.muted", size === null ? "not there" : bytes(size)),
    ];
    const read = () => (change === "gone" ? { absent: "gone" } : this.#read(path));
    const body = () => [h("small.muted", path), h(isLog ? ".paper.log" : ".paper", contents(read()))];
    return this.fold(path, summary, body, openAtFirst);
  }

  #read(name) {
    this.#wanted.add(name);
    if (!this.#papers.has(name)) {
      const take = (answer) => {
        this.#papers.get(name).answer = answer;
        this.#draw();
      };
      this.#papers.set(name, { feed: new Feed("paper", take, (failure) => isLost(failure) || take({ failure })) });
    }
    const paper = this.#papers.get(name);
    if (paper.seq !== this.#place.seq) paper.feed.ask({ ...this.#place, name });
    paper.seq = this.#place.seq;
    return paper.answer;
  }

  // `length` is that of the history now. What was verified at another says nothing of it.
  audit(length) {
    const { findings, events, failure } = this.#audit ?? {};
    return [
      h("div", h("button", act("audit"), "Verify the ledger")),
      failure && h("p.reason", prose(described(failure))),
      findings?.length === 0 &&
        events === length &&
        h(
          "p",
          statusChip("done", "verified"),
          ` The replay of ${counted(events, "event")} gave the snapshot, and no rule was broken.`,
        ),
      ...(findings ?? []).map((finding) => h("p.reason", prose(`${finding.rule}: ${finding.message}`))),
    ];
  }

  async #verify() {
    const { slug } = this.#place;
    const audit = await call("verify", { slug }).catch((failure) => ({ failure }));
    if (slug !== this.#place.slug) return;
    this.#audit = audit;
    this.#draw();
  }
}

function subjectOf({ slug, task, step }) {
  return `${slug ?? task} ${step ?? ""}`;
}

export function isAtEnd(element) {
  return element.scrollHeight - element.scrollTop - element.clientHeight < 8;
}

function contents(answer) {
  if (!answer) return h("p.muted", "Reading…");
  if (answer.failure) return h("p.reason", prose(described(answer.failure)));
  if (answer.absent) return h("p.muted", `It is ${answer.absent}, so it is not shown.`);
  const what = answer.changed === "folder" ? "Something in its folder" : "It";
  return [
    answer.changed && h("p.caution", `This is the file as it is now. ${what} has changed since the step recorded it.`),
    answer.cut && h("p.muted", CUTS[answer.cut]),
    answer.turns ? h(".scrolling", { tabindex: 0 }, turns(answer.turns)) : scrolling(answer.text),
  ];
}
