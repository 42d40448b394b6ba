// An interview's form: its next question, or its next few, until the round has none left.
import { access, call } from "../app/api.js";
import { h, replace } from "../app/dom.js";
import { advice, banner, sentence } from "../app/reading.js";
import { counted } from "../app/widgets.js";
import { Inquiry, wordingOf } from "./inquiry.js";
import { NeedPage } from "./page.js";
import { keep, keeping, sendByKey } from "./typed.js";
import { hrefOf } from "./waiting.js";
import { accessNotice, recorded, refusal, write } from "./writing.js";

const RAISE = "Something that these questions miss. It is kept with the decisions.";

export class InterviewPage extends NeedPage {
  #question = null; // as the server gave it
  #inquiries = [];
  #why = null; // the need's words when the question was asked for. They change with each answer, from anywhere.
  #turn = 0;

  constructor(element, need) {
    super(element, need, "Interview");
    this.key = hrefOf(need);
    [this.said, this.progress, this.fields, this.told] = [h("div"), h(".progress"), h(".inquiries"), h("div")];
    this.raised = keeping(
      `${this.key} raised`,
      h("textarea", { rows: 3, placeholder: RAISE, "aria-label": "A point to raise" }),
    );
    this.raising = h("details.raise", { open: Boolean(this.raised.value) }, h("summary", "Raise a point"), this.raised);
    this.button = h("button.primary");
    this.send = h(".send", this.button, h("small.muted", "Ctrl+Enter"));
    const ending = access.via ? [this.raising, this.told, this.send] : [this.told];
    const listeners = { onsubmit: (event) => this.#submit(event), onkeydown: sendByKey };
    const byCommand = !access.via && h(".card", accessNotice(), advice(need.hint));
    this.form = h("form", listeners, this.fields, ending, access.via && accessNotice());
    this.send.hidden = true;
    replace(this.body, this.said, byCommand, this.progress, this.form);
    this.update();
  }

  // If it was answered elsewhere, what the person has typed stays in sight.
  update() {
    const isTyped = this.raised.value.trim() || this.#inquiries.some((each) => each.isTyped);
    this.body.hidden = this.isGone && (this.isSettled || !isTyped);
    this.button.disabled = this.isGone;
    if (!this.isGone && this.need.why !== this.#why) this.#load();
  }

  async #load() {
    const [turn, { slug, step, why }] = [++this.#turn, this.need];
    this.#why = why;
    const question = await call("question", { slug, step }).catch((failure) => failure);
    if (turn !== this.#turn) return;
    if (!(question instanceof Error)) return this.#show(question);
    this.#why = null;
    if (!this.#question) replace(this.progress, banner("error", "Cannot be shown", sentence(question.message)));
  }

  // A question that is still open, in the same words, keeps its element, and with that the choice and the focus.
  #show(question) {
    const { action } = (this.#question = question);
    const before = this.#inquiries;
    const inquiryOf = (asked) =>
      before.find((each) => each.wording === wordingOf(asked)) ?? new Inquiry(`${this.key} ${asked.section}`, asked);
    this.#inquiries = (action.questions ?? [action]).map(inquiryOf);
    const gone = before.filter((each) => !this.#inquiries.includes(each));
    for (const each of gone) each.element.remove();
    for (const [place, each] of this.#inquiries.entries()) {
      if (!before.includes(each)) this.fields.insertBefore(each.element, this.fields.children[place] ?? null);
      each.element.disabled = !access.via;
    }
    const fate = ({ section }) => (this.#inquiries.some((each) => each.section === section) ? "reworded" : "taken");
    const { reworded, taken } = Object.groupBy(gone, fate);
    if (gone.length > 0) replace(this.said, taken && answeredElsewhere(taken), reworded && changed(reworded));
    this.button.textContent = this.#inquiries.length > 1 ? "Send the answers" : "Send the answer";
    this.send.hidden = false;
    replace(this.progress, progressOf(action, this.#inquiries.length));
  }

  async #submit(event) {
    event.preventDefault();
    if (!access.via || this.isGone || !this.#question) return;
    const answered = this.#inquiries.filter((each) => each.response);
    const raised = [this.raised.value].filter((text) => text.trim());
    const blank = answered.find((each) => each.lacking);
    if (blank) return this.#object(`“${blank.title}” needs your words.`, blank.lacking);
    if (answered.length + raised.length === 0) return this.#object("Choose an answer first.", this.#firstChoice());
    const { shown, action } = this.#question;
    const responses = Object.fromEntries(answered.map((each) => [each.section, each.response]));
    this.isWriting = true;
    const reply = await write(this.button, "decide", { shown, responses, raised });
    if (!reply) return;
    this.isWriting = false;
    if (reply instanceof Error) {
      replace(this.told, refusal(reply));
      return this.#load();
    }
    this.#clear(answered);
    if (action.progress.confirmed + answered.length >= action.progress.total) return this.settle(reply);
    replace(this.said, recorded({ said: reply.said }));
    await this.#load();
    this.#firstChoice()?.focus({ preventScroll: true });
    this.element.scrollTo(0, 0);
  }

  #clear(answered) {
    for (const each of answered) {
      each.forget();
      each.element.remove();
    }
    this.#inquiries = this.#inquiries.filter((each) => !answered.includes(each));
    keep(`${this.key} raised`, (this.raised.value = ""));
    this.raising.open = false;
    replace(this.told);
  }

  #firstChoice() {
    return this.fields.querySelector("input");
  }

  #object(text, field) {
    replace(this.told, banner("warning", text));
    field.focus();
  }
}

function answeredElsewhere(inquiries) {
  const typed = inquiries.flatMap((each) => Object.values(each.response ?? {})).filter((value) => value.trim?.());
  const words = typed.map((text) => [h("p.muted", "You had typed:"), h("pre", text)]);
  return banner("warning", `Answered elsewhere meanwhile: ${titlesOf(inquiries)}`, words);
}

function changed(inquiries) {
  return banner("warning", `Changed meanwhile: ${titlesOf(inquiries)}`, h("p", "Read it again, and then choose."));
}

function titlesOf(inquiries) {
  return inquiries.map((each) => `“${each.title}”`).join(", ");
}

function progressOf({ progress: { confirmed, total }, confirmed: decisions }, count) {
  const numbers = count > 1 ? `Questions ${confirmed + 1} to ${confirmed + count}` : `Question ${confirmed + 1}`;
  const rows = decisions.map(({ title, answer, source }) => [
    h("dt", title),
    h("dd", answer, h("small.muted", ` ${source}`)),
  ]);
  return [
    h(
      ".row",
      h("h3", `${numbers} of ${total}`),
      h("progress.grow", { value: confirmed, max: total, "aria-label": "Answered" }),
    ),
    count > 1 && h("small.muted", "Those that you leave unanswered are asked again."),
    rows.length > 0 &&
      h(
        "details",
        h("summary", `The latest ${counted(rows.length, "decision")}`.replace(" 1 ", " ")),
        h("dl.facts", rows),
      ),
  ];
}
