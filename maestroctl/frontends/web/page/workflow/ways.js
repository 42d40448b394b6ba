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
    const ways = this.#preferred(id);
    const next = ways.length > 1 && this.line(id)[1];
    return ways.find(({ to }) => to === next) ?? ways[0];
  }

  // What a run passes if it only goes forward. The last is `end` or `abort`, if it comes to one.
  line(first = this.start) {
    const found = this.#wayTo(END, first, this.#behind(first)) ?? this.#wayTo(END, first) ?? this.#wayTo(ABORT, first);
    if (found) return found;
    const passed = new Set();
    for (let at = first; at && !passed.has(at); at = this.#preferred(at)[0]?.to) passed.add(at);
    return [...passed];
  }

  #preferred(id) {
    const ways = this.from(id);
    return ways[0]?.kind === "route" ? ways.reverse() : ways;
  }

  // The nodes on the way to this one. For one that is not joined yet, all that are.
  #behind(id) {
    const before = this.reachable();
    const behind = new Set(before.has(id) ? [] : before.keys());
    for (let at = id; at; at = before.get(at)) behind.add(at);
    return behind;
  }

  // Depth first, by the preferred ways, so that no node is tried twice. It enters none of those that are `tried`.
  #wayTo(ending, first, tried = new Set([first])) {
    const stop = (id) => ({ id, ways: this.#preferred(id) });
    for (const trail = [stop(first)]; trail.length > 0;) {
      if (trail.at(-1).id === ending) return trail.map(({ id }) => id);
      const to = trail.at(-1).ways.shift()?.to;
      if (!to) trail.pop();
      else if (to === ending || !tried.has(to)) trail.push(stop(to));
      tried.add(to);
    }
    return null;
  }

  #search(first, edgesFrom) {
    const found = new Map([[first, null]]);
    for (const at of found.keys()) for (const { to } of edgesFrom(at)) if (!found.has(to)) found.set(to, at);
    return found;
  }
}

// The nodes that a run could come to before an edit, and that nothing leads to after it.
export function cutOff(before, after, scope) {
  const [could, can] = [before, after].map((doc) => new Ways(doc, scope).reachable());
  return nodesIn(after, scope).flatMap(({ id }) => (could.has(id) && !can.has(id) ? [id] : []));
}
