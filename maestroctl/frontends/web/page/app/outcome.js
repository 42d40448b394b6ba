// The server's word on what happens next in a run. Its view must offer `copy` as an action.
import { h } from "./dom.js";
import { command } from "./reading.js";
import { prose } from "./widgets.js";

export function whatNext(next) {
  const ways = next.commands.map((way) => [h("small.muted", prose(way.label)), command(way.command)]);
  return h(".what-next", { "data-state": next.state }, h("p", prose(next.text)), ways);
}
