"""What a target is, and two ways to make inputs for one without a fuzzer."""

from typing import Callable, NamedTuple

NAMES = ("yaml", "template", "condition", "dot", "ledger", "reply")  # each has its NAME_target.py
REFUSED, READ, COMPARED = "refused", "read", "compared"


class Target(NamedTuple):
    check: Callable  # of any bytes. It raises at a fault, and else gives one of the three verdicts.
    read: Callable  # of a text: the reader with no oracle, for timing
    seeds: Callable  # gives sound texts to start from
    words: tuple  # what the reader treats specially
    lacks: str = ""  # the oracle, if it is not installed


def text_of(data):
    """Readers only ever get text that was valid UTF-8."""
    return data.decode(errors="ignore")


def mutated(rng, seeds, words):
    """A seed with a few slips, or some words in a row."""
    if rng.random() < 0.25:
        return "".join(rng.choices(words, k=rng.randint(1, 8)))
    text = rng.choice(seeds)
    for _ in range(rng.choice([1, 1, 2, 3])):
        at, other = rng.randint(0, len(text)), rng.choice(seeds)
        start = rng.randint(0, len(other))
        new = rng.choice([rng.choice(words), rng.choice(words), other[start : start + rng.randint(1, 30)], ""])
        text = text[:at] + new + text[at + rng.choice([0, 0, 1, 2, 10]) :]
    return text


def pumped(rng, seeds, words):
    """A function from a count to a text in which two pieces are repeated that often. Repeats may be numbered."""
    text = mutated(rng, seeds, words)
    cuts = sorted(rng.randint(0, len(text)) for _ in range(2))

    def piece(at):
        line = text[text.rfind("\n", 0, at) + 1 : text.find("\n", at) + 1]
        own = rng.choice(
            [text[at : at + rng.randint(1, 12)], line[:40], "".join(rng.choices(words, k=rng.randint(1, 3)))]
        )
        split, is_numbered = rng.randint(0, len(own)), rng.random() < 0.3
        return lambda count: (
            "".join(f"{own[:split]}{n}{own[split:]}" for n in range(count)) if is_numbered else own * count
        )

    first, second = piece(cuts[0]), rng.choice([piece(cuts[1]), lambda count: ""])
    end = rng.choice([text[cuts[1] :], ""])
    return lambda count: text[: cuts[0]] + first(count) + text[cuts[0] : cuts[1]] + second(count) + end
