// The Knowledge view. Each of its two modes has controls, a question for the server, and a way to present the answer.
//
// The mode, its controls and the node are kept in the address. To pick a node or a mode is a step that Back undoes.
import { linkTo, remember } from "../app/address.js";
import { h, replace } from "../app/dom.js";
import { Feed, isLost } from "../app/feed.js";
import { advice, copy, lostBanner, trouble } from "../app/reading.js";
import { act, onActions, redraw } from "../app/redraw.js";
import { emptyState } from "../app/widgets.js";
import { GraphView } from "../graph/view.js";
import { Explore } from "./explore.js";
import { Story } from "./story.js";

const MODES = { explore: "Explore", story: "Story pack" };
const PURPOSE = "A graph holds the project's rules, patterns and parts, and each story gets those that concern it.";
const SETTLED_MS = 150; // browsers limit how often the address may change, and typing would exceed that

export class Knowledge {
  #mode = "explore";
  #node = null;
  #feed = null;
  #drawn = null;
  #settling = null;

  constructor(element) {
    const onChange = () => {
      this.#feed.refine(this.#question);
      clearTimeout(this.#settling);
      this.#settling = setTimeout(() => this.#remember(), SETTLED_MS);
    };
    this.modes = { explore: new Explore(onChange), story: new Story(onChange) };
    [this.tabs, this.controls] = [h(".switch", { role: "group", "aria-label": "Mode" }), h("div")];
    this.entries = h("nav.entries", { "aria-label": "Nodes" });
    [this.header, this.notices, this.drawn, this.instead] = [h("header"), h("div"), h(".drawn"), h(".instead")];
    this.side = h("aside.sidelist", this.tabs, this.controls, this.entries);
    this.panel = h("aside.sidepanel", { "aria-label": "Details", hidden: true });
    element.classList.add("reading");
    element.append(this.side, h(".showing", this.header, this.notices, this.drawn, this.instead), this.panel);
    this.graph = new GraphView(this.drawn, { editable: false, onSelect: (id) => id !== null && this.#select(id) });
    onActions(element, {
      copy,
      mode: (mode) => {
        this.#go(mode, this.#node);
        this.controls.querySelector("input, textarea").focus();
      },
      node: (id) => this.#select(id),
      close: () => this.#select(null),
    });
  }

  // The tab's own link has no values, and leads back to where the person was.
  show(given) {
    if (Object.keys(given).length === 0) return this.#switchTo(this.#mode, this.#node);
    const name = given.mode === "story" ? "story" : "explore";
    this.modes[name].restore(given);
    return this.#switchTo(name, given.node ?? null);
  }

  hide() {
    this.#feed.stop();
  }

  get #question() {
    return this.modes[this.#mode].question(this.#node);
  }

  #addressOf(mode, node) {
    return { mode, ...this.modes[mode].address, node };
  }

  #remember() {
    clearTimeout(this.#settling);
    remember("knowledge", this.#addressOf(this.#mode, this.#node));
  }

  #go(mode, node) {
    if (mode === this.#mode && node === this.#node) return;
    this.#remember();
    history.pushState(null, "", linkTo("knowledge", this.#addressOf(mode, node)));
    this.#switchTo(mode, node);
  }

  #select(id) {
    this.#go(this.#mode, id);
  }

  #switchTo(name, node) {
    const mode = this.modes[name];
    [this.#mode, this.#node] = [name, node];
    const tab = ([key, title]) =>
      h("button.quiet", { ...act("mode", key), "aria-pressed": String(key === name) }, title);
    redraw(this.tabs, Object.entries(MODES).map(tab));
    if (!mode.element.parentNode) replace(this.controls, mode.element);
    this.#remember();
    this.#feed?.stop();
    this.#feed = new Feed(
      mode.call,
      (answer) => this.#present(mode.present(answer, this.#node)),
      (failure) => this.#fail(failure),
    );
    this.#feed.ask(this.#question);
  }

  #present({ title, scope, notice, entries, graph, nothing, panel }) {
    const isEmpty = graph.nodes.length === 0;
    this.side.hidden = this.header.hidden = false;
    [this.drawn.hidden, this.instead.hidden, this.panel.hidden] = [isEmpty, !isEmpty, !panel];
    const said =
      graph.arrows > graph.edges.length ? `${scope} · ${graph.edges.length} of ${graph.arrows} arrows` : scope;
    redraw(this.header, h("h2", title), h("span.muted.clipped", { title: said }, said));
    redraw(this.notices, notice);
    redraw(this.entries, entries);
    redraw(this.panel, panel || null);
    redraw(this.instead, isEmpty && emptyState(...nothing));
    if (isEmpty) return;
    this.graph.show(graph);
    if (graph.key !== this.#drawn) this.graph.fit();
    this.#drawn = graph.key;
    this.graph.select(graph.nodes.some((node) => node.id === this.#node) ? this.#node : null);
    this.graph.reveal(this.#node);
  }

  #fail(failure) {
    if (isLost(failure)) return redraw(this.notices, lostBanner(failure));
    for (const part of [this.side, this.header, this.drawn, this.panel]) part.hidden = true;
    this.instead.hidden = false;
    redraw(this.notices);
    if (failure.code !== "no_graph")
      return redraw(this.instead, trouble("The knowledge graph cannot be read", failure));
    const empty = emptyState("No knowledge graph yet", PURPOSE);
    empty.append(...advice(failure.hint));
    return redraw(this.instead, empty);
  }
}
