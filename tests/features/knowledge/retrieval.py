"""Recall of packs, against an unranked keyword search:  python3 tests/features/knowledge/retrieval.py [tuning|held_out]

The keyword search takes a story's words of three letters or more, less the same stop words, and 20 of the nodes that
have any of them, unstemmed and at random. It then adds their neighbours, up to 30 nodes. It is drawn 50 times.
"""

import random
import re
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import mean
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[2]))

from maestroctl.features.knowledge import graph, pack, sources, terms  # noqa: E402
from maestroctl.features.knowledge.index import open_index  # noqa: E402
from maestroctl.syntax import yaml  # noqa: E402
from maestroctl.system.project import Project  # noqa: E402
from maestroctl.system.project.library import Library  # noqa: E402

STORIES = yaml.load((HERE / "stories.yaml").read_text())
REQUESTS = yaml.load((HERE / "requests.yaml").read_text())


class Score(NamedTuple):
    recall: float
    precision: float
    size: float


def keyword_search(knowledge, story, chance):
    wanted = {word for word in re.findall(r"[a-z0-9]{3,}", story.lower()) if terms.counted(word)}
    texts = {e.id: f"{e.id} {e.description} {e.tag} {e.component} {e.path}" for e in knowledge.entries.values()}
    hits = [id for id, text in texts.items() if not wanted.isdisjoint(re.findall(r"[a-z0-9]+", text.lower()))]
    hits = chance.sample(hits, min(len(hits), 20))
    ends = [(link.tail, link.head) for link in knowledge.links]
    near = [head if tail == hit else tail for hit in hits for tail, head in ends if hit in (tail, head)]
    return list(dict.fromkeys(hits + near))[:30]


def score(found_and_relevant):
    rows = [(len({*found} & {*relevant}), len(relevant), len(found)) for found, relevant in found_and_relevant]
    return Score(*map(mean, zip(*((right / due, right / max(size, 1), size) for right, due, size in rows))))


def measure(root, part, draws=50):
    """The scores of packs, and of the keyword search."""
    (root / ".maestro").mkdir(exist_ok=True)
    shutil.copy(HERE / "boxoffice.dot", root / ".maestro/knowledge.dot")
    project, chance = Project(str(root)), random.Random(0)
    knowledge = graph.load(Library(project))
    cases = [(case["story"], case["relevant"]) for case in STORIES[part]]
    assert all(id in knowledge.entries for _, relevant in cases for id in relevant)
    with open_index(project) as index:
        packs = [([node["id"] for node in pack.assemble(index, story, None)["nodes"]], due) for story, due in cases]
    return score(packs), score((keyword_search(knowledge, story, chance), due) for story, due in cases * draws)


def measure_requests(root, part):
    """The scores of packs from the graph that a project starts with, over all nodes but the rule that always comes."""
    (root / ".maestro").mkdir(exist_ok=True)
    (root / ".maestro/knowledge.dot").write_text(sources.DEFAULT)
    cases = REQUESTS[part]
    with open_index(Project(str(root))) as index:
        packs = [pack.assemble(index, case["story"], None)["nodes"][1:] for case in cases]
    right = sum(node["id"] in case["relevant"] for nodes, case in zip(packs, cases) for node in nodes)
    served = sum(map(len, packs))
    return Score(right / sum(len(case["relevant"]) for case in cases), right / served, served / len(cases))


def _print_row(title, name, found):
    print(f"| {title.replace('_', ' ')} | {name} | {found.recall:.2f} | {found.precision:.2f} | {found.size:.1f} |")


def main():
    print("| Stories | Search | Recall | Precision | Nodes |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:] or STORIES:
            for name, found in zip(("`pack`", "keywords"), measure(Path(folder), part)):
                _print_row(f"{len(STORIES[part])}, {part}", name, found)
        for part in sys.argv[1:] or REQUESTS:
            _print_row(f"{len(REQUESTS[part])} everyday, {part}", "`pack`", measure_requests(Path(folder), part))


if __name__ == "__main__":
    main()
