"""How well each node matches a text.

Each of the text's terms adds to a node's score: its weight in the text, times its rarity in the graph, times BM25's
measure of how much the node is about it. A related word stands in for a term, at a discount.
A plain word, such as "keep", adds to the score of a node that matches, and makes no match by itself.
"""

from __future__ import annotations

from math import log

from maestroctl.features.knowledge import terms
from maestroctl.features.knowledge.full_text import stems
from maestroctl.features.knowledge.index import Index

MAX_TERMS = 32
_MAX_WORDS = 400  # the most frequent are looked up, to find the terms among them
_WIDENED_TERMS = 12
_LEADERS = 3
_FADING = 0.2
_ALIKE, _CONCERN = 0.5, 0.35
_COLUMN_WEIGHTS = "6.0, 3.0, 1.0, 0.5"  # name, tags, description, rest
# BM25 costs a look-up a node. For a word that so many nodes have, it is enough to know which it names or tags.
_COMMON = 200
_IN_NAME, _ELSEWHERE = 1.8, 1.0


class Matches:
    """`scores` has each node that matches, by its number. Only in a story are some words there by chance."""

    def __init__(self, index: Index, text: str, *, is_story: bool = False, keep_common: bool = False) -> None:
        self._index = index
        self._size: int = index.fact("nodes")
        self._found: dict[str, dict[int, float]] = {}
        self._related: dict[str, list[tuple[str, bool]]] = {}
        self.scores: dict[int, float] = {}
        self.terms: list[str] = []
        self._leaders: list[int] = []  # for each term, the nodes that are most about it
        self._plain: set[str] = set()  # the terms that make no match
        self._meant: set[int] = set()  # the nodes that another term has found
        for word, stem, count in _by_frequency(terms.counted(text, keep_common=keep_common)):
            if len(self.terms) < MAX_TERMS:
                if is_story and terms.is_plain(word):
                    self._plain.add(word)
                self._add(word, stem, 1 + log(count) if count > 1 else count)
        self._meant |= self._named_by_plain_words()
        self.scores = {number: score for number, score in self.scores.items() if number in self._meant}

    def _named_by_plain_words(self) -> set[int]:
        """Find the nodes for which such words are terms of the project: a tag, or all of the id, as with `checks`."""
        tagged: set[int] = set()
        hits: dict[int, int] = {}
        for word in self._plain.intersection(self.terms):
            tagged.update(self._numbers(f"tags: {_phrase(word)}"))
            for number in self._numbers(f"name: {_phrase(word)}"):
                hits[number] = hits.get(number, 0) + 1
        unsure = ", ".join(map(str, hits.keys() - self._meant - tagged))
        ids = self._index.rows(f"SELECT number, id FROM nodes WHERE number IN ({unsure})")
        return tagged | {number for number, id in ids if hits[number] >= len(terms.of_name(id))}

    def _add(self, word: str, stem: str, weight: float) -> None:
        widened = len(self._related) < _WIDENED_TERMS and word not in self._plain
        rows = self._index.rows("SELECT word, is_concern FROM related WHERE stem = ?", stem) if widened else []
        related = [(other, is_concern) for other, is_concern in rows if self._is_telling(other)]
        if related:
            self._related[word] = related
        rarity = self._rarity(len(self._having(word)))
        gains = {number: rarity * strength for number, strength in self._having(word).items()}
        for number, gain in self._by_any([other for other, is_concern in related if not is_concern]).items():
            if gain * _ALIKE > gains.get(number, 0):
                gains[number] = gain * _ALIKE
        for number, gain in self._by_any([other for other, is_concern in related if is_concern]).items():
            gains[number] = gain * _CONCERN + gains.get(number, 0)
        if gains:
            self.terms.append(word)
            self._leaders += _ranked(self._having(word) or gains)[:_LEADERS]
        if word not in self._plain:
            self._meant.update(gains)
        for number, gain in gains.items():
            self.scores[number] = self.scores.get(number, 0) + gain * weight

    def _is_telling(self, word: str) -> bool:
        """A stand-in that much of a large graph has would cost time, and rank nothing."""
        having = self._index.rows("SELECT count(*) FROM words WHERE words MATCH ?", _phrase(word))[0][0]
        return 0 < int(having) <= max(_COMMON, self._size // 5) and bool(self._having(word))

    def _by_any(self, words: list[str]) -> dict[int, float]:
        """Words that stand for one thing are as common as all of them together."""
        best: dict[int, float] = {}
        for word in words:
            for number, strength in self._having(word).items():
                if strength > best.get(number, 0):
                    best[number] = strength
        rarity = self._rarity(len(best))
        return {number: rarity * strength for number, strength in best.items()}

    def _rarity(self, having: int) -> float:
        return log(1 + (self._size - having + 0.5) / (having + 0.5))

    def _having(self, word: str) -> dict[int, float]:
        if word not in self._found:
            self._found[word] = self._look_up(_phrase(word))
        return self._found[word]

    def _look_up(self, phrase: str) -> dict[int, float]:
        """A word that many descriptions mention may still be the name or tag of few nodes, and says more of those."""
        numbers = self._numbers(phrase)
        if not numbers:
            return {}
        named = self._numbers(f"{{name tags}}: {phrase}")
        if len(numbers) > _COMMON:
            strengths = {**dict.fromkeys(numbers, _ELSEWHERE), **dict.fromkeys(named, _IN_NAME)}
        else:
            strengths = self._bm25(phrase, len(numbers))
        lift = (1 + self._rarity(len(named)) / self._rarity(len(numbers))) / 2
        for number in named:
            strengths[number] *= lift
        return strengths

    def _bm25(self, phrase: str, having: int) -> dict[int, float]:
        """Less FTS5's own rarity, which is nothing for a word that half of the nodes have, as in a small graph."""
        theirs = max(log((self._size - having + 0.5) / (having + 0.5)), 1e-6)
        query = f"SELECT rowid, bm25(words, {_COLUMN_WEIGHTS}) / ? FROM words WHERE words MATCH ?"
        return dict(self._index.rows(query, -theirs, phrase))

    def _numbers(self, query: str) -> list[int]:
        joined = self._index.rows("SELECT group_concat(rowid) FROM words WHERE words MATCH ?", query)[0][0]
        return list(map(int, joined.split(","))) if joined else []

    def best(self) -> list[int]:
        return _ranked(self.scores)

    def varied(self, best: list[int]) -> dict[int, float]:
        """The scores of these and of each term's leaders, best first. Each repeat of one set of terms counts less."""
        repeats: dict[tuple[bool, ...], int] = {}
        faded = {}
        leaders = [number for number in self._leaders if number in self.scores]
        for number in _ranked({number: self.scores[number] for number in (*best, *leaders)}):
            has = tuple([number in self._found[word] for word in self.terms])
            repeats[has] = repeats.get(has, -1) + 1
            faded[number] = self.scores[number] / (1 + _FADING * repeats[has])
        return {number: faded[number] for number in _ranked(faded)}

    def says(self, number: int) -> bool:
        """Whether a node has one of the text's own terms."""
        return any(number in self._found[word] for word in self.terms)

    def reason(self, number: int) -> str:
        own = [word for word in self.terms if number in self._found[word]]
        stand_ins = [
            (self._found[other][number] * (_CONCERN if is_concern else _ALIKE), other, word)
            for word, related in self._related.items()
            for other, is_concern in related
            if number in self._found[other]
        ]
        if stand_ins and self._plain.issuperset(own):
            _, other, word = max(stand_ins)
            return f"matches {other}, related to {word}"
        return f"matches {', '.join(sorted(own, key=self._plain.__contains__)[:4])}"


def _phrase(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


def _ranked(scores: dict[int, float]) -> list[int]:
    return sorted(sorted(scores), key=scores.__getitem__, reverse=True)


def _by_frequency(counts: dict[str, float]) -> list[tuple[str, str, float]]:
    """One word for each stem, with the count of them all."""
    frequent = sorted(counts, key=counts.__getitem__, reverse=True)[:_MAX_WORDS]
    spellings: dict[str, list[str]] = {}
    for word, stem in stems(frequent).items():
        spellings.setdefault(stem, []).append(word)
    found = [
        (min(words, key=terms.is_plain), stem, sum(map(counts.__getitem__, words))) for stem, words in spellings.items()
    ]
    return sorted(found, key=lambda row: -row[2])
