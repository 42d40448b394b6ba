// What `${...}` may hold at a place in a workflow.

import { isMap, member, pairsOf, valueAt } from "../yaml/values.js";
import { calledBy, lastSteps, ofOptions, reading } from "./family.js";
import { referencesIn } from "./phrases.js";
import { nodesIn, scopesAround, scopesInside } from "./scopes.js";

const WORKTREE = ["path", "branch", "commit", "base", "repo"].map((key) => [
  `worktree.${key}`,
  `The worktree's ${key}`,
]);
const PROGRESS = [
  ["status", "pending, running, done, failed, skipped or cancelled"],
  ["visits", "How often it was entered"],
  ["history", "list: the outputs of each visit that succeeded"],
];
const ENDING = [
  ["run.status", "done, failed or cancelled"],
  ["run.reason", "Why it failed or was cancelled"],
];
const INTERVIEW_OUTPUTS = {
  context_path: "string",
  confirmed_count: "number",
  assumption_count: "number",
  deferred_count: "number",
  raised_count: "number",
  all_accepted: "boolean",
  direction_accepted: "boolean",
  summary: "string",
};
const TEST_OUTPUTS = {
  tests_known: "boolean",
  tests_summary: "string",
  tests_passed: "number",
  tests_failed: "number",
  tests_errors: "number",
  tests_skipped: "number",
  failed_tests: "list",
  skipped_tests: "list",
  lost_tests: "list",
  named_test_files: "list",
  changed_test_files: "list",
  rewritten_test_files: "list",
  changed_test_settings: "list",
};

// [{text, detail}], the nearest first. `file` is as in `family.js`. The project's `config` keys are dotted, such as
// "repos.api.test", and `memory` has its domains.
export function referencesAt(file, path, { config = [], memory = [] } = {}) {
  const { doc } = file;
  const scopes = scopesAround(path);
  const ids = new Set();
  const seen = path[0] === "inputs" ? [] : scopes.flatMap((scope) => nodesIn(doc, scope));
  const steps = seen.filter(({ id }) => !ids.has(id) && ids.add(id));
  const around = seen.filter((node) => node.path.every((key, i) => key === path[i]));
  const inside = (node, key) => path[node.path.length] === key;
  const isolated = around.some((node) => node.data.isolate && !inside(node, "isolate"));
  const iterated = around.find((node) => node.data.for_each && (inside(node, "steps") || inside(node, "isolate")));
  return [
    ...(iterated ? [["item", "The item of the for_each"], ...under("item", keysOfItem(doc, iterated))] : []),
    ...inputsAt(doc, path),
    ...steps.flatMap((node) => {
      const unfinished = around.includes(node) && (inside(node, "steps") || inside(node, "branches"));
      return under(`steps.${node.id}`, [...(unfinished ? [] : resultsOf(file, node)), ...PROGRESS]);
    }),
    ...(isolated ? WORKTREE : []),
    ...(path[0] === "finally" ? ENDING : []),
    ["run.dir", "The run's folder"],
    ["run.mode", "human, design or auto"],
    ["run.cost_usd", "number: what the run has cost so far"],
    ...memory.map((domain) => [`memory.knowledge.${domain}`, "The lessons of that domain"]),
    ...config.map((key) => [`config.${key}`, "From maestro.config.yaml"]),
  ].map(([text, detail]) => ({ text, detail }));
}

// An input's default may only use earlier inputs.
function inputsAt(doc, path) {
  const inputs = pairsOf(doc.get(["inputs"]));
  const own = path[0] === "inputs" ? inputs.findIndex(([name]) => name === path[1]) : -1;
  const usable = (own < 0 ? inputs : inputs.slice(0, own)).filter(([name]) => name !== "slug");
  return [
    ...usable.map(([name, input]) => [`inputs.${name}`, detailOf(input, "string")]),
    ["inputs.slug", "The run's slug"],
  ];
}

// The inputs that a subworkflow node may set, as [{text, detail, needed, values}].
export function inputsFor(file, node) {
  return pairsOf(calledBy(file, node)?.doc.get(["inputs"])).map(([text, input]) => {
    const needed = member(input, "required") === true && member(input, "default") === undefined;
    const values = [member(input, "enum") ?? []].flat().map(String);
    return { text, detail: `${needed ? "required " : ""}${detailOf(input, "string")}`, needed, values };
  });
}

