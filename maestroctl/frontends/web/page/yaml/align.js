// Tells which of a collection's old entries each of its new ones is.

import { member, same } from "./values.js";

const ORIGINS = new WeakMap();

// A copy of a list after `change` has worked on its {item} rows. Where each came from is remembered, so that comments
// can follow their items even among equal ones.
export function changedList(list, change) {
  const { base = list, origins = [...list.keys()] } = ORIGINS.get(list) ?? {};
  const rows = list.map((item, i) => ({ item, origin: origins[i] }));
  change(rows);
  const items = rows.map(({ item }) => item);
  ORIGINS.set(items, { base, origins: rows.map(({ origin }) => origin) });
  return items;
}

// For each wanted item, the position of the old one that it is, if any.
export function alignItems(old, wanted) {
  if (same(ORIGINS.get(wanted)?.base, old)) return ORIGINS.get(wanted).origins;
  const origins = wanted.map(() => undefined);
  const free = new Set(old.keys());
  const claim = (i, from) => origins[i] === undefined && free.delete(from) && (origins[i] = from);
  const shorter = Math.min(old.length, wanted.length);
  for (let i = 0; i < shorter && same(old[i], wanted[i]); i++) claim(i, i);
  for (let i = 1; i <= shorter && same(old.at(-i), wanted.at(-i)); i++) claim(wanted.length - i, old.length - i);
  for (const alike of [same, sameId]) {
    wanted.forEach(
      (item, i) =>
        origins[i] ??
        claim(
          i,
          [...free].find((from) => alike(old[from], item)),
        ),
    );
  }
  // What is left has changed where it stands.
  wanted.forEach((_, i) => claim(i, i ? origins[i - 1] + 1 : 0));
  return origins;
}

function sameId(a, b) {
  return member(a, "id") !== undefined && member(a, "id") === member(b, "id");
}

// Rows of {name, from} for the `names` that a mapping must spell out. Its `old` ones keep their order. A new one follows
// the one before it in `names`, or takes over an entry that goes: one that `isRenamed(from, name, it is the only one)`.
export function alignKeys(old, names, isRenamed) {
  const [had, wanted] = [new Set(old), new Set(names)];
  const rows = old.map((name, from) => ({ name, from }));
  const swaps = old.length === names.length && names.filter((name) => !had.has(name)).length === 1;
  names.forEach((name, i) => {
    if (had.has(name)) return;
    const renamed = rows.find((row) => !wanted.has(row.name) && isRenamed(row.from, name, swaps));
    if (renamed) renamed.name = name;
    else rows.splice(rows.findIndex((row) => row.name === names[i - 1]) + 1, 0, { name });
  });
  return rows.filter((row) => wanted.has(row.name));
}
