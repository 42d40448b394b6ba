// The frame: several views, of which one is shown. Each is made when it is first wanted.
//
// A view is a class. Its constructor takes its element and the project (null from a file), and it has
// `show(given)`, called with the address's values, and `hide()`.
import { Board } from "../board/board.js";
import { Builder } from "../builder/builder.js";
import { Inbox } from "../inbox/inbox.js";
import { notifier } from "../inbox/notifier.js";
import { waiting } from "../inbox/waiting.js";
import { Knowledge } from "../knowledge/knowledge.js";
import { Stats } from "../stats/stats.js";
import { current, linkTo } from "./address.js";
import { connect, served, TOKEN_KEY } from "./api.js";
import { h, replace } from "./dom.js";
import { keepWanted, restartsWithToken, takeWanted } from "./entrance.js";
import { icon } from "./icons.js";
import { setCount, setTitle } from "./title.js";
import { described, emptyState, iconButton } from "./widgets.js";

// The page opens on the first that it can show.
const VIEWS = {
  inbox: { title: "Inbox", View: Inbox, needsServer: true },
  runs: { title: "Runs", View: Board, needsServer: true },
  stats: { title: "Stats", View: Stats, needsServer: true },
  build: { title: "Build", View: Builder },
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
  const { view, given } = current();
  const wanted = tabs.find((tab) => tab.name === view) ?? tabs.find((tab) => served || !tab.needsServer);
  if (wanted.name !== view) history.replaceState(null, "", linkTo(wanted.name));
  const isOther = wanted.element.hidden;
  for (const tab of tabs) {
    if (tab !== wanted && !tab.element.hidden) tab.view?.hide();
    tab.element.hidden = tab !== wanted;
    tab.link.setAttribute("aria-current", tab === wanted ? "page" : "false");
  }
  if (isOther) setTitle(wanted.title);
  if (wanted.needsServer && !served) {
    return replace(
      wanted.element,
      emptyState("This needs the server", "Start it with `./maestro ui` in your project."),
    );
  }
  wanted.view ??= new wanted.View(wanted.element, project);
  return wanted.view.show(given);
}

// What waits is counted in every view.
function keepCount(link, project) {
  const badge = link.appendChild(h("span.count", { hidden: true }));
  notifier.start(project);
  waiting.listen(({ needs, failure }) => {
    setCount(needs.length);
    Object.assign(badge, { textContent: needs.length, hidden: needs.length === 0 });
    badge.classList.toggle("stale", Boolean(failure));
  });
  waiting.start();
}

// The token may come in this tab's address, or in another tab's.
function awaitToken(main, failure) {
  keepWanted(location.hash);
  addEventListener("hashchange", (event) => restartsWithToken(event) || keepWanted(location.hash));
  addEventListener("storage", ({ key }) => key === TOKEN_KEY && location.reload());
  replace(main, emptyState("Not connected", described(failure)));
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
  const brand = h("span.brand", h("span.mark", icon("logo")), h("span.name", "Maestro"));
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
    return awaitToken(main, failure);
  }
  if (project) {
    takeWanted(); // which is of no more use
    Object.assign(where, { textContent: project.root.split("/").pop(), title: project.root });
    keepCount(tabs[0].link, project);
  }
  addEventListener("hashchange", (event) => (served && restartsWithToken(event)) || navigate(tabs, project));
  return navigate(tabs, project);
}

start();
