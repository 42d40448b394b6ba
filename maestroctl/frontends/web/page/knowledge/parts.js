// A knowledge node: in a list, on the canvas and in the panel.
import { linkTo } from "../app/address.js";
import { h } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { banner, command, facts, section } from "../app/reading.js";
import { act } from "../app/redraw.js";
import { counted, iconButton, prose } from "../app/widgets.js";

const MAX_ARROWS = 80;
const TONES = {
  rule: "red",
  pattern: "accent",
  component: "blue",
  interface: "teal",
  abstraction: "pink",
  datastore: "green",
  external: "amber",
};

// A graph with errors may have any word as a type.
function known(type) {
  return Object.hasOwn(TONES, type) ? type : "pending";
}

export function typeIcon(type) {
  const mark = icon(known(type));
  mark.classList.add(`tone-${TONES[known(type)] ?? "muted"}`);
  return mark;
}

// Edges have no labels, which would crowd them. A card's subtitle, from `describe`, or the panel says what they mean.
export function drawing(nodes, edges, places, describe) {
  const pairs = new Map(edges.map(({ from, to }) => [JSON.stringify([from, to]), { from, to, kind: "next" }]));
  return {
    key: JSON.stringify([...places]),
    nodes: nodes.map((node) => ({
      id: node.id,
      title: node.id.replaceAll("_", "_\u200b"), // so that a long one breaks there
      type: node.type || "untyped",
      subtitle: describe(node),
      icon: known(node.type),
      tone: `var(--${TONES[known(node.type)] ?? "muted"})`,
      badges: node.status === "current" ? [] : [node.status],
      at: places.get(node.id),
    })),
    edges: [...pairs].slice(0, MAX_ARROWS).map(([id, edge]) => ({ id, ...edge })),
    arrows: pairs.size,
  };
}

export function spaced(relation) {
  return relation.replaceAll("_", " ");
}

export function entry(node, isCurrent, detail) {
  return h(
    "a.entry",
    { ...link(node.id), "data-key": node.id, "aria-current": String(isCurrent), title: detail },
    typeIcon(node.type),
    h("strong.clipped", node.id),
    h("small", node.status !== "current" && node.status),
    h("small.below.clipped", detail),
  );
}

function link(id) {
  return { href: linkTo("knowledge", { node: id }), ...act("node", id) };
}

export function links(ids) {
  return h(
    ".links",
    ids.map((id) => h("a", link(id), id)),
  );
}

// What is wrong with a graph that can still be read.
export function faults({ count, first }, validate) {
  const title = `The graph has ${counted(count, "error")}, and is read as well as it can be`;
  return (
    count > 0 &&
    banner(
      "warning",
      title,
      first.map((error) => h("p", prose(error))),
      command(validate),
    )
  );
}

export function nodePanel(node) {
  const { description = node.description, ...others } = node.attributes;
  const close = iconButton("close", "Close", act("close"));
  const unlisted = node.degree - node.edges.length;
  return [
    h(
      "section.part",
      h(".row", h("span.tone", typeIcon(node.type)), h("h2.grow", node.id), close),
      h("p.as-typed", description),
      facts([
        ["In the pack", node.reason],
        ["Use instead", node.successors.length > 0 && links(node.successors)],
        ...Object.entries(others),
        ["Declared", node.file && h("code", `${node.file}:${node.line}`)],
      ]),
    ),
    section(
      "Leads to",
      neighbours(
        node.edges.filter((edge) => edge.from === node.id),
        "to",
      ),
    ),
    section(
      "Comes from",
      neighbours(
        node.edges.filter((edge) => edge.from !== node.id),
        "from",
      ),
    ),
    unlisted > 0 &&
      h("p.part.muted", `And ${counted(unlisted, "more edge")}, which `, h("code", "knowledge show"), " lists."),
  ];
}

function neighbours(edges, end) {
  const row = (edge) => h("p", h("a", link(edge[end]), edge[end]), edge.note && h("span.muted", ` ${edge.note}`));
  const groups = Map.groupBy(edges, (edge) => spaced(edge.relation) || "linked");
  return facts([...groups].map(([relation, group]) => [relation, group.map(row)]));
}

export function idsOf(nodes) {
  return nodes.map((node) => node.id);
}
