// Where a workflow mentions a name that is renamed, in itself or in a workflow that it calls.
//
// A renaming is `{file, kind, at, from, to}`, and says all that other files need to know, so that they can follow later.
//   input, output   of the workflow
//   step            `at` is the path of the branch that it lies in: [], ["each"] or ["par[branch]"]
//   branch, field   of the step `at`. A field is one of a step's outputs. `carried` has each output of the workflow that
//                   hands on all of those, with the depth in it at which they lie.
//   option          of the gate `at`. `carried` has each output of the workflow that hands on the gate's choice, with
//                   the values that this may have from elsewhere.

import { member, pairsOf } from "../yaml/values.js";
import { EditError } from "./edit.js";
import { along, calledBy, ofOptions, ownOutputs, partOf, reading } from "./family.js";
import { phrasesOfNode, phrasesOfTop, referencesIn, spliced, withComparisons } from "./phrases.js";
import { allScopes, itemsAt, nodesIn, scopesInside, stepPath } from "./scopes.js";

const MAX_NESTING = 16;
const COMMANDS = ["run", "stdin", "env", "check", "until"];

export function mentionsIn(file, renaming) {
  const { doc } = file;
  const nodes = allScopes(doc).flatMap((scope) => nodesIn(doc, scope));
  const phrases = [...phrasesOfTop(doc), ...nodes.flatMap(phrasesOfNode)];
  const reworded = ([path, text]) => ({ path, value: inPhrase(file, path, text, renaming) });
  return [
    ...phrases.filter(([, text]) => text.includes(renaming.from)).map(reworded),
    ...policyNames(doc).map((path) => ({ path, value: inStepPath(file, doc.textAt(path), renaming) })),
    ...nodes.flatMap((node) => [...inCall(file, node, renaming), ...inSummary(file, node, renaming)]),
  ].filter(({ path, key, value }) => key || value !== doc.textAt(path));
}

function policyNames(doc) {
  return itemsAt(doc, ["policies"]).flatMap(({ item, path }) => {
    const requires = Array.isArray(item.requires) ? item.requires.map((_, i) => ["requires", i]) : [["requires"]];
    return [["step"], ...requires].map((keys) => [...path, ...keys]).filter((own) => doc.textAt(own));
  });
}

// The parts of a step's path that lie in the renaming's file, from `at` on. Null if it does not go through `at`.
function beyond(file, parts, { file: home, at }) {
  const entry = along(file, parts, home).findIndex((one) => one.file?.path === home);
  const passes = at.map(partOf).every(({ id, branch }, i) => {
    const part = parts[entry + i];
    return part?.id === id && (!branch || [branch, undefined].includes(part.branch));
  });
  return entry >= 0 && passes ? entry + at.length : null;
}

// Whether a policy's or a test's path is that of the step `at`.
export function isStep(file, written, renaming) {
  const parts = written.split("/").map(partOf);
  return beyond(file, parts, renaming) === parts.length;
}

// `a`, `gate.option`, `sub/a`, `par[branch]/a` or `each/a`.
export function inStepPath(file, written, renaming) {
  const { kind, from, to } = renaming;
  const texts = written.split("/");
  const parts = texts.map(partOf);
  const next = beyond(file, parts, renaming);
  if (next === null) return written;
  const last = parts[next - 1];
  if (kind === "step" && parts[next]?.id === from) texts[next] = to + texts[next].slice(from.length);
  if (kind === "branch" && last.branch === from) texts[next - 1] = `${last.id}[${to}]`;
  if (kind === "option" && last.option === from) texts[next - 1] = `${last.id}.${to}`;
  return texts.join("/");
}

function isAt(file, node, { file: home, at }) {
  return file.path === home && stepPath(file.doc, node.path).join("/") === at.join("/");
}

// Whether it is an output of this step that is renamed.
function gives(file, node, renaming) {
  if (renaming.kind === "field") return isAt(file, node, renaming);
  return renaming.kind === "output" && calledBy(file, node)?.path === renaming.file;
}

function inCall(file, node, { kind, file: home, from, to }) {
  const isSet = kind === "input" && calledBy(file, node)?.path === home && member(node.data.inputs, from) !== undefined;
  return isSet ? [{ path: [...node.path, "inputs", from], key: to }] : [];
}

// A `summary` names outputs of any step inside, so the old name stays for as long as another step has it.
function inSummary(file, node, renaming) {
  const { summary } = node.data;
  const { from, to } = renaming;
  if (!Array.isArray(summary) || !summary.includes(from) || !["field", "output"].includes(renaming.kind)) return [];
  const steps = stepsInside(file, node);
  const calls = ([own, step]) => renaming.kind === "field" && calledBy(own, step)?.path === renaming.file;
  if (!steps.some((one) => gives(...one, renaming) || calls(one))) return [];
  const stays = steps.some((one) => !gives(...one, renaming) && ownOutputs(...one).includes(from));
  const names = summary.flatMap((name) => (name !== from ? [name] : stays ? [from, to] : [to]));
  return [{ path: [...node.path, "summary"], value: [...new Set(names)] }];
}

// [file, node] for each, at any depth.
function stepsInside(file, node, entered = new Set()) {
  const callee = calledBy(file, node);
  if (callee && (entered.has(callee.path) || !entered.add(callee.path))) return [];
  const own = callee ?? file;
  const scopes = callee ? allScopes(own.doc) : scopesInside(own.doc, node).map(({ scope }) => scope);
  const steps = scopes.flatMap((scope) => nodesIn(own.doc, scope));
  return steps.flatMap((step) => [[own, step], ...stepsInside(own, step, entered)]);
}

