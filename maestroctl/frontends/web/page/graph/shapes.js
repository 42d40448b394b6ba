// The elements of a drawing: cards and marks in HTML, and wires in SVG.
import { h, replace, svg } from "../app/dom.js";
import { ICONS, icon } from "../app/icons.js";
import { statusChip } from "../app/widgets.js";
import { centre, distance } from "./geometry.js";
import { LINE, capText, edgeText, oneLine } from "./wording.js";

const RADIUS = 10;
const ARROW = { length: 7, half: 4 };

export function put(element, { x, y, w, h: height }) {
  Object.assign(element.style, { left: `${x}px`, top: `${y}px`, width: `${w}px`, height: `${height}px` });
  return element;
}

export function fillCard(element, node, size, editable) {
  const [title, subtitle] = [oneLine(node.title ?? node.id), oneLine(node.subtitle)];
  const badges = (node.badges ?? []).map(oneLine);
  const status = Object.hasOwn(ICONS, node.status) && node.status;
  const statusWord = node.statusWord ?? status;
  const picture = [node.icon, node.type, "pending"].find((name) => Object.hasOwn(ICONS, name));
  const said = [title, node.type, subtitle, ...badges, statusWord, node.problem && `has a ${node.problem} mark`];
  element.className = classes("node", `type-${word(node.type)}`, status && `is-${status}`, {
    long: size.isLong,
    crowded: size.isCrowded,
    [`has-${word(node.problem)}`]: node.problem,
  });
  element.dataset.id = node.id;
  element.title = [title, subtitle, badges.join(" · ")].filter(Boolean).join("\n");
  element.setAttribute("aria-label", [...new Set(said.filter(Boolean))].join(", "));
  element.style.setProperty("--tone", node.tone ?? null);
  element.style.setProperty("--share", node.meter?.share ?? null);
  const details = [subtitle && h("span.node-subtitle", subtitle), badges.map((badge) => h("span.node-badge", badge))];
  replace(
    element,
    h("span.node-icon", icon(picture)),
    h(".node-text", h(".node-title", title), (subtitle || badges.length > 0) && h(".node-details", details)),
    node.opens ? h("span.node-opener", { title: "Open (Enter)" }, icon("chevron")) : null,
    node.meter && h("span.node-meter", { "data-open-ended": node.meter.isOpenEnded }),
    status && statusChip(status, statusWord),
    node.problem ? h(`span.node-problem.is-${word(node.problem)}`, icon(node.problem)) : null,
    editable && h("span.port", { title: "Drag to connect (C)" }),
  );
}

export function fillMark(element, box, size) {
  element.className = `terminal terminal-${box.role}`;
  element.title = box.role === "unknown" ? `There is no “${box.text}” here` : "";
  replace(element, size.lines[0]);
}

// `texts` has the wrapped `label` and `cap`, and the `target` node.
export function fillWire(element, wire, edge, texts) {
  const isDashed = wire.back && texts.isFlow;
  const name = edge ? "edge" : "edge-in";
  const weight = isDashed || edge?.returns ? edge?.weight : null;
  element.setAttribute(
    "class",
    classes(name, edge && `kind-${word(edge.kind)}`, { back: isDashed, taken: edge?.taken, weighed: weight }),
  );
  element.style.setProperty("--share", weight ?? null);
  // Dashes begin at the target, so that those of a bundle fall on each other.
  const line = path(shortened(wire.points).reverse());
  const head = wire.points.at(-1);
  const tip = edge && `${edge.from} → ${edge.to}${edge.label || edgeText(edge) ? `\n${edge.label || edge.kind}` : ""}`;
  if (edge) element.dataset.id = edge.id;
  else delete element.dataset.id;
  replace(
    element,
    edge && [svg("title", tip), svg("path.edge-reach", { d: line })],
    svg("path.edge-line", { d: line }),
    svg("path.edge-arrow", { d: arrow(wire.points) }),
    wire.label && text("edge-label", wire.label, texts.label.lines),
    wire.cap && text("edge-cap", wire.cap, [capText(texts.target)]),
    edge && texts.editable && svg("circle.edge-head", { cx: head.x, cy: head.y, r: 6 }),
  );
}

function text(name, rect, lines) {
  const { x, y } = centre(rect);
  const top = y - ((lines.length - 1) * LINE) / 2;
  return svg(
    `g.${name}`,
    svg("rect", { x: rect.x, y: rect.y, width: rect.w, height: rect.h, rx: name === "edge-cap" ? 10 : 6 }),
    lines.map((line, number) => svg("text", { x, y: top + number * LINE }, line)),
  );
}

function toward(from, to, length) {
  const share = length / (Math.hypot(to.x - from.x, to.y - from.y) || 1);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

function shortened(points) {
  return [...points.slice(0, -1), toward(points.at(-1), points.at(-2) ?? points[0], ARROW.length - 2)];
}

export function path(points) {
  const at = ({ x, y }) => `${x} ${y}`;
  const bends = points.slice(1, -1).map((corner, place) => {
    const [before, after] = [points[place], points[place + 2]];
    const radius = Math.min(RADIUS, distance(before, corner) / 2, distance(corner, after) / 2);
    return `L${at(toward(corner, before, radius))}Q${at(corner)} ${at(toward(corner, after, radius))}`;
  });
  return `M${at(points[0])}${bends.join("")}L${at(points.at(-1))}`;
}

export function arrow(points) {
  const [tip, base] = [1, 1 + ARROW.length].map((back) => toward(points.at(-1), points.at(-2) ?? points[0], back));
  const [dx, dy] = [tip.y - base.y, base.x - tip.x].map((part) => (part * ARROW.half) / ARROW.length);
  return `M${tip.x} ${tip.y}L${base.x + dx} ${base.y + dy}L${base.x - dx} ${base.y - dy}Z`;
}

function word(name) {
  return String(name).replace(/[^\w-]/g, "-");
}

function classes(...names) {
  const switches = names.pop();
  return [...names, ...Object.keys(switches).filter((name) => switches[name])].filter(Boolean).join(" ");
}
