// A story's pack: its nodes with their reasons, and the text that an agent gets.
import { h } from "../app/dom.js";
import { banner, section } from "../app/reading.js";
import { act } from "../app/redraw.js";
import { counted } from "../app/widgets.js";
import { drawing, entry, faults, idsOf, nodePanel } from "./parts.js";
import { grid } from "./places.js";

const LEVELS = { "": "Both levels", architecture: "Architecture", implementation: "Implementation" };
const NO_MATCH = "An agent would get only the critical rules. Try the words that the graph uses.";

export class Story {
  call = "pack";

  constructor(onChange) {
    const placeholder = "Type a story, a bug or a task";
    this.text = h("textarea", { rows: 4, placeholder, "aria-label": "Story", oninput: onChange });
    const options = Object.entries(LEVELS).map(([value, name]) => h("option", { value }, name));
    this.level = h("select", { "aria-label": "Level", onchange: onChange }, options);
    this.element = h(".story", this.text, this.level);
  }

  question() {
    return { text: this.text.value, level: this.level.value || null };
  }

  get address() {
    return this.question();
  }

  restore({ text = "", level }) {
    this.text.value = text;
    this.level.value = Object.hasOwn(LEVELS, level) ? level : "";
  }

  present(
    { terms, nodes, edges, prompt, errors, validate, has_match: hasMatch, critical_rules_left_out: leftOut },
    id,
  ) {
    const node = nodes.find((each) => each.id === id);
    const hasStory = this.text.value.trim() !== "";
    const given = prompt && [h("pre.prompt", prompt), h("div", h("button", act("copy", prompt), "Copy the text"))];
    return {
      title: `A pack of ${counted(nodes.length, "node")}`,
      scope: terms.length
        ? `Searched for ${terms.join(", ")}`
        : hasStory
          ? ""
          : "With no story, only the critical rules come.",
      notice: [
        hasStory && !hasMatch && banner("warning", "No node matches this story", h("p", NO_MATCH)),
        id && !node && banner("warning", `“${id}” is not in this pack`),
        leftOut > 0 && banner("warning", `${counted(leftOut, "critical rule")} did not fit. Lower some priorities.`),
        faults(errors, validate),
      ],
      entries: nodes.map((each) => entry(each, each === node, each.reason)),
      graph: drawing(nodes, edges, grid(idsOf(nodes), edges, 3), (each) => each.reason),
      nothing: ["The pack is empty", "No node matches the story, and the graph has no critical rule."],
      panel: prompt && [node && nodePanel(inFull(node, edges)), section("What an agent gets", given)],
    };
  }
}

function inFull({ id, reason, successors = [], ...attributes }, edges) {
  const own = edges.filter((edge) => edge.from === id || edge.to === id);
  return { id, reason, successors, attributes, type: attributes.type, edges: own };
}
