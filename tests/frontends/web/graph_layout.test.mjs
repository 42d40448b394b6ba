// The layout's geometry, which needs no browser. test_modules.py runs this file.
import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { basename } from "node:path";
import { env } from "node:process";
import { test } from "node:test";
import { layout } from "../../../maestroctl/frontends/web/page/graph/layout.js";
import { pinned } from "../../../maestroctl/frontends/web/page/graph/pins.js";
import { Wording, edgeText } from "../../../maestroctl/frontends/web/page/graph/wording.js";
import { Document } from "../../../maestroctl/frontends/web/page/workflow/document.js";
import { graphOf } from "../../../maestroctl/frontends/web/page/workflow/nodes.js";
import { blemishes, crossings, faults } from "./graph_geometry.mjs";

const SEEDS = Number(env.MAESTRO_SEEDS ?? 20);
const ROOT = new URL("../../../", import.meta.url);
const inside = (folder) => (existsSync(new URL(folder, ROOT)) ? readdirSync(new URL(folder, ROOT)) : []);
const files = ["workflows/", ...inside("packs/").map((pack) => `packs/${pack}/workflows/`)]
  .flatMap((folder) => inside(folder).map((name) => folder + name))
  .filter((file) => /^[^.]+\.yaml$/.test(file));
const shipped = Object.fromEntries(files.map((file) => [basename(file), shippedGraph(file)]));
const wording = new Wording((text) => text.length * 6.3);
const draw = (graph) => layout(graph, wording);
const cardOf = (graph, drawing, id) => drawing.boxes.find((box) => graph.nodes[box.place]?.id === id);

function shippedGraph(file) {
  const { start, nodes, edges } = graphOf(new Document(readFileSync(new URL(file, ROOT), "utf8")), ["nodes"]);
  const card = ({ id, type, cap, data }) => ({ id, cap, title: data.label, opens: type === "subworkflow" });
  return { start, nodes: nodes.map(card), edges };
}

function dice(seed) {
  let state = seed * 7919 + 1;
  return (sides) => Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * sides);
}

// "a>b b>c" is a workflow that starts at a. `!` in place of `>` is an on_fail.
function sketch(text) {
  const edges = text.split(" ").map((word) => {
    const [from, to] = word.split(/[>!]/);
    return { from, to, kind: word.includes("!") ? "on_fail" : "next" };
  });
  const ids = new Set(edges.flatMap(({ from, to }) => [from, to]).filter((id) => id !== "end" && id !== "abort"));
  return { start: edges[0].from, nodes: [...ids].map((id) => ({ id, cap: 3 })), edges };
}

function randomGraph(seed) {
  const roll = dice(seed);
  const pick = (...choices) => choices[roll(choices.length)];
  const words = (most) => Array.from({ length: roll(most) }, () => "w".repeat(1 + roll(12))).join(" ");
  const count = 1 + roll(24);
  const nodes = Array.from({ length: count }, (_, n) => ({ id: `n${n}`, title: words(7), cap: pick(null, 3, 1000) }));
  const edges = nodes.flatMap(({ id }, n) =>
    Array.from({ length: pick(0, 1, 1, 1, 2, 2, 3, 6) }, () => {
      const [next, any] = [`n${(n + 1) % count}`, `n${roll(count)}`];
      const to = pick(next, next, next, any, any, any, id, "n0", "end", "abort", "nowhere");
      return { from: id, to, kind: pick("next", "route", "option", "on_fail"), label: pick("", words(3), words(14)) };
    }),
  );
  return { start: pick("n0", "n0", "n0", `n${roll(count)}`, "nowhere", undefined), nodes, edges };
}

// Some cards go to random places, which may be on wires, labels and marks, but are clear of other cards.
function scattered(drawing, seed) {
  const roll = dice(seed);
  const cards = drawing.boxes.filter((box) => box.role === "card").map((box) => ({ ...box }));
  const places = [];
  for (let tries = 0; tries < 12; tries++) {
    const [card, near] = [cards[roll(cards.length)], cards[roll(cards.length)]];
    const at = { x: near.x - 500 + roll(1000), y: near.y - 300 + roll(600) };
    const isApart = (other) =>
      other === card ||
      Math.abs(other.x - at.x) > card.w + 20 ||
      at.y > other.y + other.h + 20 ||
      other.y > at.y + card.h + 20;
    if (cards.every(isApart)) places[card.place] = { ...Object.assign(card, at) };
  }
  return { places, cards };
}

const samples = [...Object.entries(shipped), ...Array.from({ length: SEEDS }, (_, n) => [`seed ${n}`, randomGraph(n)])];

test("nothing overlaps, and no wire runs through a box, a label or along a stranger", () => {
  assert.ok("fix.yaml" in shipped);
  const found = samples.flatMap(([name, graph]) => {
    const drawing = draw(graph);
    return [...faults(graph, drawing), ...blemishes(drawing)].map((fault) => `${name}: ${fault}`);
  });
  assert.deepEqual(found, []);
});

