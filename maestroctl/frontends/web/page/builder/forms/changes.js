// The edits that a form's buttons make.
import { EditError } from "../../workflow/edit.js";
import { unwritten } from "../../workflow/scopes.js";
import { freeName } from "../../workflow/starters.js";
import { isMap, same } from "../../yaml/values.js";
import { blank } from "./shapes.js";
import { itemsOf } from "./slots.js";

const PLAIN_WORDS = /^[\w./=:@%+, -]+$/;

// These two give `{doc, index}`.
export function addItem(doc, slot, shape) {
  if (shape.item.name === "Route") return addRoute(doc, slot);
  const [value, stem] = [slot.read(doc), shape.item.name?.toLowerCase()];
  const items = itemsOf(value);
  const taken = items.map((one) => one?.id);
  const item = blank(shape.item, freeName(stem, taken));
  if (Array.isArray(value)) return { doc: doc.insert(slot.path(doc), items.length, item), index: items.length };
  return { doc: slot.write(doc, shape.single && items.length === 0 ? item : [...items, item]), index: items.length };
}

export function addEntry(doc, slot, shape, name) {
  const names = Object.keys(slot.read(doc) ?? {});
  const short = shape.item.keys?.[shape.item.short];
  // A new output has no type, so that it takes the one which its conditions call for.
  const value = short?.kind === "choice" ? (short.fallback ?? null) : short ? blank(short) : "";
  return { doc: doc.set([...slot.path(doc), name ?? freeName("name", names, "")], value), index: names.length };
}

// The route without a condition stays last. The first time, it takes over from `next`.
function addRoute(doc, slot) {
  const [routes, route] = [itemsOf(slot.read(doc)), { when: "", to: "end" }];
  if (routes.length === 0) {
    const next = [...slot.path(doc).slice(0, -1), "next"];
    const both = [route, { to: doc.textAt(next) ?? unwritten(doc, next.slice(0, -2), next.at(-2) + 1) }];
    return { doc: doc.edit((edit) => edit.set(slot.path(doc), both).remove(next)), index: 0 };
  }
  const hasDefault = routes.at(-1)?.when === undefined;
  const index = routes.length - (hasDefault ? 1 : 0);
  return { doc: doc.insert(slot.path(doc), index, hasDefault ? route : { to: "end" }), index };
}

// The last member takes its list or its map with it.
export function removeMember(doc, slot, member) {
  const [path, all] = [member.path(doc), slot.read(doc)];
  const isLast = path.length === slot.path(doc).length || Object.keys(all).length === 1;
  return isLast ? slot.write(doc, undefined) : doc.remove(path);
}

export function renameEntry(doc, slot, old, name) {
  if (name === old) return doc;
  if (name === "") throw new EditError("a name cannot be empty");
  if (Object.hasOwn(slot.read(doc), name)) throw new EditError(`\`${name}\` is there already`);
  return slot.write(
    doc,
    Object.fromEntries(Object.entries(slot.read(doc)).map(([key, value]) => [key === old ? name : key, value])),
  );
}

// `{words, value}`: the same thing in the other form that its key takes, if there is one.
export function otherForm(shape, value) {
  if (!shape.asList || isMap(value)) return null;
  if (shape.kind === "map") {
    const typed = Array.isArray(value) && Object.fromEntries(value.map((name) => [name, null]));
    return typed ? { words: "With types", value: typed } : null;
  }
  if (Array.isArray(value)) return { words: "As a shell command", value: joined(value.map(String)) };
  const command = `${value ?? ""}`.trim();
  const words = command.replace(/\$\{[\w.-]+\}/g, "value"); // a reference stays one argument
  const isPlain = command === "" || (PLAIN_WORDS.test(words) && !/^\w+=/.test(command));
  return { words: "As arguments", value: isPlain ? command.split(/ +/) : ["sh", "-c", value] };
}

function joined(words) {
  if (words.length === 3 && words[0] === "sh" && words[1] === "-c") return words[2];
  const quoted = (word) =>
    PLAIN_WORDS.test(word) && !word.includes(" ") ? word : `'${word.replaceAll("'", "'\\''")}'`;
  const isCommandLine = !words[0]?.includes("/") || /\s--?\w/.test(words[0]); // typed in the place of the program
  const spelled = words.map((word, place) => (place === 0 && isCommandLine ? word : quoted(word)));
  return words.join("") === "" ? "" : spelled.join(" ");
}

// A parallel node whose branches are all alike, as a `for_each`, or the other way round.
export function otherParallel(doc, path) {
  const { branches, steps } = doc.get(path);
  const at = (key) => [...path, key];
  if (Array.isArray(branches)) {
    if (!branches.every((one) => same(one?.steps, branches[0]?.steps))) {
      throw new EditError("remove all branches but one first; its steps then run for each item");
    }
    const kept = branches[0]?.steps ?? blank({ kind: "steps" });
    const first = (step) => Number(step?.id === branches[0]?.start);
    const ordered = Array.isArray(kept) ? [...kept].sort((one, other) => first(other) - first(one)) : kept;
    return doc.edit((edit) => edit.set(at("for_each"), "").set(at("steps"), ordered).remove(at("branches")));
  }
  const branch = { id: "branch", steps: steps ?? blank({ kind: "steps" }) };
  return doc.edit((edit) => edit.set(at("branches"), [branch]).remove(at("steps")).remove(at("for_each")));
}
