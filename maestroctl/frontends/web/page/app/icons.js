import { svg } from "./dom.js";

// Each is one stroked path on a grid of 24.
export const ICONS = {
  logo: "M6 17V8l6 6 6-6v9",
  agent:
    "M12 3l1.9 5.6a2 2 0 001.3 1.3L21 12l-5.8 2.1a2 2 0 00-1.3 1.3L12 21l-1.9-5.6a2 2 0 00-1.3-1.3L3 12l5.8-2.1a2 2 0 001.3-1.3z",
  script: "M5 7l5 5-5 5M13 17h6",
  gate: "M12 11a3.5 3.5 0 100-7 3.5 3.5 0 000 7zM5 20a7 6 0 0114 0",
  interview: "M5 5h14a1 1 0 011 1v9a1 1 0 01-1 1h-8l-4 4v-4H5a1 1 0 01-1-1V6a1 1 0 011-1zM8 9h8M8 12h5",
  parallel: "M12 3v5M5 21v-7a3 3 0 013-3h8a3 3 0 013 3v7M12 8v13",
  wait: "M12 20a8 8 0 100-16 8 8 0 000 16zM12 8v4l3 2",
  subworkflow: "M9 9h11v11H9zM15 5V4H4v11h1",
  done: "M5 12.5l4.5 4.5L19 7.5",
  failed: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  running: "M8 5.5v13l10.5-6.5z",
  waiting: "M9 6v12M15 6v12",
  pending: "M12 18a6 6 0 100-12 6 6 0 000 12z",
  skipped: "M5 7l6 5-6 5M13 7l6 5-6 5",
  cancelled: "M12 20a8 8 0 100-16 8 8 0 000 16zM6.5 6.5l11 11",
  warning: "M12 4l9 16H3zM12 10v4.5M12 17.2v.1",
  error: "M12 21a9 9 0 100-18 9 9 0 000 18zM12 7.5v5.5M12 16.2v.1",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  target: "M12 18a6 6 0 100-12 6 6 0 000 12zM12 3v5M12 16v5M3 12h5M16 12h5",
  rule: "M12 3l7.5 3v6c0 4.5-3 7.5-7.5 9-4.5-1.5-7.5-4.5-7.5-9V6z",
  pattern: "M4 4h6.5v6.5H4zM13.5 4H20v6.5h-6.5zM4 13.5h6.5V20H4zM13.5 13.5H20V20h-6.5z",
  component: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  interface: "M9 3v5M15 3v5M6 8h12v4a6 6 0 01-12 0zM12 18v3",
  abstraction: "M12 3l9 9-9 9-9-9z",
  datastore: "M5 6a7 3 0 1014 0A7 3 0 105 6v12a7 3 0 0014 0V6M5 12a7 3 0 0014 0",
  external: "M14 4h6v6M20 4l-9 9M18 14v6H4V6h6",
  search: "M11 17.5a6.5 6.5 0 100-13 6.5 6.5 0 000 13zM16 16l4.5 4.5",
  undo: "M8.5 5L4 9.5 8.5 14M4 9.5h10.5a5 5 0 010 10H11",
  redo: "M15.5 5L20 9.5 15.5 14M20 9.5H9.5a5 5 0 000 10H13",
  tidy: "M9 4h6v5H9zM3.5 15h6v5h-6zM14.5 15h6v5h-6zM12 9v3M6.5 15v-3h11v3",
  shortcuts: "M12 21a9 9 0 100-18 9 9 0 000 18zM9.5 9.5a2.5 2.5 0 114 2c-1 .7-1.5 1-1.5 2M12 16.7v.1",
  start: "M6 21V4M6 4.5h12l-3 4 3 4H6",
  trash: "M4.5 7h15M9.5 7V4h5v3M6.5 7l1 13h9l1-13",
  up: "M6 14.5l6-6 6 6",
  down: "M6 9.5l6 6 6-6",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  close: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  chevron: "M9.5 6l6 6-6 6",
  keyboard: "M4 6h16a1 1 0 011 1v10a1 1 0 01-1 1H4a1 1 0 01-1-1V7a1 1 0 011-1zM7.5 10h.1M12 10h.1M16.5 10h.1M8 14.5h8",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  theme: "M12 21a9 9 0 100-18 9 9 0 000 18zM12 3v18M12 8l5-2.5M12 13l8.5-4M12 18l8.5-4",
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}
