// What edits write, to the byte. test_modules.py runs this file.

import assert from "node:assert/strict";
import { test } from "node:test";

import { connect, disconnect, retarget } from "../../../maestroctl/frontends/web/page/workflow/arrows.js";
import { Document, readSnippet, snippet } from "../../../maestroctl/frontends/web/page/workflow/document.js";
import { EditError } from "../../../maestroctl/frontends/web/page/workflow/edit.js";
import { alone } from "../../../maestroctl/frontends/web/page/workflow/family.js";
import {
  addNode,
  changeType,
  graphOf,
  place,
  removeNode,
  setStart,
  unplace,
} from "../../../maestroctl/frontends/web/page/workflow/nodes.js";
import { rename } from "../../../maestroctl/frontends/web/page/workflow/rename.js";
import { findNode } from "../../../maestroctl/frontends/web/page/workflow/scopes.js";

const TOP = ["nodes"];
const lines = (...rows) => rows.join("\n") + "\n";
const flow = (...nodes) => lines("nodes:", ...nodes.map((node) => `  - {${node}}`));
const edge = (doc, id) => graphOf(doc, TOP).edges.find((found) => found.id === id);

function writes(name, ...cases) {
  test(name, () => {
    for (const [before, edit, after] of cases) assert.equal(edit(new Document(before)).fileText, after);
  });
}

writes(
  "a scalar keeps its quotes, its spacing and its comment",
  ["a:   'x'  # why\n", (doc) => doc.set(["a"], "it's"), "a:   'it''s'  # why\n"],
  ['a: "x"\n', (doc) => doc.set(["a"], "y"), 'a: "y"\n'],
  ["a: x\nb: 'y'\n", (doc) => doc.set(["a"], "no"), "a: 'no'\nb: 'y'\n"],
  ["a: # why\n", (doc) => doc.set(["a"], 1), "a: 1 # why\n"],
  ["a: [x]\n", (doc) => doc.set(["a", 0], "${b}"), 'a: ["${b}"]\n'],
  ["a: 3.10\nb: 1\n", (doc) => doc.set([], { ...doc.data, b: 2 }), "a: 3.10\nb: 2\n"],
);

writes(
  "prose is a block scalar, and folded text keeps its breaks",
  ["a: x  # why\n", (doc) => doc.set(["a"], "one\ntwo"), "a: |-  # why\n  one\n  two\n"],
  ["a: |\n    one\n\nb: 1\n", (doc) => doc.set(["a"], "one\ntwo\n"), "a: |\n    one\n    two\n\nb: 1\n"],
  [
    lines("a: >", "  one two", "  three four", "  five six"),
    (doc) => doc.set(["a"], "one two three and four five six\n"),
    lines("a: >", "  one two", "  three and four", "  five six"),
  ],
  ["- |+\n  a\n\n- b\n\n- c\n", (doc) => doc.remove([1]), "- |+\n  a\n\n- c\n"],
);

writes(
  "what is added looks like its neighbours",
  ["a:\n- {b: 1}\n", (doc) => doc.insert(["a"], 1, { b: 2 }), "a:\n- {b: 1}\n- {b: 2}\n"],
  ["a:\n- b: 1\n", (doc) => doc.insert(["a"], 0, { b: 2 }), "a:\n- b: 2\n- b: 1\n"],
  ["a:\n    b: 1\n", (doc) => doc.set(["c", "d"], "e"), "a:\n    b: 1\nc:\n    d: e\n"],
  ["a: { b: 1 }\n", (doc) => doc.set(["a", "c"], 2), "a: { b: 1, c: 2 }\n"],
  ["a: [\n  b,\n  c,\n]\n", (doc) => doc.insert(["a"], 2, "d"), "a: [\n  b,\n  c,\n  d,\n]\n"],
  ['{\n  "a": 1\n}\n', (doc) => doc.set(["b"], ["c"]), '{\n  "a": 1,\n  "b": ["c"]\n}\n'],
  ["- id: a\n  next: b\n", (doc) => doc.set([0, "label"], "A"), "- id: a\n  label: A\n  next: b\n"],
  ["- a\n- b\n\n- c\n\n- d\n", (doc) => doc.insert([], 1, "x"), "- a\n- x\n- b\n\n- c\n\n- d\n"],
  ["# Empty.\n", (doc) => doc.set(["a"], 1), "# Empty.\na: 1\n"],
);

