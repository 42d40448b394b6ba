// The handle between a side panel and the canvas.
import { h } from "../app/dom.js";

const LEAST = 280;
const STEP = 24;

// `side` is 1 if the panel lies to the left of the handle, and -1 if to the right.
export function splitter(panel, name, side) {
  const setting = `maestro.width:${name}`;
  const resize = (width) => {
    panel.style.width = `${Math.round(Math.max(LEAST, width))}px`;
    localStorage.setItem(setting, panel.style.width);
  };
  const handle = h(".splitter", {
    role: "separator",
    tabindex: 0,
    "aria-orientation": "vertical",
    "aria-label": `Width of the ${name}`,
    onpointerdown: (event) => {
      event.preventDefault();
      handle.setPointerCapture(event.pointerId);
    },
    onpointermove: ({ pointerId, clientX }) => {
      const { left, right } = panel.getBoundingClientRect();
      if (handle.hasPointerCapture(pointerId)) resize(side > 0 ? clientX - left : right - clientX);
    },
    onkeydown: ({ key }) => {
      const way = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (way) resize(panel.offsetWidth + way * side * STEP);
    },
  });
  panel.style.width = localStorage.getItem(setting) ?? "";
  return handle;
}
