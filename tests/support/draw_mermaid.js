// node draw_mermaid.js JSDOM MERMAID: render each line's flowchart, and print what was drawn. Both are JSON.
const fs = require("fs");
const readline = require("readline");
const [jsdom, mermaid] = process.argv.slice(2);
const { window } = new (require(jsdom).JSDOM)("<!doctype html><main></main>", { runScripts: "dangerously" });
const { document } = window;

// jsdom lays nothing out, so every text gets the same size. An arrow may then miss its box, and Mermaid puts the whole
// box, label and all, through `btoa`.
window.btoa = (text) => Buffer.from(text).toString("base64");
window.SVGElement.prototype.getBBox = () => ({ x: 0, y: 0, width: 60, height: 20 });
window.structuredClone = structuredClone;
const script = document.createElement("script");
script.textContent = fs.readFileSync(`${mermaid}/dist/mermaid.min.js`, "utf8");
document.head.append(script);

function text(element) {
  element.querySelectorAll("br").forEach((br) => br.replaceWith("\n"));
  return element.textContent.replaceAll("\u2060", "");
}

async function draw(source) {
  const page = document.querySelector("main");
  page.innerHTML = (await window.mermaid.render("chart", source)).svg;
  const { db } = await window.mermaid.mermaidAPI.getDiagramFromText(source);
  const box = (id) => text(page.querySelector(`.node[id*="-${id}-"]`));
  const label = (id) => text(page.querySelector(`.edgeLabel [data-id="${id}"]`));
  const setting = (styles, name) => styles?.find((style) => style.startsWith(`${name}:`))?.split(":")[1] ?? "";
  const { nodes, edges } = db.getData();
  return {
    boxes: nodes.filter((n) => !n.isGroup).map((n) => [box(n.id), n.shape, setting(n.cssCompiledStyles, "fill")]),
    arrows: edges.map((e) => [box(e.start), box(e.end), label(e.id), setting(e.style, "stroke-dasharray")]),
    clusters: page.querySelectorAll(".cluster").length,
  };
}

readline.createInterface({ input: process.stdin }).on("line", async (line) => {
  const drawn = await draw(JSON.parse(line)).catch((error) => ({ error: String(error) }));
  console.log(JSON.stringify(drawn));
});
