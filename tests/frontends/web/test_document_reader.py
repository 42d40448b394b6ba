"""The builder reads YAML as the engine does."""

import math
import random
import re

from document_jobs import SEEDS, SHIPPED, STYLES, data_of, each, sample, typed

from maestroctl.syntax import yaml

PIECES = [
    *"\n\n\n   \t:-#,[]{}'\"|>&*!?%@\\\xa0\x85\u2028\x7f\x01\ufeff\ré😀",
    *(
        ": ",
        "- ",
        " #",
        "\n  ",
        "\n- ",
        "${",
        "${a}",
        "&a ",
        "*a",
        "<<: ",
        "|-\n",
        ">+\n",
        "|2\n",
        "\n---\n",
        "\n...\n",
    ),
    *("3.10", "007", "0x1F", "1e3", "1.5", "-7", ".inf", "~", "True", "__proto__: ", "1: ", "\\u00e9", "\\ud83d", "''"),
    *("\n=======\n", "%YAML 1.2\n---\n", "\\\n", "key: value", "```", "\n    "),
]
LIMITS = [
    *("[" * depth + "]" * depth for depth in (100, 101, 5000)),
    *("- " * depth + "a" for depth in (100, 101)),
    *(f"- &a {'[' * 60}{']' * 60}\n- {'[' * depth}*a{']' * depth}" for depth in (39, 40)),
    "- &a0 x\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
    "a: &a [*a]",
    f"- &a {{{'x' * 500}: {'y' * 500}}}" + "\n- *a" * 17_000,
    "- {a: [b: c]}\n" * 2 + f"- [{'a,' * 499_992}]",  # the last dash is one entry too many
]


def mutated(rng, text):
    """A few lines, with a few slips."""
    lines = text.splitlines(keepends=True)
    first = rng.randrange(len(lines))
    text = text if rng.random() < 0.1 else "".join(lines[first : first + rng.randint(1, 8)])
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice([*PIECES, ""]) + text[at + rng.choice([0, 0, 1, 3, 20]) :]
    return text


def finite(value):
    if isinstance(value, dict):
        return {name: finite(item) for name, item in value.items()}
    if isinstance(value, list):
        return [finite(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", "Infinity").replace("nan", "NaN")
    return value


def unquoted(message):
    """The two languages quote an odd name differently."""
    return re.sub(r"""(alias|key) ['"].*['"]""", r"\1", message)


def refusals_among(texts):
    """Asserts that both readers agree on each text."""
    refused = 0
    for text, answer in zip(texts, each((text, ["read"]) for text in texts)):
        try:
            tree = yaml.parse(text)
        except yaml.YamlError as error:
            refused += 1
            found = answer.get("line"), answer.get("column"), unquoted(answer.get("message", ""))
            assert found == (error.line, error.column, unquoted(error.message)), repr(text)
        else:
            assert typed(answer) == typed({"data": data_of(tree), "core": finite(tree.data())}), repr(text)
    return refused


def test_reads_every_shipped_file():
    assert refusals_among([*SHIPPED.values(), STYLES, "\ufeff" + STYLES.replace("\n", "\r\n")]) == 0


def test_has_the_same_limits():
    assert refusals_among(LIMITS) == 8


def test_agrees_on_slips_and_on_noise(seed=1, count=40 * SEEDS):
    rng = random.Random(seed)
    sources = [*SHIPPED.values(), *[STYLES] * 40]
    texts = [mutated(rng, rng.choice(sources)) for _ in range(count)]
    texts += ["".join(rng.choices([*PIECES, *["a", "b: "] * 8], k=rng.randint(1, 9))) for _ in range(count)]
    assert 0.2 < refusals_among(texts) / len(texts) < 0.8


def test_a_file_comes_back_byte_for_byte_after_typing():
    ends = random.Random(1)
    files = [
        variant
        for text in sample(SHIPPED).values()
        for variant in (
            text.rstrip("\n"),
            "\ufeff" + text.replace("\n", "\r\n"),
            text.replace("\n", "\r"),
            re.sub("\n", lambda _: ends.choice(["\n", "\r\n"]), text),
        )
    ]
    assert each((file, ["retype"]) for file in files) == files
