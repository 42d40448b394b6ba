// The options under the question, and the bar in which the person chooses one, types, and sends.
import { h, replace } from "../app/dom.js";
import { advice, command, sentence } from "../app/reading.js";
import { counted, dialog, iconButton, prose, statusChip } from "../app/widgets.js";

const MAX_NAMED = 6;
const FOR_A_LEAD = /--input| next --slug /; // hints that a person here has no use for

export class Choosing {
  #cards = new Map();
  #radios = new Map();
  #comments = h("details.written");
  #refusal = h(".refusal", { role: "alert" });
  #about = h("span.about.grow.muted");
  #isBusy = false;

  // `access` is the server's way. `send(answer)` may fail, and `edit(comment)` leads to a comment.
  constructor(asked, draft, access, { send, edit }) {
    Object.assign(this, { asked, draft, send, edit, canAnswer: Boolean(access.via) });
    this.cards = h(
      ".offers",
      asked.options.map((option) => this.#card(option)),
    );
    const notice = access.notice && h("p.muted", prose(access.notice));
    if (!this.canAnswer) {
      this.bar = h(".form", notice, command(asked.command));
      return;
    }
    this.area = h("textarea", { rows: 2, oninput: () => draft.change({ text: this.area.value }) });
    this.button = h("button.primary", { type: "button", title: "Ctrl+Enter", onclick: () => this.submit() });
    const radios = h(
      ".radios",
      { role: "radiogroup", "aria-label": "Your answer" },
      asked.options.map((option, place) => this.#radio(option, place)),
    );
    this.bar = h(
      ".form",
      this.#refusal,
      this.#comments,
      this.area,
      h(".row", radios, this.#about, this.button),
      notice,
    );
    draft.onChange(() => this.#update());
    this.#update();
  }

  get option() {
    return this.asked.options.find(({ id }) => id === this.draft.option && !this.asked.barred[id]);
  }

  choose(option, andType = true) {
    if (!this.canAnswer || !option || this.asked.barred[option.id]) return;
    replace(this.#refusal);
    this.draft.change({ option: option.id });
    if (andType) (option.input ? this.area : this.#radios.get(option)).focus();
  }

  async submit() {
    const { option, draft } = this;
    if (!option || this.#isBusy) return;
    const comments = draft.written.map(({ file, line, side, quote, text }) => ({ file, line, side, quote, text }));
    if (option.input && !draft.text.trim() && !comments.length) {
      replace(this.#refusal, h("p", `This needs your ${option.input}.`));
      this.area.focus();
      return;
    }
    this.#isBusy = true;
    try {
      const typed = option.input ? { text: draft.text, comments } : await this.#whatToSend(option, comments);
      this.button.setAttribute("aria-busy", true);
      if (typed) await this.send({ shown: this.asked.shown, option: option.id, ...typed });
    } catch (failure) {
      const title = failure.code === "no_server" ? "It may not have been recorded" : "Not recorded";
      replace(
        this.#refusal,
        h("strong", title),
        sentence(failure.message),
        !FOR_A_LEAD.test(failure.hint) && advice(failure.hint),
      );
    }
    this.#isBusy = false;
    this.button.removeAttribute("aria-busy");
  }

  // An option that asks for no text would drop what was typed, or pass it on unexpectedly. Null if the person goes back.
  async #whatToSend(option, comments) {
    const hasText = Boolean(this.draft.text.trim());
    if (!hasText && !comments.length) return {};
    const [back, without] = [
      { label: "Go back", value: "" },
      { label: comments.length ? "Leave them out" : "Leave it out", value: "without" },
    ];
    const asking =
      comments.length > 0 &&
      h("p", `Send your ${counted(comments.length, "comment")} with it? Later steps would get them as feedback.`);
    const body = [hasText && h("p", "The text that you typed for another option will not be sent."), asking];
    const buttons = asking ? [back, without, { label: "Send them", value: "with", kind: "primary" }] : [without, back];
    const said = await dialog(`“${option.label}” asks for no feedback`, body, buttons);
    return said && (said === "with" ? { comments } : {});
  }

  #card(option) {
    const { label, description, input, approves = [], needs, quorum, votes = [] } = option;
    const barred = this.canAnswer && this.asked.barred[option.id];
    const count =
      quorum > 1 && statusChip("waiting", `${votes.filter((each) => each.counts).length} of ${quorum} votes`);
    const card = h(
      `.offer.${barred ? "barred" : this.canAnswer ? "open" : ""}`,
      { onclick: () => getSelection().isCollapsed && this.choose(option) },
      h(".row", h("strong.grow", label), count),
      description && h("p", prose(description)),
      input && h("p.muted", `Asks for your ${input}.`),
      approves.length > 0 && h("p.muted", { title: approves.join("\n") }, "Approves ", names(approves), "."),
      needs && h("p.muted", prose(`Needs ${needs}.`)),
      votes.map(vote),
      barred &&
        h(
          ".caution",
          barred.code === "wrong_way" ? h("p", "It cannot be chosen here.") : sentence(barred.message),
          advice(barred.hint),
        ),
    );
    this.#cards.set(option, card);
    return card;
  }

  #radio(option, place) {
    const barred = this.asked.barred[option.id];
    const radio = h("input", {
      type: "radio",
      name: "option",
      disabled: Boolean(barred),
      onchange: () => this.choose(option, false),
    });
    this.#radios.set(option, radio);
    return h(
      "label",
      { title: barred?.message ?? option.description },
      radio,
      option.label,
      place < 9 && h("kbd", { "aria-hidden": "true" }, place + 1),
    );
  }

  #update() {
    const { option, area, button } = this;
    for (const [each, radio] of this.#radios) radio.checked = each === option;
    for (const [each, card] of this.#cards) card.classList.toggle("chosen", each === option);
    if (area.value !== this.draft.text) area.value = this.draft.text;
    const input = option ? option.input : this.draft.text && "text";
    Object.assign(area, { hidden: !input, ariaLabel: `Your ${input}`, placeholder: `Your ${input}` });
    Object.assign(button, { disabled: !option, textContent: option ? `Send: ${option.label}` : "Send" });
    replace(this.#about, prose(option?.description ?? ""));
    const { written } = this.draft;
    this.#comments.hidden = !written.length;
    replace(
      this.#comments,
      h("summary", counted(written.length, "comment")),
      written.map((comment) => this.#listed(comment)),
    );
  }

  #listed(comment) {
    const place = h(
      "button.link",
      { type: "button", onclick: () => this.edit(comment) },
      [comment.file, comment.line].filter(Boolean).join(":"),
    );
    const remove = () => {
      this.draft.remove(comment);
      (this.draft.written.length ? this.#comments.firstChild : this.bar.querySelector("input:enabled"))?.focus();
    };
    return h(
      ".row",
      place,
      h("span.grow.clipped", { title: comment.text }, comment.text),
      iconButton("trash", "Delete this comment", remove),
    );
  }
}

function names(paths) {
  const shown = paths.slice(0, MAX_NAMED).map((path) => /[^/]*\/?$/.exec(path)[0]);
  return shown.join(", ") + (paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : "");
}

function vote({ who, via, text, counts }) {
  if (!counts) return h("p.caution", `The vote of ${who} no longer counts, since what it approves has changed.`);
  return h("p.as-typed", `${who} has voted (${via})`, text ? `: ${text}` : ".");
}