test("moved cards stay where they were put, the others where they were, and wires go round", () => {
  const found = samples.slice(-1.5 * SEEDS).flatMap(([name, graph], seed) => {
    const automatic = draw(graph);
    const { places, cards } = scattered(automatic, seed);
    const drawing = pinned(automatic, places);
    assert.deepEqual(
      drawing.boxes.filter((box) => box.role === "card"),
      cards,
    );
    return [...faults(graph, drawing)].map((fault) => `${name}: ${fault}`);
  });
  assert.deepEqual(found, []);
});

test("a card that a moved one would cover steps aside", () => {
  const graph = sketch("a>b b>c c>d d>b");
  const automatic = draw(graph);
  const { x, y } = cardOf(graph, automatic, "b");
  const drawing = pinned(automatic, [null, null, null, { x: x + 30, y }]);
  assert.deepEqual([...faults(graph, drawing)], []);
  assert.deepEqual(
    [..."abcd"].map((id) => cardOf(graph, drawing, id).x - x),
    [0, -264, 0, 30],
  );
});

test("a long bundle goes round a card that is put on it, as one", () => {
  const graph = sketch(Array.from({ length: 300 }, (_, n) => `n${n}>n${n + 1} n${n + 1}>n0`).join(" "));
  const automatic = draw(graph);
  const [last, { y }] = [automatic.wires.at(-1), cardOf(graph, automatic, "n5")];
  const places = Object.assign([], { 150: { x: last.points[1].x + (last.points[1].x < 0 ? -230 : -10), y } });
  const drawing = pinned(automatic, places);
  assert.deepEqual([...faults(graph, drawing)], []);
  assert.ok(drawing.wires.at(-1).points.length > last.points.length);
  assert.deepEqual(drawing.wires.at(-1).points.slice(1), drawing.wires.at(-3).points.slice(1).with(0, last.points[1]));
});

test("the checks see a card that lies on a wire", () => {
  const graph = sketch("a>b b>c");
  const drawing = draw(graph);
  cardOf(graph, drawing, "c").y = cardOf(graph, drawing, "a").y + 10;
  const found = ["a overlaps c", "a to b runs through c", "b to c has a loose end"];
  assert.deepEqual([...faults(graph, drawing)], found);
});

test("a graph is drawn the same each time, and is left as it was", () => {
  for (const [, graph] of samples.slice(-SEEDS)) {
    const copy = structuredClone(graph);
    assert.deepEqual(draw(graph), draw(copy));
    assert.deepEqual(graph, copy);
  }
});

test("the main path is straight, and passes by what only a failure reaches", () => {
  const graph = sketch("a!x x>y y>b a>b b>side b>c side>abort c>a c>d d>end");
  const drawing = draw(graph);
  const isOnIt = (box) => box.x + box.w / 2 === 0;
  const names = drawing.boxes.filter(isOnIt).map((box) => box.text ?? graph.nodes[box.place].id);
  assert.deepEqual(names, ["start", "a", "b", "c", "d", "end"]);
});

test("what can be drawn without a crossing is", () => {
  for (const text of [
    "a>b b>c c>d d>e d>b e>a c>b",
    "a>b b>c c>d c>a d>b",
    "a>b a>c a>d b>e d>f c>g b>g e>h f>h g>h",
    "a>b b>c c>d d>e a>c b>d",
  ]) {
    assert.equal(crossings(draw(sketch(text))), 0, text);
  }
});

test("the wires back to one card arrive as one, under one cap", () => {
  const back = draw(sketch("a>b b>c c>d b>a c>a d>a")).wires.filter((wire) => wire.back);
  assert.equal(back.length, 3);
  assert.equal(new Set(back.map((wire) => JSON.stringify([wire.points.slice(-2), wire.cap]))).size, 1);
});

test("each ending stands by its source", () => {
  const { boxes, wires } = draw(sketch("a>b a!abort b>c b>a b!abort c>d c>b c!abort d>e d>end d>a e>end e>b"));
  const endings = wires.filter((wire) => ["end", "abort"].includes(boxes[wire.to].role));
  assert.ok(endings.length > 4);
  assert.deepEqual(new Set(endings.map((wire) => wire.points.length)), new Set([2]));
});

test("a chain too long for recursion, no nodes at all, and a place out of all reason", () => {
  const chain = sketch(Array.from({ length: 15000 }, (_, n) => `n${n}>n${n + 1}`).join(" "));
  assert.equal(draw(chain).boxes.length, 15002);
  assert.deepEqual(draw({ start: "a", nodes: [], edges: [] }), { boxes: [], wires: [] });
  const drawing = draw(sketch("a>b"));
  assert.equal(
    pinned(drawing, [
      { x: 1e12, y: 0 },
      { x: NaN, y: 0 },
    ]),
    drawing,
  );
});

test("a condition is shown without its punctuation", () => {
  const label = "${steps.a.outputs.ok} == true and\n ${steps.b.outputs.n:-0} > ${inputs.most} or ${steps.a.visits} < 3";
  assert.equal(edgeText({ from: "a", kind: "route", label }), "ok == true and b.n > inputs.most or visits < 3");
});

test("a label is wrapped, and then shortened", () => {
  const lines = (label) => wording.label({ kind: "option", label }).lines;
  assert.deepEqual(lines("ready == 1 and blocking == false"), ["ready == 1", "and blocking == false"]);
  assert.deepEqual(lines("x".repeat(5000)), ["x".repeat(23), "x".repeat(23), `${"x".repeat(22)}…`]);
});
