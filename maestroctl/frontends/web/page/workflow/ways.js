// Where the arrows of a scope lead: what can be reached, and which of a node's ways goes forward.

import { ABORT, END, edgesOf, nodesIn, startOf } from "./scopes.js";

export function isOrdinary({ kind }) {
  return !kind.startsWith("on_");
}

export class Ways {
  #edges;
  #reachable;

  constructor(doc, scope) {
    this.start = startOf(doc, scope);
    this.#edges = new Map(nodesIn(doc, scope).map((node) => [node.id, edgesOf(doc, node)]));
  }

  // Without those for a failure, a timeout or a cap.
  from(id) {
    return (this.#edges.get(id) ?? []).filter(isOrdinary);
  }

  into(id) {
    return [...this.#edges.values()].flat().filter(({ from, to }) => to === id && from !== id);
  }

  // All that a run can come to, each with the node before it on the shortest way there.
  reachable() {
    return (this.#reachable ??= this.#search(this.start, (id) => this.#edges.get(id) ?? []));
  }

  // The way that ends without going back, or failing that one that ends at all.
  // Among equals it is a gate's first option, or the last route.
  forward(id) {
    const ways = this.from(id);
    if (ways.length < 2) return ways[0];
    if (ways[0].kind === "route") ways.reverse();
    const before = this.reachable();
    const behind = new Set(before.has(id) ? [] : before.keys()); // for a node that is not joined yet, all that are
    for (let at = id; at; at = before.get(at)) behind.add(at);
    const leadingTo = (ending, avoided) =>
      ways.find(({ to }) => this.#search(to, (at) => (avoided.has(at) ? [] : this.from(at))).has(ending));
    const itself = new Set([id]);
    return leadingTo(END, behind) ?? leadingTo(END, itself) ?? leadingTo(ABORT, itself) ?? ways[0];
  }

  // What a run passes if it only goes forward. The last is `end` or `abort`, if it comes to one.
  line(first = this.start) {
    const passed = new Set();
    for (let at = first; at && !passed.has(at); at = this.forward(at)?.to) passed.add(at);
    return [...passed];
  }

  #search(first, edgesFrom) {
    const found = new Map([[first, null]]);
    for (const at of found.keys()) for (const { to } of edgesFrom(at)) if (!found.has(to)) found.set(to, at);
    return found;
  }
}
