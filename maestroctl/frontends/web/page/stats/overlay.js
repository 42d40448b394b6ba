// One level of a workflow with a measure laid over it, as the graph view wants it.
import { duration } from "../board/words.js";
import { isWithin, MEASURES, percent, total } from "./measures.js";

// `steps` are those within the level, and a card counts all that is inside it. Unless it is to be `whole`, the graph
// leaves out the ways that no run took. `hottest` is the id of the card with the most.
export function overlay(level, steps, measure, whole) {
  const owned = Map.groupBy(steps, ({ step }) => ownerOf(level, step));
  const edges = level.edges.filter((edge) => whole || edge.times > 0);
  const used = new Set([level.start, ...owned.keys(), ...edges.map((edge) => edge.to)]);
  const cards = level.nodes
    .filter((node) => whole || used.has(node.id))
    .map((node) => ({ node, own: owned.get(node.id) ?? [] }))
    .map((card) => ({ ...card, ...measure.read(total(card.own)) }));
  const scale = { most: Math.max(...cards.map((card) => card.amount)), sum: measure.read(total(steps)).amount };
  const busiest = Math.max(1, ...edges.filter((edge) => edge.returns).map((edge) => edge.times));
  const [leaving, arriving] = ["from", "to"].map((end) => Map.groupBy(edges, (edge) => edge[end]));
  const needsNoCount = ({ kind, from, to }) =>
    kind === "next" && to !== level.start && leaving.get(from).length === 1 && arriving.get(to).length === 1;
  return {
    start: level.start,
    cleanup: cards.find(({ node }) => node.finally)?.node.id,
    nodes: cards.map((card) => drawnCard(card, measure, scale)),
    edges: edges.map((edge) => drawnEdge(edge, busiest, needsNoCount(edge))),
    hottest: cards.find(({ amount }) => amount > 0 && amount === scale.most)?.node.id,
  };
}

// The id of the level's card that holds a step.
function ownerOf(level, step) {
  const rest = level.path === "." ? step : step.slice(level.path.length + 1);
  return (level.start ? /^[^/[]*/ : /^[^\]]*/).exec(rest)[0];
}

function drawnCard({ node, own, amount, text, isOpenEnded }, measure, { most, sum }) {
  const card = { id: node.id, title: node.title, opens: Boolean(node.opens) };
  card.type = node.type === "branch" ? "parallel" : node.type;
  if (own.length === 0) return { ...card, subtitle: "never reached" };
  if (node.type === "wait" && measure === MEASURES.time)
    return { ...card, subtitle: `${duration(own[0].seconds)} asleep` };
  if (amount === 0 && !isOpenEnded) return { ...card, subtitle: measure.none ?? text };
  const subtitle = amount === null ? "cost unknown" : [text, percent(amount, sum)].filter(Boolean).join(" · ");
  return { ...card, subtitle, meter: { share: amount ? amount / most : 0, isOpenEnded } };
}

// The widest arrow of a level is the one that sent work back most often.
function drawnEdge({ times, ...edge }, busiest, isPlain) {
  return { ...edge, taken: times > 0, times: isPlain ? 0 : times, weight: Math.min(times / busiest, 1) };
}

// The deepest level on which a step is drawn, or would be.
export function levelOf(levels, step) {
  return levels.findLast((level) => level.path !== step && isWithin(step, level.path));
}
