// The renamings that a workflow has had since it was saved, and what they make of its tests and its callers.

import { member, same } from "../yaml/values.js";
import { changed } from "./changes.js";
import { Document } from "./document.js";
import { EditError } from "./edit.js";
import { along, ofOptions, ownOutputs, partOf } from "./family.js";
import { inStepPath, mentionsIn } from "./mentions.js";
import { scopesInside } from "./scopes.js";
import { mentionsInSuite } from "./suites.js";

// What is still to do for `wanted`, once `done` has been: the rest of it, after what it lacks has been taken back.
export function remaining(done, wanted) {
  const rest = [];
  const back = (one) => ({ ...one, from: one.to, to: one.from });
  for (const one of [...done.map(back).reverse(), ...wanted]) {
    if (same(rest.at(-1), back(one))) rest.pop();
    else rest.push(one);
  }
  return rest;
}

// `{path, text, version, was}` for each file of the family that changes. `home` is the one that was renamed in, as it is now.
// All files take one renaming before any takes the next, since a caller is read through the files between.
// `earlier` has the text that each text written so far has replaced. If that says the same, it is put back, aliases and all.
export function followers(family, home, renamings, earlier = new Map()) {
  const standing = renamings.filter((one, i) => !isTypedBack(home, one, renamings.slice(i + 1)));
  const others = [...family.values()].filter(({ follows }) => follows);
  family.get(home.path).doc = home.doc;
  for (const renaming of standing) {
    const docs = others.map((file) => followed(file, { ...renaming, file: home.path }));
    others.forEach((file, i) => (file.doc = docs[i]));
  }
  const edited = others.filter(({ doc, text }) => doc.fileText !== text);
  return edited.map(({ path, doc, text, version }) => ({
    path,
    text: asBefore(doc, text, earlier),
    version,
    was: text,
  }));
}

function asBefore(doc, text, earlier) {
  const texts = new Set([text]);
  for (const one of texts) if (earlier.has(one)) texts.add(earlier.get(one));
  return [...texts].findLast((one) => same(new Document(one).data, doc.data)) ?? doc.fileText;
}

function followed(file, renaming) {
  const { doc, path, follows } = file;
  try {
    if (doc.error) throw new EditError(`Line ${doc.error.line} is not valid YAML.`);
    return changed(doc, (follows === "test" ? mentionsInSuite : mentionsIn)(file, renaming));
  } catch (error) {
    throw error instanceof EditError ? new EditError(`${path} cannot follow the new name. ${error.message}`) : error;
  }
}

// Whether the old name has been put back in the YAML since.
function isTypedBack(home, { kind, at, from, to }, later) {
  for (const one of later) {
    if (one.kind === kind && same(one.at, at) && one.from === to) return false;
    if (at.length > 0) at = inStepPath(home, at.join("/"), { ...one, file: home.path }).split("/");
  }
  return declares(home, kind, at, from) && !declares(home, kind, at, to);
}

function declares(file, kind, at, name) {
  if (kind === "input" || kind === "output") return member(file.doc.get([`${kind}s`]), name) !== undefined;
  const parts = [...at, ...(kind === "step" ? [name] : [])].map(partOf);
  const node = along(file, parts)[parts.length - 1]?.node;
  if (!node || kind === "step") return Boolean(node);
  if (kind === "branch") return scopesInside(file.doc, node).some(({ branch }) => branch === name);
  return (kind === "option" ? ofOptions(file.doc, node, "id") : ownOutputs(file, node)).includes(name);
}
