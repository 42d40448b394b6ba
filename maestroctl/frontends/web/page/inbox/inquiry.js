// One question of an interview, as a field set. Nothing is chosen for the person.
import { h } from "../app/dom.js";
import { prose } from "../app/widgets.js";
import { keep, keeping, kept } from "./typed.js";

function waysToAnswer({ proposal, alternatives }) {
  return [
    proposal && { id: "accept", label: proposal, mark: "proposed", response: { accept: true } },
    ...alternatives.map(({ label, tradeoff }, place) => {
      return { id: `option-${place + 1}`, label, detail: tradeoff, response: { option: place + 1 } };
    }),
    { id: "answer", label: "In my own words", asks: "Your answer" },
    proposal && {
      id: "assume",
      label: "Assume the proposal",
      detail: "The work goes on with it, and it is recorded as unconfirmed.",
      response: { assume: true },
    },
    { id: "defer", label: "Leave it open", asks: "Why is it left open?" },
  ].filter(Boolean);
}

// All that the person reads of a question. An edit of the workflow can change that under the same id.
export function wordingOf({ section, title, prompt, why, must_resolve: facts, proposal, alternatives }) {
  return JSON.stringify([section, title, prompt, why, facts, proposal, alternatives]);
}

export class Inquiry {
  #texts = {};
  #choiceKey;

  // What is typed is kept under `key`. So is what is chosen, but only for the question as it is worded now.
  constructor(key, question) {
    const { section, title, prompt, why, must_resolve: facts } = question;
    Object.assign(this, { key, section, title, wording: wordingOf(question), ways: waysToAnswer(question) });
    this.#choiceKey = `${key} ${this.wording}`;
    this.element = h(
      "fieldset.card.inquiry",
      { "data-section": section },
      h("legend", title),
      prompt !== title && h("p.prompt.as-typed", prose(prompt)),
      why && h("p.muted.as-typed", prose(why)),
      facts.length > 0 && h("p.muted", "An answer should settle: ", facts.join("; ")),
      this.ways.map((way) => this.#way(way)),
    );
  }

  // Null while no way is chosen.
  get response() {
    const way = this.#chosen();
    return way ? (way.response ?? { [way.id]: this.#texts[way.id].value }) : null;
  }

  // The field that the chosen way needs, if it is blank.
  get lacking() {
    const field = this.#texts[this.#chosen()?.id];
    return field && !field.value.trim() ? field : null;
  }

  get isTyped() {
    return Object.values(this.#texts).some((field) => field.value.trim());
  }

  forget() {
    for (const key of [this.#choiceKey, ...Object.keys(this.#texts).map((id) => `${this.key} ${id}`)]) keep(key, "");
  }

  #chosen() {
    return this.ways.find((way) => way.id === this.element.querySelector(":checked")?.value);
  }

  #way({ id, label, mark, detail, asks }) {
    const given = { type: "radio", name: this.key, value: id, checked: kept(this.#choiceKey) === id };
    const radio = h("input", { ...given, onchange: () => keep(this.#choiceKey, id) });
    const words = h("span.grow.as-typed", label, mark && h("span.chip", mark), detail && h("small", detail));
    if (asks) {
      const field = h("textarea", { rows: 3, placeholder: asks, "aria-label": asks, oninput: () => radio.click() });
      this.#texts[id] = keeping(`${this.key} ${id}`, field);
    }
    const onclick = (event) => asks && event.detail > 0 && setTimeout(() => this.#texts[id].focus());
    return h(".choice", h("label", { onclick }, radio, words), this.#texts[id]);
  }
}
