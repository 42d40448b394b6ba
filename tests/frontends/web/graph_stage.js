// A page with nothing but a GraphView. `told` lists what the view has called back.
import { GraphView } from "../../../maestroctl/frontends/web/page/graph/view.js";

window.stage = (graph, editable) => {
  const names = ["Select", "SelectEdge", "Open", "Move", "Connect", "Retarget", "Delete", "DropType"];
  const told = (window.told = []);
  const on = names.map((name) => [`on${name}`, (...given) => told.push([name, ...given])]);
  document.body.replaceChildren();
  window.graph = graph;
  window.view = new GraphView(document.body, { editable, ...Object.fromEntries(on) });
  window.view.show(graph);
};