function inPhrase(file, path, text, renaming) {
  const { kind, from, to } = renaming;
  if (kind === "option") {
    if (path.at(-1) !== "when" && path.at(-2) !== "when") return text;
    return withComparisons(text, from, (reference) => {
      const { isRenamed, others } = choicesOf(file, path, reference, renaming);
      return isRenamed ? [...(others.includes(from) ? [from] : []), to] : [from];
    });
  }
  const keys = referencesIn(text).flatMap(
    ({ keys }) =>
      keys[
        placeIn(
          file,
          path,
          keys.map((key) => key.text),
          renaming,
        )
      ] ?? [],
  );
  const named = keys.filter((key) => key.text === from);
  return spliced(
    text,
    named.map((key) => ({ ...key, text: to })),
  );
}

// Which key of a reference could be the name.
function placeIn(file, path, names, renaming, nesting = 0) {
  if (renaming.kind === "input") return file.path === renaming.file && names[0] === "inputs" ? 1 : undefined;
  const { step, branch, output, givers } = reading(file.doc, path, names);
  if (renaming.kind === "branch") return step && isAt(file, step, renaming) ? branch : undefined;
  for (const callee of output < names.length - 1 ? givers.flatMap((giver) => calledBy(file, giver) ?? []) : []) {
    const depth = depthIn(callee, names[output], renaming, nesting + 1);
    if (depth !== undefined) return output + 1 + depth;
  }
  if (names[output] !== renaming.from || !givers.some((giver) => gives(file, giver, renaming))) return undefined;
  const other = givers.find(
    (giver) => !gives(file, giver, renaming) && ownOutputs(file, giver).includes(renaming.from),
  );
  if (!other) return output;
  const line = file.doc.lineOf(path);
  throw new EditError(`The reference on line ${line} also reads \`${renaming.from}\` of \`${other.id}\`.`);
}

// If an output of a workflow holds all the outputs of a step, and so the renamed one: under how many keys.
export function depthIn(file, name, renaming, nesting = 0) {
  if (!["field", "output"].includes(renaming.kind) || nesting > MAX_NESTING) return undefined;
  if (file.path === renaming.file && renaming.carried) return member(renaming.carried, name);
  const whole = wholeReference(file.doc.textAt(["outputs", name]) ?? "");
  return whole && depthUnder(file, ["outputs", name], whole, renaming, nesting);
}

function depthUnder(file, path, { keys }, renaming, nesting) {
  const holds = (between) => {
    const names = [...keys.map(({ text }) => text), ...between, renaming.from];
    return placeIn(file, path, names, renaming, nesting) === names.length - 1;
  };
  return [[], ["0"], ["0", "outputs"]].find(holds)?.length;
}

// The steps whose commands print the name, or are given it. No rename can follow into a program.
export function commandsThatKnow(file, renaming) {
  if (!["field", "option"].includes(renaming.kind)) return [];
  const passes = (path, reference) =>
    renaming.kind === "option"
      ? choicesOf(file, path, reference, { ...renaming, carried: null }).isRenamed
      : depthUnder(file, path, reference, renaming) !== undefined;
  const isGiven = (node) =>
    phrasesOfNode(node).some(
      ([path, text]) =>
        COMMANDS.includes(path[node.path.length]) && referencesIn(text).some((one) => passes(path, one)),
    );
  const prints = (node) => (node.data.run || node.data.until) && gives(file, node, renaming);
  const nodes = allScopes(file.doc).flatMap((scope) => nodesIn(file.doc, scope));
  return nodes.filter((node) => prints(node) || isGiven(node)).map(({ id }) => id);
}

function wholeReference(text) {
  return referencesIn(text).find(({ start, end }) => start === 0 && end === text.length);
}

// Whether a reference may give the choice of the gate whose option is renamed, and which `others` it may give.
function choicesOf(file, path, { keys, fallback }, renaming, depth = 0) {
  const names = keys.map(({ text }) => text);
  const { output, givers } = reading(file.doc, path, names);
  const ofStep = (step) => {
    const [callee, name] = [calledBy(file, step), names[output]];
    if (callee && depth < MAX_NESTING) return [handedOn(callee, name, renaming, depth + 1)];
    if (step.type !== "gate" || name !== "choice") return [];
    // Once `carried` is known, the file is a later one than that which was renamed in.
    const isRenamed = !renaming.carried && isAt(file, step, renaming);
    return [{ isRenamed, others: isRenamed ? [] : ofOptions(file.doc, step, "id") }];
  };
  const all = [...givers.flatMap(ofStep), choicesIn(file, path, fallback, renaming, depth)];
  return { isRenamed: all.some((one) => one.isRenamed), others: all.flatMap((one) => one.others) };
}

function choicesIn(file, path, text, renaming, depth) {
  const whole = wholeReference(text);
  return whole ? choicesOf(file, path, whole, renaming, depth) : { isRenamed: false, others: text ? [text] : [] };
}

// The same, for an output of a workflow.
export function handedOn(file, name, renaming, depth = 0) {
  const others = file.path === renaming.file && member(renaming.carried, name);
  if (others) return { isRenamed: true, others };
  return choicesIn(file, ["outputs", name], file.doc.textAt(["outputs", name]) ?? "", renaming, depth);
}

export function carriedBy(file, renaming) {
  const carried = (name) => {
    if (renaming.kind === "field") return depthIn(file, name, renaming);
    const { isRenamed, others } = handedOn(file, name, renaming);
    return isRenamed ? others : undefined;
  };
  const outputs = pairsOf(file.doc.get(["outputs"])).map(([name]) => [name, carried(name)]);
  return Object.fromEntries(outputs.filter(([, found]) => found !== undefined));
}
