// A slot is where one control's value lies: `{path(doc), read(doc), write(doc, value)}`. Writing undefined clears it.
// Each call looks at the document anew, so a shorthand stays one until it cannot, and its control need not change then.
import { isMap, member } from "../../yaml/values.js";

export function slotAt(path) {
  return {
    path: () => path,
    read: (doc) => doc.get(path),
    write: (doc, value) => doc.set(path, value),
  };
}

// A key of a record. If the record may be shortened to one key's value, `shape.short` names that key.
export function keyOf(parent, key, shape) {
  const isShort = (doc) => Boolean(shape.short) && !isMap(parent.read(doc));
  const own = key === shape.short;
  const cleared = shape.required?.includes(key) ? (shape.keys[key].kind === "list" ? [] : "") : undefined;
  return {
    key,
    path: (doc) => (isShort(doc) && own ? parent.path(doc) : [...parent.path(doc), key]),
    read: (doc) => (!isShort(doc) ? member(parent.read(doc), key) : own ? parent.read(doc) : undefined),
    write(doc, given) {
      const record = parent.read(doc);
      if (isShort(doc) && own) return parent.write(doc, given);
      const value = given === undefined ? cleared : given;
      if (isMap(record)) return doc.set([...parent.path(doc), key], value);
      if (value === undefined) return doc;
      const kept = shape.short && record !== undefined && record !== null ? { [shape.short]: record } : {};
      return parent.write(doc, { ...kept, [key]: value });
    },
  };
}

// An item of a list. A lone item may stand without the list.
export function itemOf(parent, index) {
  const path = (doc) => (Array.isArray(parent.read(doc)) ? [...parent.path(doc), index] : parent.path(doc));
  return {
    key: parent.key,
    path,
    read: (doc) => itemsOf(parent.read(doc))[index],
    write: (doc, value) => doc.set(path(doc), value ?? ""),
  };
}

// An entry of a map, by its position, so that it stays the same while it is renamed.
export function entryOf(parent, index, cleared) {
  const name = (doc) => Object.keys(parent.read(doc) ?? {})[index];
  const path = (doc) => [...parent.path(doc), name(doc)];
  return {
    name,
    path,
    read: (doc) => parent.read(doc)?.[name(doc)],
    write: (doc, value) => doc.set(path(doc), value === undefined ? cleared : value),
  };
}

export function itemsOf(value) {
  return Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
}
