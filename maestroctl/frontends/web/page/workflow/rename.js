// Giving a step, a branch, an option, an input or an output another name, in all of its own file.

import { same } from "../yaml/values.js";
import { changed } from "./changes.js";
import { EditError } from "./edit.js";
import { nodeNamed, ofOptions, ownOutputs } from "./family.js";
import { carriedBy, mentionsIn } from "./mentions.js";
import { phrasesOfNode, phrasesOfTop, withStepRenamed } from "./phrases.js";
import {
  FINALLY,
  RESERVED,
  TOP,
  edgesOf,
  itemsAt,
  nodesIn,
  scopesAround,
  scopesInside,
  startPath,
  stepPath,
} from "./scopes.js";

const ID = [
  /^[a-z0-9][a-z0-9_-]{0,127}$/,
  "An id is up to 128 lower-case letters, digits, - and _, and starts with a letter or a digit.",
];
const WORD = [/^[A-Za-z0-9][\w.-]{0,127}$/, "An option's id is up to 128 letters, digits, ., - and _."];
const NAME = [/^[^\s."'{}[\]()$:=]{1,128}$/, "A name is one word, without dots, quotes, brackets, $, : or =."];
const SPELLINGS = { step: ID, branch: ID, option: WORD, input: NAME, output: NAME, field: NAME };
const KINDS = { id: "step", "branches.#.id": "branch", "options.#.id": "option", "options.#.input": "field" };

// `{kind, node, isKey}`, if a name is declared at this path: as the key of that entry, or else as its value.
export function declaredAt(doc, path) {
  if (path.length === 2 && ["inputs", "outputs"].includes(path[0])) return { kind: path[0].slice(0, -1), isKey: true };
  const scope = scopesAround(path).find((own) => own.length < path.length && same(own, path.slice(0, own.length)));
  if (!scope) return null;
  const own = path.slice(0, scope.length + 1);
  const keys = path.slice(own.length).map((key) => (Number.isInteger(key) ? "#" : key));
  const isOutput = keys.length === 2 && keys[0] === "outputs";
  const kind = isOutput ? "field" : Object.hasOwn(KINDS, keys.join(".")) && KINDS[keys.join(".")];
  const node = kind && nodesIn(doc, scope).find((one) => same(one.path, own));
  return node ? { kind, node, isKey: isOutput && keys[1] !== "#" } : null;
}

// Gives `{doc, renaming}`. `mentions.js` says what that is.
export function rename(file, path, to) {
  const { doc } = file;
  const { kind, node, isKey } = declaredAt(doc, path);
  const from = isKey ? String(path.at(-1)) : doc.textAt(path);
  if (to === from) return { doc };
  const [spelling, rule] = SPELLINGS[kind];
  if (!spelling.test(to)) throw new EditError(rule);
  if (reservedFor(kind, node).includes(to)) throw new EditError(`\`${to}\` has a meaning of its own here.`);
  if (namesBeside(file, kind, node).includes(to)) throw new EditError(`There is \`${to}\` here already.`);
  const own = isKey ? { path, key: to } : { path, value: to };
  if (!from) return { doc: changed(doc, [own]) };
  const at = node ? stepPath(doc, node.path).slice(0, kind === "step" ? -1 : undefined) : [];
  const renaming = { kind, at, from, to };
  const here = { ...renaming, file: file.path };
  const changes = [own, ...besideIt(doc, node, renaming), ...mentionsIn(file, here)];
  if (kind === "option" || kind === "field") renaming.carried = carriedBy(file, here);
  return { doc: changed(doc, changes), renaming };
}

function reservedFor(kind, node) {
  if (kind !== "field") return { step: RESERVED, input: ["slug"] }[kind] ?? [];
  return { gate: ["choice", "by"], script: ["exit_code"] }[node.type] ?? [];
}

// Options may share an `input`.
function namesBeside(file, kind, node) {
  const { doc } = file;
  if (kind === "step") return nodesIn(doc, node.path.slice(0, -1)).map(({ id }) => id);
  if (kind === "branch") return scopesInside(doc, node).map(({ branch }) => branch);
  if (kind === "option") return ofOptions(doc, node, "id");
  if (kind === "field") return node.type === "gate" ? [] : ownOutputs(file, node);
  return Object.keys(doc.get([`${kind}s`]));
}

// The mentions that only the name's own file can have.
function besideIt(doc, node, { kind, from, to }) {
  const named = (paths) =>
    paths.filter((path) => path && doc.textAt(path) === from).map((path) => ({ path, value: to }));
  if (kind === "option") return named([[...node.path, "auto", "option"]]);
  if (kind === "field") return named(itemsAt(doc, [...node.path, "options"]).map(({ path }) => [...path, "input"]));
  if (kind !== "step") return [];
  const scope = node.path.slice(0, -1);
  checkNothingHidden(doc, scope, from, to);
  const targets = nodesIn(doc, scope).flatMap((other) => edgesOf(doc, other).map((edge) => edge.path));
  const baselines = nodesSeeing(doc, scope, from).flatMap((other) => baselinePaths(doc, other));
  const phrases = phrasesSeeing(doc, scope, from).map(([path, text]) => ({
    path,
    value: withStepRenamed(text, from, to),
  }));
  return [
    ...named([startPath(scope), ...targets, ...baselines]),
    ...phrases.filter(({ path, value }) => value !== doc.textAt(path)),
  ];
}

// A reference means the nearest step of its name, so a new name could give one another meaning.
function checkNothingHidden(doc, scope, id, newId) {
  const naming = (name) =>
    phrasesSeeing(doc, scope, name).filter(([, text]) => withStepRenamed(text, name, "") !== text);
  const holder = (path) => scopesAround(path).find((own) => nodeNamed(doc, [own], newId));
  const hidden = naming(id).find(([path]) => holder(path)?.length > scope.length);
  const [path] = hidden ?? naming(newId).find(([own]) => holder(own)) ?? [];
  if (path) {
    const line = doc.lineOf(path);
    throw new EditError(
      `Another step is called \`${newId}\`, and the reference on line ${line} would mean the wrong one.`,
    );
  }
}

// The templates and conditions in which `${steps.ID}` is looked up in `scope`.
function phrasesSeeing(doc, scope, id) {
  return [...(same(scope, TOP) ? phrasesOfTop(doc) : []), ...nodesSeeing(doc, scope, id).flatMap(phrasesOfNode)];
}

// The nodes of `scope`, and of each scope inside it that has no step `id` of its own.
function nodesSeeing(doc, scope, id) {
  const hides = (inner) => nodeNamed(doc, [inner.scope], id);
  const own = nodesIn(doc, scope).flatMap((node) => [
    node,
    ...scopesInside(doc, node).flatMap((inner) => (hides(inner) ? [] : nodesSeeing(doc, inner.scope, id))),
  ]);
  return same(scope, TOP) ? [...own, ...nodesSeeing(doc, FINALLY, id)] : own;
}

// Where a node or one of its checks may name a baseline.
function baselinePaths(doc, { path }) {
  const checks = itemsAt(doc, [...path, "check"]).map((check) => check.path);
  return [path, [...path, "check"], ...checks].map((own) => [...own, "tests", "baseline"]);
}
