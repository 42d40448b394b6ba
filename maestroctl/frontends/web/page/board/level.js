// One level of a run, as the graph view wants it.
import { counted } from "../app/widgets.js";
import { CARD } from "../graph/wording.js";
import { briefWordOf, lookOf, span, tally } from "./words.js";

const COLUMNS = 3;

export function graphOf({ slug, over }, level) {
  const isList = !level.start && level.edges.length === 0;
  const nodes = level.nodes.map((node, place) => ({ ...drawn(node, over), at: isList ? cell(place) : null }));
  return { key: `${slug} ${level.path}`, start: level.start, cleanup: level.cleanup, nodes, edges: level.edges };
}

// Branches that do not depend on each other stand in reading order.
function cell(place) {
  return { x: (place % COLUMNS) * (CARD.w + 20), y: Math.floor(place / COLUMNS) * (CARD.h + 36) };
}

function drawn(node, isOver) {
  const { id, title, status, opens, cap } = node;
  const look = node.type === "branch" ? { type: "parallel" } : { type: node.type };
  const badges = [
    node.finally && "finally",
    node.visits > 1 && counted(node.visits, "visit"),
    node.asking > 0 && status !== "waiting" && "needs a person",
  ];
  const state = {
    status: lookOf(status),
    statusWord: isOver && status === "pending" && !node.visits ? "not reached" : briefWordOf(status),
  };
  return { id, title, ...state, opens, cap, ...look, subtitle: subtitle(node), badges: badges.filter(Boolean) };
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
