// The data that a document is meant to have after an edit. One edit may take many steps, and is written once.

import { changedList } from "../yaml/align.js";
import { isCollection, isMap, member, pairsOf, valueAt } from "../yaml/values.js";

// An edit that cannot be made faithfully. Its message is for the user.
export class EditError extends Error {}

// Where a new key goes among those of the workflow, a node, a route or an option. Any other comes before `outputs`.
const TOP_ORDER =
  "version name title description state upgrade inputs defaults budget start nodes finally policies outputs ui";
const ITEM_ORDER =
  "id type label say when start * outputs artifact check to input next routes on_fail on_timeout on_exhausted ui";

export class Edit {
  #own = new WeakSet(); // the lists that are copies already, so that many steps in a long one stay cheap

  constructor(data) {
    this.data = data;
  }

  get(path) {
    return valueAt(this.data, path);
  }

  // Makes the mappings and lists on the way that are missing. Setting `undefined` removes.
  set(path, value) {
    if (value === undefined) return this.remove(path);
    const copy = plain(value);
    return this.#update(path, () => copy);
  }

  remove(path) {
    if (this.get(path) === undefined) return this;
    if (!path.length) return this.#update(path, () => ({}));
    const key = path.at(-1);
    return this.#update(path.slice(0, -1), (owner) => {
      if (Array.isArray(owner)) return changedList(owner, (rows) => rows.splice(key, 1));
      return Object.fromEntries(Object.entries(owner).filter(([name]) => name !== String(key)));
    });
  }

  // The entry keeps its place.
  rekey(path, name) {
    const [above, old] = [path.slice(0, -1), String(path.at(-1))];
    if (Object.hasOwn(this.get(above), name)) throw new EditError(`${pathName(above)} has \`${name}\` already.`);
    const renamed = ([key, value]) => [key === old ? name : key, value];
    return this.#update(above, (owner) => Object.fromEntries(Object.entries(owner).map(renamed)));
  }

  insert(path, index, value) {
    const list = this.#list(path);
    checkPosition(path, index, list.length);
    return this.#update(path, () => changedList(list, (rows) => rows.splice(index, 0, { item: plain(value) })));
  }

  // `to` is where the item is afterwards.
  move(path, from, to) {
    const list = this.#list(path);
    for (const index of [from, to]) checkPosition(path, index, list.length - 1);
    return this.#update(path, () => changedList(list, (rows) => rows.splice(to, 0, ...rows.splice(from, 1))));
  }

  #list(path) {
    const list = this.get(path) ?? [];
    if (!Array.isArray(list)) throw new EditError(`${pathName(path)} is not a list.`);
    return list;
  }

  #update(path, change) {
    const updated = (owner, depth) => {
      if (depth === path.length) return change(owner);
      const [key, above] = [path[depth], path.slice(0, depth)];
      owner ??= Number.isInteger(key) ? [] : {};
      if (isMap(owner)) return withKey(owner, String(key), updated(member(owner, key), depth + 1), orderAt(above));
      if (!Array.isArray(owner) || !Number.isInteger(key)) {
        throw new EditError(`${pathName(above)} is not a ${Number.isInteger(key) ? "list" : "mapping"}.`);
      }
      checkPosition(above, key, owner.length);
      const item = updated(owner[key], depth + 1);
      if (this.#own.has(owner) && key < owner.length) return Object.assign(owner, { [key]: item });
      const copy = changedList(owner, (rows) => (rows[key] = { ...rows[key], item }));
      this.#own.add(copy);
      return copy;
    };
    this.data = updated(this.data, 0);
    return this;
  }
}

function pathName(path) {
  const name = path.map((key) => (Number.isInteger(key) ? `[${key}]` : `.${key}`)).join("");
  return path.length ? `\`${name.replace(/^\./, "")}\`` : "The file";
}

function checkPosition(path, index, last) {
  if (!Number.isInteger(index) || index < 0 || index > last) {
    throw new EditError(`${pathName(path)} has no position ${index}.`);
  }
}

function orderAt(path) {
  if (!path.length) return TOP_ORDER.split(" ");
  return Number.isInteger(path.at(-1)) ? ITEM_ORDER.split(" ") : [];
}

function withKey(map, key, value, order) {
  if (Object.hasOwn(map, key)) return { ...map, [key]: value };
  const rank = (name) => order.indexOf(order.includes(name) ? name : "*");
  const pairs = Object.entries(map);
  const index = rank(key) < 0 ? pairs.length : pairs.findLastIndex(([name]) => rank(name) <= rank(key)) + 1;
  pairs.splice(index, 0, [key, value]);
  return Object.fromEntries(pairs);
}

// A copy, without the keys that are undefined.
function plain(value) {
  if (Array.isArray(value)) return Array.from(value, (item) => plain(item ?? null));
  if (isCollection(value)) {
    return Object.fromEntries(
      pairsOf(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, plain(item)]])),
    );
  }
  if (value === null || ["string", "boolean"].includes(typeof value) || Number.isFinite(value)) return value;
  throw new EditError(`${String(value)} is not a value that a workflow can hold.`);
}
