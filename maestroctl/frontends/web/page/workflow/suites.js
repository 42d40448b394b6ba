// Where a file of workflow tests mentions a name that is renamed. `mentions.js` says what a renaming is.

import { member, pairsOf } from "../yaml/values.js";
import { depthIn, handedOn, inStepPath, isStep } from "./mentions.js";
import { textsIn } from "./phrases.js";
import { itemsAt } from "./scopes.js";

export function mentionsInSuite(suite, renaming) {
  const { doc } = suite;
  const tested = suite.callee(doc.textAt(["workflow"]));
  const changes = tested ? itemsAt(doc, ["cases"]).flatMap(({ path }) => inCase(doc, path, tested, renaming)) : [];
  return changes.filter(({ path, key, value }) => (key ? key !== path.at(-1) : value !== doc.textAt(path)));
}

function inCase(doc, path, tested, renaming) {
  const { kind, from, to } = renaming;
  const [answers, expect] = ["answers", "expect"].map((key) => [...path, key]);
  const keysAt = (own) => pairsOf(doc.get(own)).map(([key]) => [...own, key]);
  const entry = (own) => (member(doc.get(own), from) === undefined ? [] : [{ path: [...own, from], key: to }]);
  if (kind === "input") return tested.path === renaming.file ? entry([...path, "inputs"]) : [];
  const under = (own, depth) => (depth > 0 ? keysAt(own).flatMap((inner) => under(inner, depth - 1)) : [own]);
  const inValues = keysAt([...expect, "outputs"]).flatMap((own) => {
    const depth = depthIn(tested, own.at(-1), renaming);
    return depth === undefined ? [] : under(own, depth).flatMap(entry);
  });
  if (kind === "output") return tested.path === renaming.file ? entry([...expect, "outputs"]) : inValues;

  const steps = (text) => inStepPath(tested, String(text), renaming);
  const each = (own) => (Array.isArray(doc.get(own)) ? keysAt(own) : [own]);
  const given = keysAt(answers)
    .filter((own) => isStep(tested, String(own.at(-1)), renaming))
    .flatMap(each);
  const texts = (key) => textsIn(doc.get([...expect, key]), [...expect, key]);
  const reworded = (keys, change) => keys.flatMap(texts).map(([own, text]) => ({ path: own, value: change(text) }));
  if (kind === "option") {
    const chosen = given.map((own) => [...own, "option"]).filter((own) => doc.textAt(own) === from);
    const handsOn = (own) => {
      const { isRenamed, others } = handedOn(tested, own.at(-1), renaming);
      return isRenamed && doc.textAt(own) === from && (chosen.length > 0 || !others.includes(from));
    };
    return [
      ...[...chosen, ...keysAt([...expect, "outputs"]).filter(handsOn)].map((own) => ({ path: own, value: to })),
      ...(chosen.length > 0
        ? reworded(["reason", "prompts"], (text) => text.split(`\`${from}\``).join(`\`${to}\``))
        : []),
    ];
  }
  const said = reworded(["reason", "prompts", "outputs"], (text) => inEnginesWords(text, steps, tested, renaming));
  if (kind === "field") {
    // A prompt may hold all of a step's outputs as JSON. The key is this step's if no other one's answer has it.
    const reported = (list) => list.flatMap((own) => entry([...own, "outputs"]));
    const isOwn =
      reported(given).length > 0 && reported(given).length === reported(keysAt(answers).flatMap(each)).length;
    const inJson = (change) => ({ ...change, value: change.value.split(`"${from}":`).join(`"${to}":`) });
    return [...reported(given), ...inValues, ...(isOwn ? said.map(inJson) : said)];
  }
  const keyed = [answers, [...expect, "visits"], [...expect, "prompts"]].flatMap(keysAt);
  return [...keyed.map((own) => ({ path: own, key: steps(own.at(-1)) })), ...reworded(["path"], steps), ...said];
}

// The engine quotes a step as `a/b` in a reason, and an output that a case leaves out is <a/b.name>.
function inEnginesWords(text, steps, tested, renaming) {
  return text.replace(/`([^`\s]+)`|<([^<>\s]+)\.([^<>\s.]+)>/g, (_, quoted, step, name) => {
    if (quoted) return `\`${steps(quoted)}\``;
    const isRenamed = renaming.kind === "field" && name === renaming.from && isStep(tested, step, renaming);
    return `<${steps(step)}.${isRenamed ? renaming.to : name}>`;
  });
}
