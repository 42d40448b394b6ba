// What the controls of one form share: the document, what may be suggested, and where problems are shown.
import { h, replace } from "../../app/dom.js";
import { prose, toast } from "../../app/widgets.js";
import { commandsThatKnow } from "../../workflow/mentions.js";
import { BUILT_IN_CAP } from "../../workflow/nodes.js";
import { inputsFor, referencesAt } from "../../workflow/references.js";
import { declaredAt } from "../../workflow/rename.js";
import { nodesIn } from "../../workflow/scopes.js";
import { member, same } from "../../yaml/values.js";
import { HOME, SHIPPED, fileName, folderOf } from "../files/names.js";
import { startsWith } from "../paths.js";
import { quoted, wordsOf } from "../words.js";

export class Form {
  #slots = new WeakMap(); // by the element that shows a slot's problems
  #shown = new WeakMap();

  constructor(editor, project) {
    Object.assign(this, { editor, project });
  }

  get doc() {
    return this.editor.doc;
  }

  edit(change, field) {
    return this.editor.edit(change, field);
  }

  enter(scope) {
    this.editor.go({ scope });
  }

  references(slot) {
    return referencesAt(this.editor.file, slot.path(this.doc), this.project ?? {});
  }

  // Whether a slot holds a name that others refer to. With `asKey`, whether its key is one.
  declares(slot, asKey = false) {
    return declaredAt(this.doc, slot.path(this.doc))?.isKey === asKey;
  }

  rename(slot, to) {
    const { file, draft } = this.editor;
    const before = draft.renamings;
    this.editor.rename(slot.path(this.doc), to);
    if (draft.renamings === before) return;
    const steps = commandsThatKnow(file, { ...draft.renamings.at(-1), file: file.path });
    if (steps.length > 0)
      toast(`Commands are not changed. Check that \`${to}\` is known to ${quoted(steps)}.`, "warning");
  }

  // If a path is that of a subworkflow's `inputs`, those that it takes.
  inputsAt(path) {
    const { node, file } = this.editor;
    return node && same(path, [...node.path, "inputs"]) ? inputsFor(file, node) : [];
  }

  // Those that are not set yet, the required ones first.
  unsetInputs(slot) {
    const unset = this.inputsAt(slot.path(this.doc)).filter(
      ({ text }) => member(slot.read(this.doc), text) === undefined,
    );
    return unset.sort((one, other) => other.needed - one.needed);
  }

  placeholder(slot, shape) {
    const cap = this.doc.get(["defaults", "max_visits"]) ?? BUILT_IN_CAP;
    const own = { skill: "Auto", next: "end", on_fail: "ask", start: "the first", max_visits: cap };
    const [top, ...inside] = slot.path(this.doc);
    if (top === "finally" && inside.length === 2) own.next = own.on_fail = "the next clean-up";
    const inherited = top === "nodes" || top === "finally" ? this.doc.get(["defaults", slot.key]) : undefined;
    const fallback = wordsOf(shape.fallback ?? member(own, slot.key) ?? inherited);
    const isList = shape.words || shape.kind === "target";
    return isList && fallback !== "" ? `Default (${fallback})` : fallback;
  }

  targets(slot, shape) {
    const { graph } = this.editor;
    if (slot.key !== "start") {
      const asks = shape.fallback === "ask" || slot.key === "on_fail";
      const skips = slot.key === "on_fail" && !graph.nodes.some(({ id }) => id === "skip") ? ["skip"] : [];
      return [...graph.nodes.map(({ id }) => id), "end", "abort", ...(asks ? ["ask"] : []), ...skips];
    }
    const holder = slot.path(this.doc).slice(0, -1);
    const own = [...holder, holder.length > 0 ? "steps" : "nodes"];
    return nodesIn(this.doc, own).map(({ id }) => id);
  }

  choices(slot) {
    const [{ key }, path] = [slot, slot.path(this.doc)];
    const { skills = [], roles = [], workflows = [] } = this.project ?? {};
    const listed = (names) => names.map((text) => ({ text }));
    const input = this.inputsAt(path.slice(0, -1)).find(({ text }) => text === path.at(-1));
    if (input) return listed(input.values);
    if (key === "skill") return [{ text: "Auto", value: "", detail: "the worker goes by the task" }, ...listed(skills)];
    if (key === "join") return listed(["all", "any", "settled", "2"]);
    if (key === "agent") return listed(roles);
    if (key === "workflow") return workflows.filter((path) => path !== this.editor.draft.path).map(called);
    if (key === "option") return listed(optionsOf(this.editor.node?.data));
    const { nodes } = this.editor.graph;
    if (key === "step") return listed(nodes.map(({ id }) => id));
    const standing = ({ id, type, data }) => (type === "gate" ? optionsOf(data).map((one) => `${id}.${one}`) : id);
    return key === "requires" ? listed(nodes.flatMap(standing)) : [];
  }

  problemsOf(slot) {
    const element = h(".faults");
    this.#slots.set(element, slot);
    return element;
  }

  // Each finding goes to the innermost field that holds it. A fold opens for a new one.
  showProblems(root, findings) {
    const spots = [...root.querySelectorAll(".faults")].map((element) => ({
      element,
      path: this.#slots.get(element).path(this.doc),
      found: [],
    }));
    spots.sort((one, other) => other.path.length - one.path.length);
    for (const finding of findings) spots.find(({ path }) => startsWith(finding.path, path))?.found.push(finding);
    for (const { element, found } of spots) {
      const said = found.map(({ level, message }) => [level, message]);
      if (same(said, this.#shown.get(element) ?? [])) continue;
      this.#shown.set(element, said);
      replace(
        element,
        said.map(([level, message]) => h(`p.problem.is-${level}`, prose(message))),
      );
      for (const fold of found.length > 0 ? root.querySelectorAll("details") : []) fold.open ||= fold.contains(element);
    }
  }
}

function optionsOf(gate) {
  return Array.isArray(gate?.options) ? gate.options.map((option) => wordsOf(option?.id)) : [];
}

// A workflow that the engine finds by its bare name goes by that.
function called(path) {
  const folder = folderOf(path);
  if (folder !== SHIPPED && folder !== HOME) return { text: path };
  return { text: fileName(path).replace(/\.ya?ml$/, ""), detail: folder === SHIPPED ? "shipped" : "" };
}
