"""The part of the graph that a story needs.

The best matches pass some of their score to their neighbours. A node with many edges passes less to each and gets less
from each, and brings only a few, so a hub cannot flood the pack. Critical rules take their places first.
"""

from __future__ import annotations

from maestroctl.features.knowledge import markdown
from maestroctl.features.knowledge.index import open_index
from maestroctl.features.knowledge.ranking import Matches
from maestroctl.features.knowledge.sources import GRAPH, NoGraph
from maestroctl.features.knowledge.vocabulary import FIELDS, LEVELS, RETIRED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

    from maestroctl.features.knowledge.index import Index
    from maestroctl.record import Json
    from maestroctl.system.project import Project

MAX_NODES = 30
MAX_NEIGHBOURS = 8  # that one match brings
_CROWDED_RULES = 20  # the places of critical rules, when they cannot all come
_CANDIDATES = 120
_SEEDS = 12
_BATCH = 250
_FLOOR = 0.12  # of the best score, for a place in a pack that is half full
# The share of a match's score that passes along an edge, and against it.
_PULL = {
    "must_follow": (1.0, 0.3),
    "must_not_use": (0.8, 0.3),
    "implements": (0.8, 0.6),
    "coexists_with": (0.7, 0.7),
    "supersedes": (0.2, 0.8),
    "superseded_by": (0.8, 0.2),
}
_OBEYING = ("must_follow", "must_not_use")  # that a rule concerns a story says nothing of all that obeys it
_PLAIN_PULL = (0.7, 0.6)
_FAN_OUT, _FAN_IN = 0.25, 0.5  # that share shrinks by this power of the number of edges
_MANY_EDGES = 4
_WORTH = {"critical": 1.3, "high": 1.2, "low": 0.9, "deprecated": 0.7, "legacy": 0.8, "future": 0.8}
_SAID = {"": "is linked to", "superseded_by": "is superseded by", "configured_with": "is configured with"}
_COLUMNS = ("id", "file", *FIELDS)


def for_prompt(project: Project, story: str, level: str | None) -> str:
    """The pack as Markdown, or "" if there is no graph or nothing applies. Raises Problem if it cannot be read."""
    try:
        with open_index(project) as index:
            return markdown.render(assemble(index, story, level))
    except NoGraph:
        return ""


def assemble(index: Index, story: str, level: str | None) -> dict[str, Json]:
    return _Pack(index, story, level).fill()


def search(index: Index, text: str, level: str | None, most: int) -> list[dict[str, Json]]:
    """Matches alone, best first."""
    matches = Matches(index, text)
    if not matches.terms:
        matches = Matches(index, text, keep_common=True)
    best = sorted(_at_level(index, matches.best(), level), key=lambda number: not matches.says(number))[:most]
    nodes = _nodes(index, best)
    return [{**nodes[number], "reason": matches.reason(number)} for number in best]


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, numbers))


def _at_level(index: Index, numbers: list[int], level: str | None, most: int | None = None) -> list[int]:
    found: list[int] = []
    for start in range(0, len(numbers), _BATCH):
        batch = numbers[start : start + _BATCH]
        query = f"SELECT number FROM nodes WHERE level = ? AND number IN ({_listed(batch)})"
        others = {number for (number,) in index.rows(query, _other(level))}
        found += [number for number in batch if number not in others]
        if most and len(found) >= most:
            break
    return found[:most]


def _other(level: str | None) -> str | None:
    """A node with no known level is at both."""
    return LEVELS[1 - LEVELS.index(level)] if level else None


def _nodes(index: Index, numbers: Iterable[int]) -> dict[int, dict[str, Json]]:
    listed = _listed(numbers)
    nodes = {
        number: {name: value for name, value in zip(_COLUMNS, row) if name == "id" or value}
        for number, *row in index.rows(f"SELECT * FROM nodes WHERE number IN ({listed})")
    }
    for node in nodes.values():
        if node["file"] == GRAPH:
            del node["file"]
    query = f"SELECT old, id FROM successors JOIN nodes ON number = new WHERE old IN ({listed}) ORDER BY old, id"
    for old, id in index.rows(query):
        nodes[old].setdefault("successors", []).append(id)
    return nodes


