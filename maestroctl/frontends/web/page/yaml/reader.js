// What block and flow style share: anchors, aliases, merges, keys and the limits.

import { YamlError, isOneOf, position, skip } from "./source.js";
import { alias, isMerge, map, resolved } from "./tree.js";

export const COLLECTION_KEY =
  "a list or mapping cannot be a key; if the brackets are part of a text, put the text in quotes";

const MAX_DEPTH = 100;
const MAX_ENTRIES = 500_000;
const MAX_VALUES = 1_000_000;
const MAX_ALIASED_TEXT = 16 * 2 ** 20;
const NAME = /[&*][^ \t\n,[\]{}]+/y;

export function skipName(text, pos) {
  return skip(NAME, text, pos);
}

// The state of one parse. `depth` is always the number of collections around the node being read.
export class Reader {
  #anchors = new Map(); // null while the anchored node is still being read
  #measures = new Map();
  #entries = 0;
  #expanded = 0;
  #aliasedText = 0;

  // In block style: the next line that has content, just after its leading spaces, and their number.
  pos = 0;
  indent = 0;

  constructor(text) {
    this.text = text;
  }

  error(pos, message) {
    return new YamlError(this.text, pos, message);
  }

  checkDepth(pos, depth) {
    if (depth > MAX_DEPTH) throw this.error(pos, `lists and mappings are nested more than ${MAX_DEPTH} levels deep`);
  }

  countEntry(pos) {
    if (++this.#entries > MAX_ENTRIES) {
      throw this.error(pos, `there are more than ${MAX_ENTRIES.toLocaleString("en")} keys and list items`);
    }
  }

  openAnchor(start) {
    const end = skipName(this.text, start);
    if (end === start || isOneOf(this.text.charAt(end), "[{")) {
      throw this.error(start, "an anchor is '&', a name and a space; if this is text, put it in quotes");
    }
    const name = this.text.slice(start + 1, end);
    this.#anchors.set(name, null);
    return { name, start, end };
  }

  closeAnchor(anchor, node) {
    if (!anchor) return node;
    // An anchor of the same name inside the node comes later in the text, so it wins.
    if (!this.#anchors.get(anchor.name)) this.#anchors.set(anchor.name, node);
    this.#measure(node);
    return Object.assign(node, { anchor, linked: true });
  }

  checkAnchored(pos) {
    if (isOneOf(this.text.charAt(pos), "&*")) {
      throw this.error(pos, "an anchor cannot be followed by another anchor or an alias");
    }
  }

  alias(pos, depth) {
    const end = skipName(this.text, pos);
    const name = this.text.slice(pos + 1, end);
    const target = this.#anchors.get(name);
    if (target === undefined) {
      const cure = "define its anchor (&name) earlier in the file, or put the value in quotes if it is text";
      throw this.error(pos, `unknown alias ${excerpt("*" + name)}; ${cure}`);
    }
    if (!target) throw this.error(pos, `the alias ${excerpt("*" + name)} is recursive: it is inside its own anchor`);
    const { size, length, height } = this.#measure(target);
    this.checkDepth(pos, depth + height);
    this.#expanded += size;
    if (this.#expanded > MAX_VALUES) {
      throw this.error(pos, `aliases expand to more than ${MAX_VALUES.toLocaleString("en")} values`);
    }
    this.#aliasedText += length;
    if (this.#aliasedText > MAX_ALIASED_TEXT) throw this.error(pos, "aliases expand to more than 16 MB of text");
    return alias(name, target, pos, end);
  }

  // The values, the characters and the levels that a node expands to. Each collection is walked once.
  #measure(node) {
    if (node.kind === "scalar") return { size: 1, length: node.text.length, height: 0 };
    if (!this.#measures.has(node)) {
      const whole = { size: 1, length: 0, height: 1 };
      for (const { name = "", value } of (node.members ?? node.entries).values()) {
        const { size, length, height } = this.#measure(resolved(value));
        whole.size += size;
        whole.length += name.length + length;
        whole.height = Math.max(whole.height, height + 1);
      }
      this.#measures.set(node, whole);
    }
    return this.#measures.get(node);
  }

  // Adds the entry of a key that starts at `start`. Its value is yet to be read.
  addKey(own, key, start) {
    const { kind, text: name, style } = resolved(key);
    if (kind !== "scalar") throw this.error(start, COLLECTION_KEY);
    if (!name && !style) throw this.error(start, "a key is missing here");
    if (own.has(name)) {
      const { line } = position(this.text, resolved(own.get(name).key).start);
      const cure = name === "<<" ? "merge several with '<<: [*a, *b]'" : "remove or rename one of them";
      throw this.error(start, `duplicate key ${excerpt(name)}, first used on line ${line}; ${cure}`);
    }
    this.countEntry(start);
    const entry = { start, after: key.end, value: null, end: key.end, key, name };
    own.set(name, entry);
    return entry;
  }

  mapping(own, flow, start, end) {
    const merges = own.has("<<") && isMerge(own.get("<<"));
    return map([...own.values()], merges ? this.#merged(own) : own, flow, start, end);
  }

  // Merged entries take the place of `<<`. The mapping's own keys win, then those of the earlier source.
  #merged(own) {
    const members = new Map();
    for (const [name, entry] of own) {
      if (name !== "<<") members.set(name, entry);
      else {
        for (const [other, inherited] of this.#sources(entry).flatMap((source) => [...source.members])) {
          if (!members.has(other) && (other === "<<" || !own.has(other))) members.set(other, inherited);
        }
      }
    }
    return members;
  }

  #sources({ key, value }) {
    const merged = resolved(value);
    const sources = merged.kind === "list" ? merged.entries.map((item) => resolved(item.value)) : [merged];
    if (sources.every((source) => source.kind === "map")) return sources;
    throw this.error(resolved(key).start, "'<<' merges a mapping (*name) or a list of mappings");
  }
}

function excerpt(text) {
  return `'${text.length > 40 ? text.slice(0, 40) + "..." : text}'`;
}