writes(
  "the mark, the line ends and a missing last one stay",
  ["\ufeffa: 1\r\nb: 2", (doc) => doc.set(["c"], "x\ny"), "\ufeffa: 1\r\nb: 2\r\nc: |-\r\n  x\r\n  y"],
  ["a: 1\r\nb: 2\nc: 3\r\n", (doc) => doc.remove(["a"]), "b: 2\nc: 3\r\n"],
  ["a: |\n  x", (doc) => doc.set(["b"], 1), "a: |-\n  x\nb: 1\n"],
);

const COMMENTED = lines(
  "l:",
  "  # a",
  "  - a  # a!",
  "    # a.",
  "",
  "  # Apart.",
  "",
  "  # b",
  "  - b",
  "  # c",
  "  - c",
);
writes(
  "an item takes its own comments along, and no others",
  [COMMENTED, (doc) => doc.remove(["l", 0]), lines("l:", "  # Apart.", "", "  # b", "  - b", "  # c", "  - c")],
  [COMMENTED, (doc) => doc.remove(["l", 1]), COMMENTED.replace("  # b\n  - b\n", "")],
  [
    COMMENTED,
    (doc) => doc.move(["l"], 0, 2),
    lines("l:", "  # b", "  - b", "", "  # Apart.", "", "  # c", "  - c", "  # a", "  - a  # a!", "    # a."),
  ],
  ["# Head.\na: 1\nb: 2\n", (doc) => doc.remove(["a"]), "# Head.\nb: 2\n"],
  ["a: 1\n# --- Rest\nb: 2\nc: 3\n", (doc) => doc.remove(["b"]), "a: 1\n# --- Rest\nc: 3\n"],
  ["- x # 1\n- x # 2\n", (doc) => doc.remove([0]), "- x # 2\n"],
  ["a: # why\n  # b\n  - b\n", (doc) => doc.remove(["a", 0]), "a: [] # why\n"],
  ["a: [\n  b, # b\n  c # c\n]\n", (doc) => doc.remove(["a", 1]), "a: [\n  b # b\n]\n"],
  ["a: [b, c, # both\n  d]\n", (doc) => doc.remove(["a", 1]), "a: [b, # both\n  d]\n"],
  ["a: 1 # why\nb: 2\n", (doc) => doc.set([], { c: 1, b: 2 }), "c: 1 # why\nb: 2\n"],
  ["a:\n  # why\n  b: c d.\n", (doc) => doc.set(["a"], [doc.data.a]), "a:\n  - # why\n    b: c d.\n"],
  ["a:\n  - b  # why\n", (doc) => doc.set(["a"], { b: null }), "a:  # why\n  b: null\n"],
  [
    lines("a:", "  - b:", "      # c", "      - c: >", "          d", "      - 'e'  # e"),
    (doc) => doc.set([], { f: 1, g: doc.data.a[0].b }),
    lines("f: 1", "g:", "  # c", "  - c: >", "      d", "  - 'e'  # e"),
  ],
);

const ALIASED = "a: &x [1]\nb: *x\nc: *x\n";
const MERGED = "a: &x {k: 1}\nb:\n  <<: *x\n  j: 2\n";
writes(
  "an edit changes one place, whatever shares its value",
  [ALIASED, (doc) => doc.set(["b", 0], 2), "a: &x [1]\nb: [2]\nc: *x\n"],
  [ALIASED, (doc) => doc.set(["a", 0], 2), "a: [2]\nb: &x [1]\nc: *x\n"],
  [ALIASED, (doc) => doc.remove(["a"]), "b: &x [1]\nc: *x\n"],
  ["- &x a\n- *x\n", (doc) => doc.set([], ["b", "b"]), "- &x b\n- *x\n"],
  ["- &x a\n- b\n- *x\n", (doc) => doc.move([], 0, 2), "- b\n- &x a\n- a\n"],
  [MERGED, (doc) => doc.set(["b", "k"], 3), "a: &x {k: 1}\nb:\n  <<: *x\n  k: 3\n  j: 2\n"],
  [MERGED, (doc) => doc.set(["a", "k"], 3), "a: &x {k: 3}\nb:\n  <<: *x\n  k: 1\n  j: 2\n"],
  [MERGED, (doc) => doc.remove(["b", "k"]), "a: &x {k: 1}\nb:\n  j: 2\n"],
  [MERGED, (doc) => doc.remove(["a"]), "b:\n  k: 1\n  j: 2\n"],
);

test("a value knows where else it is used", () => {
  assert.deepEqual(new Document(ALIASED).sharedWith(["b", 0]), [
    ["a", 0],
    ["c", 0],
  ]);
  assert.deepEqual(new Document(MERGED).sharedWith(["a", "k"]), [["b", "k"]]);
  assert.deepEqual(new Document(MERGED).sharedWith(["b", "j"]), []);
});

