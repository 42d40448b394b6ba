// A story's pack: its nodes with their reasons, and the text that an agent gets.
import { h } from "../app/dom.js";
import { banner, section } from "../app/reading.js";
import { act } from "../app/redraw.js";
import { counted } from "../app/widgets.js";
import { drawing, entry, idsOf, nodePanel } from "./parts.js";
import { grid } from "./places.js";

const LEVELS = { "": "Both levels", architecture: "Architecture", implementation: "Implementation" };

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

  present({ terms, nodes, edges, prompt, critical_rules_left_out: leftOut }, id) {
    const node = nodes.find((each) => each.id === id);
    const given = prompt && [h("pre.prompt", prompt), h("div", h("button", act("copy", prompt), "Copy the text"))];
    return {
      title: `A pack of ${counted(nodes.length, "node")}`,
      scope: terms.length ? `Searched for ${terms.join(", ")}` : "With no story, only the critical rules come.",
      notice:
        leftOut > 0 && banner("warning", `${counted(leftOut, "critical rule")} did not fit. Lower some priorities.`),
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