class _Pack:
    def __init__(self, index: Index, story: str, level: str | None) -> None:
        self.index = index
        self.level = level
        self.matches = Matches(index, story, is_story=True)
        best = self.matches.best()
        self.own = self.matches.varied([*best[:_SEEDS], *_at_level(index, best, level, _CANDIDATES)])
        self.seeds = list(self.own)[:_SEEDS]
        self.scores = {number: self.own[number] for number in _at_level(index, list(self.own), level)}
        self.brought_by: dict[int, tuple[float, int, str, bool]] = {}  # the most given, by which seed, along which edge
        for seed in self.seeds:
            self._spread(seed)
        self.nodes = _nodes(index, {*self.scores, *self.seeds})
        for number in self.scores:
            node = self.nodes[number]
            self.scores[number] *= _WORTH.get(node.get("priority", ""), 1) * _WORTH.get(node["status"], 1)
        self.reasons: dict[int, str] = {}  # of the nodes that are chosen

    def _spread(self, seed: int) -> None:
        edges = self.index.rows(
            "SELECT far, relation, outward, level, priority FROM nodes JOIN ("
            "SELECT head AS far, relation, 1 AS outward FROM edges WHERE tail = ?1 UNION ALL "
            "SELECT tail, relation, 0 FROM edges WHERE head = ?1) ON number = far WHERE far != ?1",
            seed,
        )
        inward = sum(not outward for _, _, outward, *_ in edges)
        damping = {True: (len(edges) - inward + 1) ** -_FAN_OUT, False: (inward + 1) ** -_FAN_IN}
        own, unwanted = self.own, _other(self.level)
        offers: dict[int, tuple[float, float, str, bool]] = {}
        for far, relation, outward, level, priority in edges:
            is_one_of_many = relation in _OBEYING and not outward and far not in self.matches.scores
            if level != unwanted and not is_one_of_many:
                gift = own[seed] * _PULL.get(relation, _PLAIN_PULL)[not outward] * damping[outward]
                offer = ((gift + own.get(far, 0)) * _WORTH.get(priority, 1), gift, relation, bool(outward))
                offers[far] = max(offer, offers.get(far, offer))
        for far in sorted(offers, key=lambda far: (-offers[far][0], far))[:MAX_NEIGHBOURS]:
            _, gift, relation, outward = offers[far]
            gift *= min(1, (_MANY_EDGES / self._degree(far)) ** 0.5)
            self.scores[far] = self.scores.get(far, own.get(far, 0)) + gift
            if far not in self.brought_by or gift > self.brought_by[far][0]:
                self.brought_by[far] = (gift, seed, relation, outward)

    def _degree(self, number: int) -> int:
        query = "SELECT (SELECT count(*) FROM edges WHERE tail = ?1) + (SELECT count(*) FROM edges WHERE head = ?1)"
        return int(self.index.rows(query, number)[0][0])

    def fill(self) -> dict[str, Json]:
        rules = self._take_critical_rules()
        # The best matches come whatever their neighbours have gathered.
        ranked = sorted(self.scores, key=lambda number: (number not in self.seeds[:3], -self.scores[number], number))
        floor = _FLOOR * max((self.matches.scores.get(number, 0) for number in ranked), default=0)
        for number in ranked:
            if len(self.reasons) < (MAX_NODES if self.scores[number] >= floor else MAX_NODES // 2):
                self._take(number)
        nodes = _nodes(self.index, self.reasons)
        listed = _listed(nodes)
        edges = self.index.rows(f"SELECT * FROM edges WHERE tail IN ({listed}) AND +head IN ({listed})")
        return {
            "terms": self.matches.terms,
            "nodes": [{**nodes[number], "reason": reason} for number, reason in self.reasons.items()],
            "edges": [
                {"from": nodes[tail]["id"], "to": nodes[head]["id"], "relation": relation, "note": note}
                for tail, relation, head, note in sorted(edges)
            ],
            "critical_rules_left_out": sum(rule not in self.reasons for rule in rules),
        }

    def _take_critical_rules(self) -> list[int]:
        """Put the critical rules into the pack. Returns them all, taken or not."""
        query = "SELECT number FROM nodes WHERE priority = 'critical' AND type = 'rule' AND status = 'current'"
        rules = [number for (number,) in self.index.rows(query)]
        rules.sort(key=lambda number: (-self.scores.get(number, self.matches.scores.get(number, 0)), number))
        taken = rules if len(rules) <= MAX_NODES else rules[:_CROWDED_RULES]
        self.reasons.update(dict.fromkeys(taken, "critical rule"))
        return rules

    def _take(self, number: int) -> None:
        """A retired node comes with its successors, or not at all."""
        node = self.nodes[number]
        wanted = {number: self._reason(number)}
        if node["status"] in RETIRED:
            for (new,) in self.index.rows("SELECT new FROM successors WHERE old = ? ORDER BY new", number):
                wanted[new] = f"successor of {node['id']}"
        new_ones = {each: reason for each, reason in wanted.items() if each not in self.reasons}
        if len(self.reasons) + len(new_ones) <= MAX_NODES:
            self.reasons.update(new_ones)

    def _reason(self, number: int) -> str:
        is_match = number in self.matches.scores
        if number not in self.brought_by or (is_match and self.matches.says(number)):
            return self.matches.reason(number)
        _, seed, relation, outward = self.brought_by[number]
        name, verb = self.nodes[seed]["id"], _SAID.get(relation, relation.replace("_", " "))
        return f"{name} {verb} it" if outward else f"it {verb} {name}"
