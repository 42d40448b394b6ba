// The Inbox view: the list of all that waits for a person, or with `need` in the address, the page of one.
import { linkTo } from "../app/address.js";
import { h, replace } from "../app/dom.js";
import { copy, lostBanner } from "../app/reading.js";
import { onActions, redraw } from "../app/redraw.js";
import { emptyState } from "../app/widgets.js";
import { tick } from "../board/words.js";
import { InterviewPage } from "./interview.js";
import { NeedList } from "./list.js";
import { STOPS, StoppedPage } from "./stopped.js";
import { waiting } from "./waiting.js";

export class Inbox {
  #place = null; // null while the view is hidden
  #page = null; // of the need that is open, once its kind is known

  constructor(element) {
    this.connection = h("div");
    this.parts = { list: h(".scroller"), page: h(".scroller"), decision: h(".deciding") };
    this.list = new NeedList(this.parts.list);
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
    this.#page?.stop();
    this.#place = this.#page = null;
    clearInterval(this.clock);
  }

  #follow() {
    redraw(this.connection, waiting.failure && lostBanner(waiting.failure));
    if (!this.#place.need) return this.list.draw();
    const need = waiting.find(this.#place);
    if (this.#page) return this.#page.follow(need);
    return waiting.answer && this.#open(need);
  }

  #open(need) {
    const Page = need?.kind === "interview" ? InterviewPage : need?.kind in STOPS && StoppedPage;
    this.#reveal("page");
    if (Page) this.#page = new Page(this.parts.page, need);
    else
      replace(
        this.parts.page,
        emptyState("This no longer waits", need?.hint ?? "", h("a", { href: linkTo("inbox") }, "Inbox")),
      );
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
