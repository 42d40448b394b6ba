// Adding, linking and deleting keep a workflow whole. test_modules.py runs this file.

import assert from "node:assert/strict";
import { mock, test } from "node:test";

import { connect, disconnect, retarget } from "../../../maestroctl/frontends/web/page/workflow/arrows.js";
import { Document } from "../../../maestroctl/frontends/web/page/workflow/document.js";
import { EditError } from "../../../maestroctl/frontends/web/page/workflow/edit.js";
import { addNode, graphOf, removeNode } from "../../../maestroctl/frontends/web/page/workflow/nodes.js";
import { FINALLY, TOP } from "../../../maestroctl/frontends/web/page/workflow/scopes.js";
import { Ways } from "../../../maestroctl/frontends/web/page/workflow/ways.js";

const SEEDS = Number(process.env.MAESTRO_SEEDS ?? 20);

// "a>b b>a,end g?a,end" is a chain, routes of which the last is the default, and a gate.
function drawn(spelling, scope = TOP) {
  const node = (word) => {
    const [, id, sign, rest] = /^(\w+)([>?]?)(.*)$/.exec(word);
    const targets = rest.split(",");
    if (sign === "?") return { id, type: "gate", options: targets.map((to) => ({ id: to, to })) };
    if (targets.length === 1) return { id, next: rest || undefined };
    return { id, routes: targets.map((to, place) => (place < targets.length - 1 ? { when: "x", to } : { to })) };
  };
  return new Document("").set(scope, spelling.split(" ").map(node));
}

function spelled(doc, scope = TOP) {
  const { nodes, edges } = graphOf(doc, scope);
  const targets = (id) => edges.filter(({ from }) => from === id).map(({ to }) => to);
  return nodes.map(({ id, type }) => id + (type === "gate" ? "?" : ">") + targets(id)).join(" ");
}

function gives(name, cases, scope = TOP) {
  test(name, () => {
    for (const [before, edit, after] of cases) {
      const result = edit(drawn(before, scope), scope);
      assert.equal(spelled(result.doc ?? result, scope), after, before);
    }
  });
}

const edge = (doc, scope, id) => graphOf(doc, scope).edges.find((found) => found.id === id);
const link = (from, to) => (doc, scope) => connect(doc, scope, from, to);
const add = (after) => (doc, scope) => addNode(doc, scope, "wait", { after });
const remove = (id) => (doc, scope) => removeNode(doc, scope, id);

gives("an arrow replaces the way to the end only if it leads there itself", [
  ["a>b b", link("b", "a"), "a>b b>a,end"],
  ["a>b b>end", link("b", "b"), "a>b b>b,end"],
  ["a>b b", link("b", "abort"), "a>b b>abort,end"],
  ["a>end,b b", link("b", "a"), "a>end,b b>a,end"],
  ["a>b b fix>a", link("b", "fix"), "a>b b>fix,end fix>a"],
  ["a>b b", (doc) => retarget(doc, edge(doc, TOP, "b:next"), "a"), "a>b b>a,end"],
  ["a>fix,end fix", link("fix", "a"), "a>fix,end fix>a"],
  ["a>tell,end tell", link("tell", "abort"), "a>tell,end tell>abort"],
  ["a g?a,end", link("a", "g"), "a>g g?a,end"],
  ["a>b b", (doc) => disconnect((doc = link("b", "a")(doc, TOP).doc), edge(doc, TOP, "b:routes:1")), "a>b b>a"],
]);

gives("a new step goes on the way forward, or on the arrow that is given", [
  ["a>g g?a,abort,end", add("g"), "a>g g?a,abort,wait wait>end"],
  ["a>end,g g?fix,b fix>a b", add("g"), "a>end,g g?fix,wait wait>b fix>a b>end"],
  ["a>g g?b,end b>a,end", add("g"), "a>g g?wait,end wait>b b>a,end"],
  ["a>b b>end,a", add("b"), "a>b b>wait,a wait>end"],
  ["a>b b>a,end", add(), "a>b b>a,wait wait>end"],
  ["a>g g?a,end", (doc) => addNode(doc, TOP, "wait", { on: edge(doc, TOP, "g:options:0") }), "a>g g?wait,end wait>a"],
]);

gives("a deleted step is bridged forward", [
  ["a>b b>a,c c", remove("b"), "a>c c>end"],
  ["a>b b>c,a c", remove("b"), "a>c c>end"],
  ["a>g g?a,abort,end", remove("g"), "a>end"],
  ["a>b b>fix,c fix>b c", remove("b"), "a>fix,c fix>c c>end"],
]);

gives(
  "clean-ups stay a list",
  [
    ["a b", add("a"), "a>wait wait>b b>end"],
    ["a>end b", add("a"), "a>wait wait>end b>end"],
    ["a b c", remove("b"), "a>c c>end"],
    ["a b>end c", remove("b"), "a>end c>end"],
    ["a b c", link("a", "c"), "a>c,b b>c c>end"],
    ["a b", (doc, scope) => addNode(doc, scope, "gate", { after: "a" }), "a>gate gate?b,end b>end"],
  ],
  FINALLY,
);

test("no arrow leads back among the clean-ups, into them or out of them", () => {
  const doc = drawn("a b", FINALLY).set(TOP, [{ id: "work" }]);
  for (const to of ["a", "b", "abort", "work"]) assert.throws(() => connect(doc, FINALLY, "b", to), EditError);
  assert.throws(() => connect(doc, TOP, "work", "a"), EditError);
});

test("whatever is added, linked and deleted, every step can be reached and can end", () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    let state = seed * 7919;
    const pick = (items) => items[(state = (state * 48271) % 2147483647) % items.length];
    let doc = drawn("work");
    for (let turn = 0; turn < 30; turn++) {
      const before = graphOf(doc, TOP);
      const ids = before.nodes.map(({ id }) => id);
      const where = pick([{}, { after: pick(ids) }, { on: pick(before.edges) }]);
      const adding = () => addNode(doc, TOP, pick(["agent", "gate"]), where).doc;
      const linking = () => connect(doc, TOP, pick(ids), pick([...ids, "end", "abort"])).doc;
      const story = `seed ${seed}, after ${spelled(doc)}`;
      doc = pick([adding, adding, linking, linking, ids.length > 1 ? () => removeNode(doc, TOP, pick(ids)) : adding])();
      const { start, nodes, edges } = graphOf(doc, TOP);
      const reached = (first) => {
        const found = new Set([first]);
        for (const at of found) for (const { from, to } of edges) if (from === at) found.add(to);
        return found;
      };
      assert.deepEqual(
        [...reached(start)].filter((id) => id !== "abort").sort(),
        [...nodes.map(({ id }) => id), "end"].sort(),
        `${story}: ${spelled(doc)}`,
      );
      for (const { id } of nodes) assert.ok(reached(id).has("end") || reached(id).has("abort"), story);
    }
  }
});

test("the main line is found with one look at each step's ways", () => {
  const ids = Array.from({ length: 200 }, (_, i) => `s${i}`);
  const ways = new Ways(drawn(ids.map((id, i) => `${id}>${ids[i + 1] ?? "end"},s0`).join(" ")), TOP);
  const looks = mock.method(ways, "from");
  assert.deepEqual(ways.line(), [...ids, "end"]);
  assert.equal(looks.mock.callCount(), ids.length + 1);
});
