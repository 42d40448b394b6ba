"""No text leaves its fence, outgrows the limit, or shows a part of a secret."""

import random

from maestroctl.features.forge.quoting import Piece, all_as_data, as_data

PARTS = ("`", "```", "``````", "\n", "\r", "~~~", " ", "\u200b", "\x1b[0m", "\U000e0041", "X")


def blocks_of(prompt):
    """What is inside each fence, and what is outside all, by CommonMark's rule for closing one."""
    inside, outside, fence = [], [], None
    for line in prompt.split("\n"):
        if fence is None and line.startswith("```"):
            fence = line
            inside.append([])
        elif fence and line.strip().startswith(fence) and not line.strip().strip("`"):
            fence = None
        else:
            (inside[-1] if fence else outside).append(line)
    assert fence is None
    return ["\n".join(lines) for lines in inside], "\n".join(outside)


def test_random_texts_stay_inside_their_fences():
    rng = random.Random(1)
    for _ in range(200):
        texts = ["".join(rng.choices(PARTS, k=rng.randrange(600))) for _ in range(rng.randint(1, 3))]
        inside, outside = blocks_of(all_as_data([Piece("Text", text, rng.random() < 0.5) for text in texts], 1200))
        assert len(inside) == len(texts) and sum(map(len, inside)) <= 1200
        assert not {"X", "`", "~"} & set(outside) and set("".join(inside)) <= set("`\n~ X")


def test_only_the_longest_are_cut_and_it_is_said():
    prompt = all_as_data([Piece("A", "a" * 100), Piece("B", "x" * 5000 + "end", keeps_end=True), Piece("C", "c")], 800)
    assert blocks_of(prompt)[0] == ["a" * 100, "x" * 697 + "end"]
    assert "B (the last 700 of 5,003 characters)" in prompt and prompt.endswith("1 more did not fit.")


def test_a_secret_is_hidden_before_the_cut(monkeypatch):
    monkeypatch.setenv("API_TOKEN", "correct-horse-battery-9")
    assert blocks_of(as_data("Log", "correct-\x1b[1mhorse-battery-9 and more", 11))[0] == ["[API_TOKEN]"]