function under(prefix, rows) {
  return rows.map(([key, detail]) => [`${prefix}.${key}`, detail]);
}

function resultsOf(file, node) {
  const worktree = node.data.isolate ? WORKTREE : [];
  const own = under("outputs", outputsOf(file, node));
  if (own.length > 0) own.push(["outputs", "object: all its outputs"]);
  if (node.type !== "parallel") return [...own, ...worktree];
  const ofBranch = (branch) => [
    ...under("outputs", [...new Map(lastSteps(file.doc, node, branch).flatMap((step) => outputsOf(file, step)))]),
    ["status", "How the branch ended"],
    ...worktree,
  ];
  const branches = scopesInside(file.doc, node).flatMap(({ branch }) => branch ?? []);
  const ofEach = [
    ...ofBranch(),
    ["id", "The branch's id"],
    ["reason", "Why the branch did not succeed"],
    ...(node.data.steps ? [["item", "The branch's item"]] : []),
  ];
  return [
    ...own,
    ...branches.flatMap((branch) => under(`branches.${branch}`, ofBranch(branch))),
    ...under("outputs.results.*", ofEach).map(([key, detail]) => [key, `For each branch: ${detail}`]),
  ];
}

function outputsOf(file, node) {
  const { type, data } = node;
  if (type === "parallel") return [["results", "list: the id, item, status, outputs and reason of each branch"]];
  if (type === "interview") return Object.entries(INTERVIEW_OUTPUTS);
  if (type === "subworkflow") {
    return pairsOf(calledBy(file, node)?.doc.get(["outputs"])).map(([name]) => [name, `From ${data.workflow}`]);
  }
  if (type === "gate") {
    return [
      ["choice", ofOptions(file.doc, node, "id").join(", ")],
      ["by", "person or autopilot"],
      ...[...new Set(ofOptions(file.doc, node, "input"))].map((name) => [name, "What the person typed"]),
    ];
  }
  const readsTests = [data, data.check].flat().some((command) => member(command, "tests"));
  return [
    ...declaredBy(data),
    ...(type === "script" ? [["exit_code", "number"]] : []),
    ...(type === "wait" && data.runs ? Object.entries({ statuses: "object", all_done: "boolean" }) : []),
    ...(readsTests ? Object.entries(TEST_OUTPUTS) : []),
  ];
}

function declaredBy({ outputs }) {
  if (Array.isArray(outputs)) return outputs.flatMap((name) => (typeof name === "string" ? [[name, "An output"]] : []));
  return pairsOf(outputs).flatMap(([name, output]) => [
    [name, detailOf(output, "An output")],
    ...under(name, keysIn(member(output, "schema"))),
  ]);
}

// The keys that a schema which is written in place gives a value.
function keysIn(schema) {
  const own = pairsOf(member(schema, "properties")).flatMap(([key, inner]) => [
    [key, detailOf(inner, "A key")],
    ...under(key, keysIn(inner)),
  ]);
  return member(schema, "items") ? under("*", keysIn(schema.items)) : own;
}

// From a list that is written out, or from the schema of the output that gives it.
function keysOfItem(doc, { path, data: { for_each: list } }) {
  if (Array.isArray(list)) {
    return [...new Set(list.filter(isMap).flatMap(Object.keys))].map((key) => [key, "A key of the item"]);
  }
  const keys =
    referencesIn(String(list))
      .at(-1)
      ?.keys.map(({ text }) => text) ?? [];
  const { givers, output } = reading(doc, path, keys);
  const schema = keys.length === output + 1 && valueAt(givers[0]?.data, ["outputs", keys[output], "schema", "items"]);
  return keysIn(schema);
}

function detailOf(declared, otherwise) {
  const parts = isMap(declared) ? [member(declared, "type"), member(declared, "description")] : [declared];
  return (
    parts
      .filter((part) => typeof part === "string")
      .join(": ")
      .trim() || otherwise
  );
}
