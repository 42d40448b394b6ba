// The page of one need: its heading, and what follows once it is settled. A subclass fills `body`.
import { linkTo } from "../app/address.js";
import { call } from "../app/api.js";
import { h, replace } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { whatNext } from "../app/outcome.js";
import { banner } from "../app/reading.js";
import { redraw } from "../app/redraw.js";
import { setTitle } from "../app/title.js";
import { moment, workflowName } from "../board/words.js";
import { runControls } from "./controls.js";
import { owner, titleOf } from "./kinds.js";
import { nextNeed, onward } from "./onward.js";
import { recorded } from "./writing.js";

const ASK_NEXT_MS = 2000;
const WITHOUT_CONTROLS = ["damaged", "deleted", "task"];

export class NeedPage {
  #settled = null; // the reply to the person's own last write
  #next = null;
  #timer = null;
  isWriting = false;
  isGone = false;

  constructor(element, need, title) {
    Object.assign(this, { element, need, body: h(".body"), ending: h(".ending", { tabindex: -1 }) });
    this.controls = h("div", !WITHOUT_CONTROLS.includes(need.kind) && runControls(need.slug));
    const heading = h("h1", { tabindex: -1 }, title);
    replace(
      element,
      h(".sheet", way(need, this.controls), h("header", heading, whereabouts(need)), this.ending, this.body),
    );
    setTitle(titleOf(need));
    heading.focus();
  }

  // The inbox has changed. `need` is this page's, if it still waits.
  follow(need) {
    if (this.isWriting) return;
    this.need = need ?? this.need;
    this.isGone = !need || Boolean(this.#settled);
    if (this.isGone && this.#timer === null && this.need.slug) this.#askNext();
    this.#drawEnding();
    this.update();
  }

  // The person has dealt with it.
  settle(reply) {
    [this.#settled, this.#next] = [reply, reply.next];
    this.follow();
    this.ending.focus();
  }

  get isSettled() {
    return Boolean(this.#settled);
  }

  stop() {
    clearInterval(this.#timer);
  }

  // A driver may start or end while the person reads.
  #askNext() {
    const ask = async () => {
      if (document.hidden) return;
      this.#next = await call("next", { slug: this.need.slug }).catch(() => this.#next);
      this.#drawEnding();
    };
    this.#timer = setInterval(ask, ASK_NEXT_MS);
    if (!this.#next) ask();
  }

  #drawEnding() {
    this.controls.hidden = this.isGone && this.#next?.state === "over";
    if (!this.isGone) return redraw(this.ending);
    return redraw(
      this.ending,
      this.#settled ? recorded({ said: this.#settled.said }) : banner("done", "This no longer waits for you."),
      this.#next && whatNext(this.#next),
      onward(nextNeed(this.need)),
    );
  }
}

function way({ slug, task, step }, controls) {
  return h(
    ".way",
    h("a.back", { href: linkTo("inbox") }, icon("back"), "Inbox"),
    h("span.grow"),
    h("a", { href: linkTo("runs", { slug, task, step }) }, slug ? "Open the run" : "Open the task"),
    controls,
  );
}

function whereabouts(need) {
  const parts = [owner(need), workflowName(need.workflow), need.step, `since ${moment(need.since)}`];
  return [need.item && h("p.item", need.item), h("p.muted", parts.filter(Boolean).join(" · "))];
}
