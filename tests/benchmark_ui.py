"""The builder's speed in Chromium, which needs Playwright:  python3 tests/benchmark_ui.py [ROUNDS]

Each round takes a new tab. Opening runs from asking the real server for the file to the frame after the graph is drawn.
Then a card is dragged, a step for each frame, and dropped. Times are medians of the rounds; frames are of all of them.
"""

import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmark import CHECKOUT, chain, diamonds
from frontends.web import chromium

SIZES = (50, 500)
SHAPES = {"chain": (chain, "n2"), "forks": (diamonds, "d0")}  # each with the card that is dragged
TOOLS = """() => {
  window.frame = () => new Promise(requestAnimationFrame);
  window.painted = () => frame().then(() => new Promise((resolve) => setTimeout(resolve)));
}"""
OPEN = """async ([path, card]) => {
  const start = performance.now();
  const drawn = new Promise((resolve) => {
    const watcher = new MutationObserver(() => document.querySelector(card) && resolve(watcher.disconnect()));
    watcher.observe(document.body, {childList: true, subtree: true});
  });
  location.hash = `#/build?path=${path}`;
  await drawn.then(painted);
  return performance.now() - start;
}"""
WATCH = """() => {
  window.watched = (async () => {
    let released;
    const dropped = new Promise((resolve) => {
      const release = () => (released = performance.now(), painted().then(() => resolve(performance.now() - released)));
      addEventListener("pointerup", release, {capture: true, once: true});
    });
    const times = [];
    while (await frame() && !released) times.push(performance.now());
    return [times.slice(1).map((time, place) => time - times[place]), await dropped];
  })();
}"""


def one_round(browser, address, path, node):
    card = f'.node[data-id="{node}"]'
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.goto(address)
        with page.expect_response("**/api/validate"):
            page.get_by_role("link", name="Build").click()
        page.evaluate(TOOLS)
        with page.expect_response("**/api/validate"):
            opening = page.evaluate(OPEN, [path, card])
        page.wait_for_timeout(300)  # for the findings to be shown
        box = page.locator(card).bounding_box()
        page.mouse.move(box["x"] + 60, box["y"] + 20)
        page.mouse.down()
        page.evaluate(WATCH)
        page.mouse.move(box["x"] + 360, box["y"] + 80, steps=60)
        page.mouse.up()
        frames, dropping = page.evaluate("watched")
        assert page.locator(card).bounding_box()["x"] > box["x"] + 250  # a drag that does nothing is smooth too
        page.get_by_role("button", name="Discard").click()  # or the server would keep the move for the next round
        page.wait_for_timeout(1000)
    return opening, frames, dropping


def report(browser, address, root, rounds):
    print(f"Chromium {browser.version}\n")
    print("| Workflow | Opens, ms | Times the smallest | Frame in a drag, ms | Its 95th percentile | Drop, ms |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (shape, node) in SHAPES.items():
        paths = [f".maestro/workflows/{name}{size}.yaml" for size in SIZES]
        for size, path in zip(SIZES, paths):
            (root / path).write_text(shape(size))
        taken = [[one_round(browser, address, path, node) for path in paths] for _ in range(rounds)]
        smallest = statistics.median(row[0][0] for row in taken)
        for size, results in zip(SIZES, zip(*taken)):
            openings, frames, drops = zip(*results)
            opening, frames = statistics.median(openings), [frame for some in frames for frame in some]
            slow, drop = statistics.quantiles(frames, n=20)[-1], statistics.median(drops)
            cells = (
                f"{opening:.0f} | {opening / smallest:.1f} | {statistics.median(frames):.1f} | {slow:.1f} | {drop:.0f}"
            )
            print(f"| {name}, {size} nodes | {cells} |", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        root = Path(folder)
        (root / ".maestro/workflows").mkdir(parents=True)
        serve = [sys.executable, str(CHECKOUT / "maestroctl"), "ui", "--port", "0", "--no-open", "--root", folder]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = re.search(r"http://[\w.:/#=-]+", server.stdout.readline())[0]
                report(chromium.launch(driver), address, root, int(sys.argv[1]) if sys.argv[1:] else 7)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
