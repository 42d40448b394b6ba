// The page of a need that is no question of a run: why the work stands still, and the cure.
import { linkTo } from "../app/address.js";
import { access } from "../app/api.js";
import { h, replace } from "../app/dom.js";
import { advice } from "../app/reading.js";
import { redraw } from "../app/redraw.js";
import { described, prose } from "../app/widgets.js";
import { NeedPage } from "./page.js";
import { accessNotice, refusal, write } from "./writing.js";

export const STOPS = {
  paused: {
    title: "This run is paused",
    about: "Nothing starts until it is resumed. It then asks again where it was paused.",
  },
  parked: {
    title: "A driver left this step undone",
    about: "It stays so until a driver or the run's lead takes it up.",
  },
  halted: { title: "An edit has halted this run", about: "A run goes on only with the definition that it has pinned." },
  damaged: { title: "This run's ledger cannot be used", about: "Nothing goes on in the run until it is repaired." },
  deleted: { title: "This run's ledger was deleted", about: "If the run is still wanted, it can be restored." },
  task: {
    title: "A background task asks",
    about: "A task is answered at the terminal, which shows its question again.",
  },
};

export class StoppedPage extends NeedPage {
  constructor(element, need) {
    super(element, need, STOPS[need.kind].title);
    [this.text, this.told] = [h(".card"), h("div")];
    const resumes = need.kind === "paused" && access.via;
    this.button = resumes && h("button.primary", { onclick: () => this.#resume() }, "Resume the run");
    replace(
      this.body,
      this.text,
      this.told,
      this.button && h(".send", this.button),
      need.kind === "paused" && accessNotice(),
    );
    this.update();
  }

  update() {
    const { kind, why, hint, workflow } = this.need;
    this.body.hidden = this.isGone;
    redraw(
      this.text,
      h("p.why.as-typed", kind === "task" ? why : prose(described({ message: why }))),
      h("p", STOPS[kind].about),
      !this.button && h(".cure", h("h3", "What to do"), advice(hint)),
      kind === "halted" && h("a", { href: linkTo("build", { path: workflow }) }, "Open the workflow"),
    );
  }

  async #resume() {
    this.isWriting = true;
    const reply = await write(this.button, "resume", { slug: this.need.slug, need: this.need.id });
    if (!reply) return;
    this.isWriting = false;
    if (reply instanceof Error) replace(this.told, refusal(reply));
    else this.settle(reply);
  }
}
