// The Inbox view: the list of all that waits for a person, or with `need` in the address, the page of one.
import { linkTo } from "../app/address.js";
import { h } from "../app/dom.js";
import { copy, lostBanner } from "../app/reading.js";
import { onActions, redraw } from "../app/redraw.js";
import { setTitle } from "../app/title.js";
import { emptyState } from "../app/widgets.js";
import { tick } from "../board/words.js";
import { Decision } from "../decision/decision.js";
import { InterviewPage } from "./interview.js";
import { titleOf } from "./kinds.js";
import { NeedList } from "./list.js";
import { STOPS, StoppedPage } from "./stopped.js";
import { waiting } from "./waiting.js";

export class Inbox {
  #place = null; // null while the view is hidden
  #page = null; // of the need that is open, once its kind is known

  constructor(element, project) {
    this.connection = h("div");
    this.parts = { list: h(".inbox-page"), page: h(".inbox-page"), decision: h(".deciding") };
    this.list = new NeedList(this.parts.list);
    this.decision = new Decision(this.parts.decision, project);
    element.classList.add("reading");
    element.append(this.connection, ...Object.values(this.parts));
    onActions(this.parts.page, { copy });
    addEventListener("keydown", (event) => this.#onKey(event));
    waiting.listen(() => this.#place && this.#follow());
  }

  show({ slug, task, need }) {
    const left = this.#place?.need && linkTo("inbox", this.#place);
    this.hide();
    this.#place = { slug, task, need };
    this.clock = setInterval(() => tick(this.parts.list), 1000);
    this.#reveal(need ? null : "list");
    if (!need) this.list.show(left);
    this.#follow();
  }

  hide() {
    this.#close();
    this.#place = null;
    clearInterval(this.clock);
  }

  #close() {
    this.#page?.stop();
    this.#page = null;
    this.decision.hide();
  }

  // A gate's page says for itself when the connection is lost.
  #follow() {
    const need = this.#place.need && waiting.find(this.#place);
    if (!this.#place.need) this.list.draw();
    else if (this.#page) this.#page.follow(need);
    else if (waiting.answer) this.#open(need);
    redraw(this.connection, waiting.failure && this.parts.decision.hidden && lostBanner(waiting.failure));
  }

  // Of a need that is not in the list, a gate's page says what has become. It gives way if the need turns up.
  #open(need) {
    const Page = need?.kind === "interview" ? InterviewPage : need?.kind in STOPS && StoppedPage;
    if (Page) {
      this.#close();
      this.#reveal("page");
      this.#page = new Page(this.parts.page, need);
    } else if (!this.#place.slug) {
      this.#reveal("page");
      const link = h("a", { href: linkTo("runs", { task: this.#place.task }) }, "Open the task");
      redraw(this.parts.page, emptyState("This no longer waits", "The task has moved on.", link));
    } else if (this.parts.decision.hidden) {
      this.#reveal("decision");
      setTitle(need ? titleOf(need) : this.#place.slug);
      this.decision.show(this.#place);
    } else this.decision.draw();
  }

  #reveal(wanted) {
    for (const [name, part] of Object.entries(this.parts)) part.hidden = name !== wanted;
  }

  #onKey(event) {
    const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
    if (!this.#place || isTaken || document.querySelector("dialog[open]")) return;
    if (!this.#place.need) this.list.onKey(event);
    else if (event.key === "Escape" && !event.target.matches("textarea")) location.hash = linkTo("inbox");
  }
}