test("keys that JavaScript treats specially are plain keys", () => {
  const doc = new Document("2: b\n1: a\n__proto__: {x: 1}\n").set(["__proto__", "x"], 2).set(["constructor", "y"], 3);
  assert.equal(doc.text, "2: b\n1: a\n__proto__: {x: 2}\nconstructor: {y: 3}\n");
  assert.deepEqual([doc.get(["x"]), doc.get(["toString"]), {}.x], [undefined, undefined, undefined]);
});

test("what cannot be done is refused", () => {
  const doc = new Document("a: [1]\nb: &x {k: 1}\nc: {<<: *x}\n");
  const edits = [
    () => doc.set(["a", "k"], 1),
    () => doc.set(["a", 5], 1),
    () => doc.set(["a", 0, "k"], 1),
    () => doc.insert(["b"], 0, 1),
    () => doc.move(["a"], 0, 1),
    () => doc.set(["a"], NaN),
    () => doc.set(["c", "<<"], 1),
    () => doc.set(["a"], "\ud800"),
    () => new Document("a: [").set(["a"], 1),
  ];
  for (const edit of edits) assert.throws(edit, EditError);
  assert.equal(doc.remove(["z"]).set(["a"], [1]), doc);
});

test("paths and lines lead to each other", () => {
  const doc = new Document(
    lines("x: &x {k: 1}", "nodes:", "  - id: a", "    <<: *x", "    t: |", "      b", "  - {id: b, n: c}"),
  );
  const paths = [
    ["nodes", 0, "t"],
    ["nodes", 0, "k"],
    ["nodes", 1, "none"],
  ];
  assert.deepEqual(
    paths.map((path) => doc.lineOf(path)),
    [5, 4, 7],
  );
  assert.deepEqual(doc.pathAt(6, 1), ["nodes", 0, "t"]);
  assert.deepEqual(doc.pathAt(4, 9), ["nodes", 0]);
  assert.deepEqual(doc.pathAt(7, 1), ["nodes", 1]);
  assert.deepEqual(doc.pathAt(7, 14), ["nodes", 1, "n"]);
  assert.deepEqual([doc.pathAt(99, 1), new Document("[").pathAt(1, 1)], [[], []]);
});

test("a snippet reads back", () => {
  for (const value of [null, 1, "1", "", "a\nb\n", " a\nb", "a\n\n", [], [1, { a: "b\n" }], { a: { b: [] } }]) {
    assert.deepEqual(readSnippet(snippet(value)), value);
  }
  assert.throws(() => readSnippet("a: 1\na: 2"), { line: 2 });
});

const LINE = flow("id: a, next: b", "id: b, next: c", "id: c");
const ROUTED = flow("id: a, routes: [{when: x, to: b}, {to: c}]", "id: b", "id: c");
const GATED = flow("id: a, type: gate, options: [{id: b, to: b}]", "id: b");
writes(
  "a node is spliced in, and its gap is bridged",
  [
    flow("id: a, next: b", "id: b"),
    (doc) => addNode(doc, TOP, "agent", { after: "a" }).doc,
    flow("id: a, next: agent", "id: agent, instruction: Say what to do., next: b", "id: b"),
  ],
  [LINE, (doc) => removeNode(doc, TOP, "b"), flow("id: a, next: c", "id: c")],
  [LINE, (doc) => removeNode(doc, TOP, "c"), flow("id: a, next: b", "id: b")],
  [flow("id: a, next: c", "id: b", "id: c"), (doc) => removeNode(doc, TOP, "a"), "start: c\n" + flow("id: b", "id: c")],
  [flow("id: a, on_fail: b", "id: b"), (doc) => removeNode(doc, TOP, "b"), flow("id: a")],
  [
    flow("id: z, next: a") + ROUTED.slice(7),
    (doc) => removeNode(doc, TOP, "a"),
    flow('id: z, routes: [{when: "", to: b}, {to: c}]', "id: b", "id: c"),
  ],
);

