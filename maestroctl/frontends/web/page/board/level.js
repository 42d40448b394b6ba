// One level of a run, as the graph view wants it.
import { counted } from "../app/widgets.js";
import { CARD } from "../graph/wording.js";
import { span, tally } from "./words.js";

const COLUMNS = 3;

export function graphOf(slug, level) {
  const isList = !level.start && level.edges.length === 0;
  const nodes = level.nodes.map((node, place) => ({ ...drawn(node), at: isList ? cell(place) : null }));
  return { key: `${slug} ${level.path}`, start: level.start, nodes, edges: level.edges };
}

// Branches that do not depend on each other stand in reading order.
function cell(place) {
  return { x: (place % COLUMNS) * (CARD.w + 20), y: Math.floor(place / COLUMNS) * (CARD.h + 36) };
}

function drawn(node) {
  const { id, title, status, opens, cap } = node;
  const look = node.type === "branch" ? { type: "parallel" } : { type: node.type };
  const badges = [
    node.finally && "finally",
    node.visits > 1 && counted(node.visits, "visit"),
    node.asking > 0 && status !== "waiting" && "needs a person",
  ];
  return { id, title, status, opens, cap, ...look, subtitle: subtitle(node), badges: badges.filter(Boolean) };
}

function subtitle(node) {
  if (node.branches) return tally(node.branches);
  if (node.type === "branch") return node.cursor ?? "branch";
  return [node.title === node.id ? node.type : node.id, node.took && span(...node.took)].filter(Boolean).join(" · ");
}

// The level on which a step or a branch is drawn.
export function above(path) {
  return /^(.+)(\[[^[]*\]|\/[^/[]*)$/.exec(path)?.[1] ?? ".";
}
