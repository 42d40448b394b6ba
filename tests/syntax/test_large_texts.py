"""What the readers count, and what they keep in memory. test_far_beyond.py has the sizes that matter."""

import tracemalloc
from operator import methodcaller

import pytest

from maestroctl.syntax import toml, yaml

DATA = methodcaller("data")


def most_bytes(read, text):
    tracemalloc.start()
    try:
        read(text)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def load_any_size(text):
    return yaml.load_any_size(text, DATA, max_depth=100)


@pytest.mark.parametrize(
    "text", ["a:\nb:\nc:", "-\n-\n-", "[a, [], '']", "{a, b: 1, 'c': []}", "[a: b, c]", "- &x [a]\n- *x"]
)
def test_each_key_and_each_item_counts_once(text):
    yaml.parse(text, max_entries=3)
    with pytest.raises(yaml.YamlError, match="more than 2 keys and list items"):
        yaml.parse(text, max_entries=2)


def test_a_document_of_any_size_has_the_same_data():
    text = "a: &a {b: {c: [1]}, d: &d [{e: []}]}\nf: {<<: *a, g: *d}\nh: {<<: [{i: [2]}, *a]}\nj:\n  k:\n  - *a"
    assert load_any_size(text) == yaml.load(text)


def test_and_its_tree_is_never_whole():
    text = "history:\n" + f"- outputs: [{'{}, ' * 500}]\n" * 20
    assert most_bytes(load_any_size, text) < most_bytes(yaml.load, text) / 3


@pytest.mark.parametrize("form", ['a = "{}"', 'a = """{}"""', "a = 1 # {}"])
def test_a_long_toml_string_takes_little_more_than_its_text(form):
    text = form.format("x" * 2**18)
    assert most_bytes(toml.load, text) < 8 * len(text)


@pytest.mark.parametrize("text", ["a." * 101 + "a = 1", f"[{'a.' * 99}a]\n" + "b = 1\n" * 5000], ids=["deep", "many"])
def test_toml_keys_have_limits(text):
    with pytest.raises(ValueError, match=r"expected (a key|at most 500,000 keys)"):
        toml.load(text)
