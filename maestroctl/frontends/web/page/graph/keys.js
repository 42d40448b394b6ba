// What the keyboard does.
import { centre, cheapest, distance } from "./geometry.js";
import { GRID } from "./pointer.js";

export const ZOOM_STEP = 1.25;
const ARROWS = new Map([
  ["ArrowUp", { x: 0, y: -1 }],
  ["ArrowDown", { x: 0, y: 1 }],
  ["ArrowLeft", { x: -1, y: 0 }],
  ["ArrowRight", { x: 1, y: 0 }],
]);

// Each is [keys, what they do, whether only while editing].
export const KEYS = [
  ["Arrows", "Select a step"],
  ["E", "Select its next arrow"],
  ["Enter", "Open, or follow the arrow"],
  ["C", "Connect, or move the arrow", true],
  ["Shift+arrows", "Move the step", true],
  ["Delete", "Delete", true],
  ["+ − 0", "Zoom in, out, to fit"],
];

export function onKey(view, event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const action = actionFor(view, event.key.length === 1 ? event.key.toLowerCase() : event.key, event.shiftKey);
  if (!action) return;
  event.preventDefault();
  event.stopPropagation();
  action();
}

function actionFor(view, key, isShifted) {
  if (view.pointer.isBusy) return () => key === "Escape" && view.pointer.cancel();
  if (key === "+" || key === "=") return () => view.viewport.zoomBy(ZOOM_STEP);
  if (key === "-") return () => view.viewport.zoomBy(1 / ZOOM_STEP);
  if (key === "0") return () => view.fit();
  if (view.linking.from) return whileLinking(view, key);
  const { card, edge } = view.selected;
  const source = card ?? view.scene.cards.get(edge?.edge.from);
  const way = ARROWS.get(key);
  if (way && isShifted && view.editable && card) return () => nudge(view, card, way);
  if (way) return () => go(view, source ? neighbour(view, source, way) : nearest(view));
  if (!source) return null;
  if (key === "Escape") return () => view.choose(null);
  if (key === "e") return () => nextEdge(view, source, edge, isShifted ? -1 : 1);
  if (key === "Enter")
    return () => (card ? view.on.onOpen?.(card.node.id) : go(view, view.scene.cards.get(edge.edge.to)));
  if (!view.editable) return null;
  if (key === "c")
    return () => view.linking.begin(source, edge, "Choose a step with the arrows and Enter, or press E or A for");
  if (key !== "Delete" && key !== "Backspace") return null;
  return () => view.on.onDelete?.(card ? { node: card.node.id } : { edge: edge.edge.id });
}

function whileLinking(view, key) {
  const { linking, scene } = view;
  if (key === "Escape") return () => linking.cancel();
  if (key === "Enter") return () => linking.finish();
  if (key === "e" || key === "a") return () => linking.choose(key === "e" ? "end" : "abort");
  if (!ARROWS.has(key)) return null;
  return () => {
    const card = neighbour(view, scene.cards.get(linking.target) ?? linking.from, ARROWS.get(key));
    if (!card) return;
    linking.aim(card.node.id);
    view.reveal(card.node.id);
    view.say(card.element.getAttribute("aria-label"));
  };
}

function go(view, card) {
  if (!card) return;
  view.choose(card.node.id);
  view.reveal(card.node.id);
}

function nudge(view, { node, box }, way) {
  view.on.onMove?.(node.id, { x: box.x + way.x * GRID, y: box.y + way.y * GRID });
  view.reveal(node.id);
}

function nextEdge(view, card, current, step) {
  const ways = card.wires.filter((part) => part.edge?.from === card.node.id);
  const next = current ? ways[ways.indexOf(current) + step] : ways.at(step > 0 ? 0 : -1);
  if (next) view.chooseEdge(next.edge.id);
  else view.choose(card.node.id);
}

// The card nearest to the top of what is seen.
function nearest({ scene, viewport }) {
  const top = { x: centre(viewport.seen).x, y: viewport.seen.y };
  return cheapest([...scene.cards.values()], ({ box }) => distance(centre(box), top) + (box.y < top.y ? 1e6 : 0));
}

// Up and down go row by row, so that every card can be reached.
function neighbour(view, card, way) {
  const from = centre(card.box);
  const offset = ({ box }) => {
    const [dx, dy] = [centre(box).x - from.x, centre(box).y - from.y];
    return { ahead: dx * way.x + dy * way.y, aside: Math.abs(dx * way.y + dy * way.x) };
  };
  const cost = ({ ahead, aside }) => (way.y ? ahead * 100 + aside : ahead + aside * 100);
  const ahead = [...view.scene.cards.values()].filter((other) => offset(other).ahead > 0);
  return cheapest(ahead, (other) => cost(offset(other)));
}
