// Exploring: search, filters, and one node with its neighbours.
import { h } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { banner } from "../app/reading.js";
import { act, onActions, redraw } from "../app/redraw.js";
import { counted } from "../app/widgets.js";
import { drawing, entry, faults, idsOf, links, nodePanel, spaced, typeIcon } from "./parts.js";
import { grid, star } from "./places.js";

export class Explore {
  call = "knowledge";
  #wanted = { type: new Set(), status: new Set() };
  #words = { type: new Set(), status: new Set() }; // all that were ever counted, so that no filter moves away

  constructor(onChange) {
    const label = "Search the graph";
    this.search = h("input", { type: "search", placeholder: label, "aria-label": label, oninput: onChange });
    this.toggles = h("div");
    this.element = h("div", h(".sift", icon("search"), this.search), this.toggles);
    const toggle = (facet) => (word) => {
      if (!this.#wanted[facet].delete(word)) this.#wanted[facet].add(word);
      onChange();
    };
    onActions(this.toggles, { type: toggle("type"), status: toggle("status") });
  }

  question(node) {
    return { node, query: this.search.value, type: [...this.#wanted.type], status: [...this.#wanted.status] };
  }

  get address() {
    const { query, type, status } = this.question();
    return { query, type: type.join(), status: status.join() };
  }

  restore(given) {
    this.search.value = given.query ?? "";
    for (const facet of ["type", "status"]) {
      this.#wanted[facet] = new Set(given[facet]?.split(","));
      for (const word of this.#wanted[facet]) this.#words[facet].add(word);
    }
  }

  present({ size, errors, validate, counts, found, listed, drawing: { nodes, edges, of }, node, similar }, id) {
    redraw(this.toggles, this.#facet("type", counts.type), this.#facet("status", counts.status));
    return {
      title: `${counted(size.nodes, "node")}, ${counted(size.edges, "edge")}`,
      scope: node ? neighboursDrawn(nodes.length - 1, of - 1) : this.#nodesDrawn(nodes.length, of),
      notice: [similar && unknownNode(id, similar), faults(errors, validate)],
      entries: [
        listed.map((each) => entry(each, each.id === node?.id, each.description)),
        found === 0 &&
          size.nodes > 0 &&
          h("p", { role: "status" }, "No node matches. Try other words, or fewer filters."),
        found > listed.length &&
          h("p", `And ${counted(found - listed.length, "more node")}. Search or filter to find them.`),
      ],
      graph: node
        ? neighbourhood(nodes, edges)
        : drawing(nodes, edges, grid(idsOf(nodes), edges, 4), (each) => each.type),
      nothing: size.nodes
        ? ["Nothing matches", "Try other words, or fewer filters."]
        : ["The graph is empty", "`knowledge add` puts a node in it."],
      panel: node && nodePanel(node),
    };
  }

  #nodesDrawn(drawn, of) {
    const which = this.search.value.trim() ? "best matches" : "best connected";
    const said = drawn < of ? `Drawn: the ${drawn} ${which} of ${of.toLocaleString("en")}` : `Drawn: ${of}`;
    return of ? `${said}. Pick one to see its neighbours` : "";
  }

  #facet(facet, counts) {
    const count = (word) => (Object.hasOwn(counts, word) ? counts[word] : 0);
    for (const word of Object.keys(counts)) this.#words[facet].add(word);
    const buttons = [...this.#words[facet]]
      .slice(0, 20)
      .sort()
      .map((word) => {
        const attributes = {
          ...act(facet, word),
          "data-key": word,
          "aria-pressed": String(this.#wanted[facet].has(word)),
        };
        return h(
          "button",
          attributes,
          facet === "type" && typeIcon(word),
          word || "none",
          h("span.muted", count(word).toLocaleString("en")),
        );
      });
    return h(".toggles", { role: "group", "aria-label": `By ${facet}` }, buttons);
  }
}

function unknownNode(id, similar) {
  const instead =
    similar.length > 0
      ? [h("p", "The nearest name is:"), links(similar)]
      : h("p", "It may have been renamed or removed.");
  return banner("warning", `The graph has no node “${id}”`, instead);
}

function neighboursDrawn(drawn, of) {
  return `Drawn: ${drawn < of ? `the ${drawn} best connected of ` : ""}${counted(of, "neighbour")}`;
}

// Those that lead to the first node come before those that it leads to.
function neighbourhood([middle, ...near], edges) {
  const isSource = (node) => edges.some((edge) => edge.from === node.id);
  const sorted = near.toSorted((one, other) => isSource(other) - isSource(one));
  const said = (node, edge) => (edge.from === node.id ? `${spaced(edge.relation)} →` : `→ ${spaced(edge.relation)}`);
  const relations = (node) =>
    edges.filter((edge) => [edge.from, edge.to].includes(node.id)).map((edge) => said(node, edge));
  const describe = (node) => (node === middle ? node.type : relations(node).join(", "));
  return drawing([middle, ...sorted], edges, star(idsOf([middle, ...sorted])), describe);
}
