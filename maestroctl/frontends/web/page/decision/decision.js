// The page on which a person decides a gate or a recovery gate.
//
// What is on the screen never changes by itself, and an answer names just that. When the server has something newer,
// the bar takes no answer until the person has asked to see it.
import { linkTo } from "../app/address.js";
import { access, call } from "../app/api.js";
import { h, replace } from "../app/dom.js";
import { Feed, isLost } from "../app/feed.js";
import { icon } from "../app/icons.js";
import { whatNext } from "../app/outcome.js";
import { advice, banner, copy, lostBanner, trouble } from "../app/reading.js";
import { onActions, redraw } from "../app/redraw.js";
import { counted, prose, statusChip } from "../app/widgets.js";
import { moment, workflowName } from "../board/words.js";
import { runControls } from "../inbox/controls.js";
import { nextNeed, onward } from "../inbox/onward.js";
import { Choosing } from "./choosing.js";
import { Dossier } from "./dossier.js";
import { Draft } from "./draft.js";
import { legend, onKey } from "./keys.js";
import { Desk } from "./sheet.js";

const POLL_MS = 900;
const INSTEAD = {
  recovery: "The run now asks",
  votes: "There has been a vote",
  halted: "The run is halted",
  damaged: "The run is damaged",
};

export class Decision {
  #feed = new Feed(
    "decision",
    (answer) => this.#take(answer),
    (failure) => this.#fail(failure),
    { pause: POLL_MS },
  );
  #head = h("header");
  #alerts = h("div");
  #outline = h("nav.outline", { "aria-label": "On this page" });
  #scroller = h(".scroller", { tabindex: -1 });
  #form = h("div");
  #word = h(".word", { role: "status", tabindex: -1 });
  #sitting = null; // all that is known of the need that is shown

  constructor(element, project) {
    this.project = project;
    const bar = h("footer.answer", { "aria-label": "Answer" }, this.#form, this.#word);
    const page = h(
      ".decision.reading",
      this.#head,
      this.#alerts,
      h(".middle", this.#outline, h(".column", this.#scroller, bar)),
    );
    onActions(page, { copy, renew: () => this.#open(this.#sitting.latest.asked) });
    addEventListener("storage", (event) => this.#sitting?.draft?.onStorage(event));
    element.append(page);
  }

  show({ slug, need }) {
    this.hide();
    this.#sitting = { slug, need, controls: runControls(slug) };
    for (const element of [this.#alerts, this.#outline, this.#form, this.#word]) replace(element);
    replace(this.#scroller, h("p.empty", "Reading…"));
    this.#drawHead();
    document.addEventListener("keydown", this.#onKey);
    this.#feed.ask({ slug, need });
  }

  hide() {
    this.#feed.stop();
    this.#sitting?.desk?.close();
    this.#sitting = null;
    document.removeEventListener("keydown", this.#onKey);
  }

  #onKey = (event) => {
    const { dossier, choosing } = this.#sitting;
    if (dossier) onKey(event, this.#scroller, dossier, this.#form.hidden ? null : choosing);
  };

  #take(latest) {
    const sitting = this.#sitting;
    sitting.latest = latest;
    replace(this.#alerts);
    if (latest.asked && !sitting.asked) this.#open(latest.asked);
    if (!sitting.asked) replace(this.#scroller, h(".empty", h("h2", "This no longer waits")));
    if (!latest.asked) this.#followTheRun(sitting);
    this.draw();
  }

  #fail(failure) {
    if (isLost(failure)) redraw(this.#alerts, lostBanner(failure));
    else if (this.#sitting?.asked)
      redraw(this.#alerts, banner("error", "The run cannot be read", h("p", prose(failure.message))));
    else redraw(this.#scroller, trouble("This cannot be shown", failure));
  }

  #open(asked) {
    const sitting = this.#sitting;
    const { slug, need } = sitting;
    const draft = new Draft(this.project.root, slug, asked);
    const takesComments = access.via && asked.recovery !== "budget";
    sitting.desk?.close();
    const desk = new Desk(this.#scroller, takesComments ? draft : null, (key, whole) =>
      call("decision-lines", { slug, need, key, whole }),
    );
    const edit = (comment) => desk.sheets.findLast((sheet) => sheet.file === comment.file)?.edit(comment);
    const choosing = new Choosing(asked, draft, access, { send: (answer) => this.#send(sitting, answer), edit });
    const dossier = new Dossier(asked, desk, choosing.cards);
    draft.change();
    Object.assign(sitting, { asked, draft, desk, choosing, dossier, wasRefused: false });
    replace(this.#scroller, h("article", dossier.parts)).scrollTop = 0;
    replace(this.#outline, h(".entries", dossier.outline), legend(choosing.canAnswer));
    replace(this.#form, choosing.bar);
    this.#drawHead();
    this.draw();
    this.#scroller.focus();
  }

  async #send(sitting, answer) {
    sitting.isSending = true;
    try {
      const { said, next } = await call("choose", answer);
      sitting.draft.forget();
      Object.assign(sitting, { said, outlook: next });
      this.#followTheRun(sitting);
    } catch (failure) {
      sitting.wasRefused = !isLost(failure);
      throw failure;
    } finally {
      sitting.isSending = false;
      this.draw();
    }
    if (sitting === this.#sitting) (this.#word.querySelector("a.onward") ?? this.#word).focus();
  }

  // Ask what the run does next, for as long as it is shown.
  async #followTheRun(sitting) {
    if (sitting.isFollowed) return;
    sitting.isFollowed = true;
    while (sitting === this.#sitting && (sitting.said || !sitting.latest.asked)) {
      if (!document.hidden) sitting.outlook = await call("next", { slug: sitting.slug }).catch(() => null);
      this.draw();
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
    sitting.isFollowed = false;
  }

  #drawHead() {
    const { slug, asked, controls } = this.#sitting;
    const kind =
      asked &&
      statusChip(asked.recovery ? "warning" : "gate", asked.recovery ? "recovery gate" : workflowName(asked.workflow));
    const about = asked && [
      h("code.clipped", asked.step),
      kind,
      h("span.muted.since.clipped", `Asked ${moment(asked.asked_at)}`),
    ];
    const run = h("a.clipped", { href: linkTo("runs", { slug }), title: "Open the run" }, slug);
    replace(
      this.#head,
      h("a", { href: linkTo("inbox") }, "Inbox"),
      icon("chevron"),
      run,
      about,
      h("span.grow"),
      controls,
    );
  }

  // Draw the bar: the form, or why there is none.
  draw() {
    const sitting = this.#sitting;
    if (!sitting?.latest || sitting.isSending) return;
    const { asked, latest, said } = sitting;
    const isCurrent = asked && JSON.stringify(latest.asked?.shown) === JSON.stringify(asked.shown);
    const word = said ? this.#answered() : !latest.asked ? this.#gone() : !isCurrent && this.#changed();
    const hadFocus = this.#form.contains(document.activeElement);
    this.#form.hidden = Boolean(word);
    this.#scroller.classList.toggle("closed", Boolean(word));
    for (const area of this.#scroller.querySelectorAll("textarea")) area.readOnly = Boolean(said);
    redraw(this.#word, word);
    if (word && hadFocus) this.#word.focus();
  }

  #answered() {
    const [first = "Recorded.", ...rest] = this.#sitting.said;
    return this.#notice("done", prose(first), rest.map(advice), this.#onward());
  }

  #changed() {
    const button = h(".row", h("button.primary", { type: "button", "data-act": "renew" }, "Show it as it is now"));
    return this.#notice(
      "warning",
      "This has changed since you opened it",
      h("p", "Look again before you answer."),
      this.#kept(),
      button,
    );
  }

  #gone() {
    const { asked, latest } = this.#sitting;
    const instead = latest.others.find((need) => need.kind in INSTEAD);
    const why = instead
      ? prose(`${INSTEAD[instead.kind]}: ${instead.why}`)
      : "It was answered elsewhere, or the run has moved on.";
    return this.#notice(
      "warning",
      asked ? "This question can no longer be answered" : "Where the run stands",
      h("p", why),
      this.#kept(),
      this.#onward(),
    );
  }

  // What the person has typed stays theirs to copy.
  #kept() {
    const { text = "", written = [] } = this.#sitting.draft ?? {};
    const typed = [
      text.trim(),
      ...written.map(({ file, line, text }) => `${file}${line ? `:${line}` : ""}: ${text}`),
    ].filter(Boolean);
    const what = [text.trim() && "your text", written.length > 0 && counted(written.length, "comment")]
      .filter(Boolean)
      .join(" and ");
    return [
      this.#sitting.wasRefused && h("p", "Your answer was not recorded."),
      typed.length > 0 && h("details", h("summary", `Kept for this gate: ${what}`), h("pre", typed.join("\n\n"))),
    ];
  }

  // What the run does now, and the way on: first to what this run asks, unless that waits for other people's votes.
  #onward() {
    const { slug, need, latest, outlook, said } = this.#sitting;
    const own = latest.others.find((other) => !(said && other.kind === "votes"));
    const first = onward(own ? { ...own, slug } : nextNeed({ slug, id: need }));
    return [
      outlook && whatNext(outlook),
      h(".row", { "data-key": "links" }, first, h("a", { href: linkTo("runs", { slug }) }, "Open the run")),
    ];
  }

  #notice(level, title, ...children) {
    return h(`.notice.is-${level}`, icon(level), h(".grow", h("strong", title), children));
  }
}