writes(
  "arrows come, turn and go",
  [flow("id: a", "id: b"), (doc) => connect(doc, TOP, "a", "b").doc, flow("id: a, next: b", "id: b")],
  [
    "nodes:\n  - id: a\n    next: b  # why\n",
    (doc) => connect(doc, TOP, "a", "a").doc,
    lines("nodes:", "  - id: a", "    routes:  # why", '      - {when: "", to: a}', "      - {to: b}"),
  ],
  [ROUTED, (doc) => connect(doc, TOP, "a", "a").doc, ROUTED.replace("{to: c}", '{when: "", to: a}, {to: c}')],
  [GATED, (doc) => connect(doc, TOP, "a", "b").doc, GATED.replace("}]", "}, {id: b-2, to: b}]")],
  [LINE, (doc) => retarget(doc, edge(doc, "a:next"), "c").doc, LINE.replace("next: b", "next: c")],
  [LINE, (doc) => disconnect(doc, edge(doc, "a:next")), LINE.replace(", next: b", "")],
  [ROUTED, (doc) => disconnect(doc, edge(doc, "a:routes:0")), flow("id: a, next: c", "id: b", "id: c")],
  [ROUTED, (doc) => disconnect(doc, edge(doc, "a:routes:1")), ROUTED.replace("to: c", "to: end")],
  [GATED, (doc) => disconnect(doc, edge(doc, "a:options:0")), GATED.replace("to: b", "to: end")],
);

const HEIRS = lines("nodes:", "  - &a {id: a}", "  - {<<: *a, id: b}");
writes(
  "starts, places and types",
  [LINE, (doc) => setStart(doc, TOP, "b"), "start: b\n" + LINE],
  [LINE, (doc) => setStart(doc, TOP, "a"), LINE],
  [
    flow("id: p, steps: [{id: a}, {id: b}]"),
    (doc) => setStart(doc, ["nodes", 0, "steps"], "b"),
    flow("id: p, steps: [{id: b}, {id: a}]"),
  ],
  [flow("id: a"), (doc) => place(doc, TOP, "a", { x: 1.4, y: -0.2 }), flow("id: a, ui: {x: 1, y: 0}")],
  [
    HEIRS,
    (doc) => place(doc, TOP, "a", { x: 1, y: 2 }),
    lines("nodes:", "  - &a {id: a, ui: {x: 1, y: 2}}", "  - {<<: *a, id: b, ui: null}"),
  ],
  [HEIRS, (doc) => unplace(place(doc, TOP, "a", { x: 1, y: 2 }), TOP), HEIRS],
  [flow("id: a, ui: {x: 1, y: 2, z: 3}"), (doc) => unplace(doc, TOP), flow("id: a, ui: {z: 3}")],
  [GATED, (doc) => changeType(doc, TOP, "a", "agent"), flow("id: a, instruction: Say what to do., next: b", "id: b")],
);

const renameNode = (doc, scope, id, to) => rename(alone(doc), [...findNode(doc, scope, id).path, "id"], to).doc;

// Here @ is the renamed step, and `a` is something else.
const SCOPED = lines(
  'x-home: &home "${steps.@.status}"',
  "description: ${steps.a.status}",
  "start: @",
  "nodes:",
  "  - id: @",
  "    instruction: a, steps.a, $${steps.a.status}, ${steps.a-b.status}, ${config.${steps.@.visits}:-${steps.@.status}}",
  "    label: *home",
  "    outputs: {a: {description: '${steps.a.status}'}}",
  "    routes: [{when: '${steps.@.outputs.a} == a', to: @}, {to: p}]",
  "  - id: p",
  "    on_fail: @",
  "    branches:",
  "      - {id: a, start: a, steps: [{id: a, say: '${steps.a.status}', next: a}]}",
  "      - {id: b, steps: [{id: c, inputs: {to: '${steps.@.status}'}}]}",
  "policies: [{step: 'p[a]/a', requires: [@, @.a]}]",
  "outputs: {a: *home}",
);
const named = (id) => SCOPED.replaceAll("@", id);
writes(
  "a new name goes wherever the step is meant, and nowhere else",
  [named("a"), (doc) => renameNode(doc, TOP, "a", "z"), named("z")],
  [
    named("a"),
    (doc) => renameNode(doc, ["nodes", 1, "branches", 0, "steps"], "a", "z"),
    named("a")
      .replace(
        "a, steps: [{id: a, say: '${steps.a.status}', next: a",
        "z, steps: [{id: z, say: '${steps.z.status}', next: z",
      )
      .replace("]/a", "]/z"),
  ],
  [flow("id: 007, next: 007"), (doc) => renameNode(doc, TOP, "007", "1"), flow('id: "1", next: "1"')],
);

test("a name is refused if it is none, is taken, or would change what a reference means", () => {
  const doc = new Document(named("a"));
  for (const id of ["", "A b", "end", "p", "c"]) assert.throws(() => renameNode(doc, TOP, "a", id), EditError);
  assert.throws(() => renameNode(doc, ["nodes", 1, "branches", 1, "steps"], "c", "a"), /line 14/);
});
