// The frame: three views, of which one is shown. Each is made when it is first wanted.
//
// A view is a class. Its constructor takes its element and the project (null from a file), and it has
// `show(given)`, called with the address's values, and `hide()`.
import { Board } from "../board/board.js";
import { Builder } from "../builder/builder.js";
import { Knowledge } from "../knowledge/knowledge.js";
import { current, linkTo } from "./address.js";
import { connect, served, tokenInAddress } from "./api.js";
import { h, replace } from "./dom.js";
import { icon } from "./icons.js";
import { described, emptyState, iconButton } from "./widgets.js";

const VIEWS = {
  build: { title: "Build", View: Builder },
  runs: { title: "Runs", View: Board, needsServer: true },
  knowledge: { title: "Knowledge", View: Knowledge, needsServer: true },
};

function setTheme(theme) {
  if (theme) document.documentElement.dataset.theme = theme;
}

function switchTheme() {
  const theme = getComputedStyle(document.documentElement).colorScheme === "dark" ? "light" : "dark";
  localStorage.setItem("maestro.theme", theme);
  setTheme(theme);
}

function navigate(tabs, project) {
  if (tokenInAddress()) return location.reload();
  const { view, given } = current();
  const wanted = tabs.find((tab) => tab.name === view) ?? tabs[0];
  if (wanted.name !== view) history.replaceState(null, "", linkTo(wanted.name));
  for (const tab of tabs) {
    if (tab !== wanted && !tab.element.hidden) tab.view?.hide();
    tab.element.hidden = tab !== wanted;
    tab.link.setAttribute("aria-current", tab === wanted ? "page" : "false");
  }
  if (wanted.needsServer && !served) {
    return replace(
      wanted.element,
      emptyState("This needs the server", "Start it with `./maestro ui` in your project."),
    );
  }
  wanted.view ??= new wanted.View(wanted.element, project);
  return wanted.view.show(given);
}

async function start() {
  setTheme(localStorage.getItem("maestro.theme"));
  const tabs = Object.entries(VIEWS).map(([name, view]) => ({
    ...view,
    name,
    link: h("a", { href: linkTo(name) }, view.title),
    element: h(`section.view.view-${name}`, { hidden: true }),
  }));
  const where = h("span.where", served ? "" : "Opened from a file");
  const main = h(
    "main",
    tabs.map((tab) => tab.element),
  );
  const brand = h("span.brand", h("span.mark", icon("logo")), "Maestro");
  const links = h(
    "nav",
    tabs.map((tab) => tab.link),
  );
  const bar = h("header.top", brand, links, where, iconButton("theme", "Light or dark", switchTheme));
  document.body.append(bar, main, h(".toasts", { role: "status" }));
  let project = null;
  try {
    project = served ? await connect() : null;
  } catch (failure) {
    addEventListener("hashchange", () => tokenInAddress() && location.reload());
    return replace(main, emptyState("Not connected", described(failure)));
  }
  if (project) Object.assign(where, { textContent: project.root.split("/").pop(), title: project.root });
  addEventListener("hashchange", () => navigate(tabs, project));
  return navigate(tabs, project);
}

start();
