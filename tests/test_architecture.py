"""The rules that keep the package simple and quick, held by its imports."""

import ast
import json
import subprocess
import sys
from functools import lru_cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import resolve_name

import pytest

from harness import CHECKOUT
from maestroctl.__main__ import _OwnModules
from maestroctl.core.run.node_types import NodeType
from maestroctl.core.run.state import WANTS
from maestroctl.core.workflow.model import NODE

PACKAGE = CHECKOUT / "maestroctl"
LAYERS = ["errors", "wording", "record", "syntax", "core", "system", "features", "verbs", "headless"]
LAYERS += ["frontends", "api", "__main__"]
CORE = LAYERS[: LAYERS.index("system")]
PURE = {"__future__", "_collections_abc", "_json", "bisect", "collections", "difflib", "functools", "hashlib"}
PURE |= {"heapq", "itertools", "json", "math", "posixpath", "re", "typing", "typing_extensions", "xml", "zlib"}
FEATURES_THAT_NEED_OTHERS = {
    ("worktrees", "stacks"),
    ("install", "packs"),
    ("install", "stacks"),
    ("probes", "install"),
}
FEATURES_THAT_NEED_OTHERS |= {("sharing", "install"), ("sharing", "packs")}
MODULES = sorted(path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py")


def layer_of(path):
    return path.relative_to(PACKAGE).with_suffix("").parts[0]


@lru_cache(maxsize=None)
def tree_of(path):
    return ast.parse(path.read_text(encoding="utf-8"))


@lru_cache(maxsize=None)
def nodes_of(path):
    return list(ast.walk(tree_of(path)))


def imports_of(path):
    for node in nodes_of(path):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_go_one_way():
    upward = [
        (path.name, ".".join(name))
        for path in MODULES
        for name in imports_of(path)
        if name[0] == "maestroctl" and name[1] in LAYERS[LAYERS.index(layer_of(path)) + 1 :]
    ]
    assert upward == []


def test_the_core_touches_no_file_clock_process_or_random_source():
    core = [path for path in MODULES if layer_of(path) in CORE]
    assert {name[0] for path in core for name in imports_of(path)} - {"maestroctl"} <= PURE
    names = (node for path in core for node in nodes_of(path))
    called = {node.func.id for node in names if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}
    assert not called & {"open", "print", "input", "__import__"}


def name_of(path):
    return ".".join(path.relative_to(CHECKOUT).with_suffix("").parts).replace(".__init__", "")


def nodes_that_run(node):
    """The nodes of a syntax tree, less those that only a type checker reads."""
    yield node
    is_for_types = isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"
    for child in node.orelse if is_for_types else ast.iter_child_nodes(node):
        yield from nodes_that_run(child)


def deferred_in(path):
    calls = (node for node in nodes_of(path) if isinstance(node, ast.Call))
    names = (call.args[0] for call in calls if getattr(call.func, "id", "") == "Deferred")
    return [f"maestroctl.{name.value}" for name in names if isinstance(name, ast.Constant)]


@pytest.fixture(scope="module")
def needs():
    """The modules that each one loads: at its top, inside a function, or through `Deferred`."""
    found = {name_of(path): set(deferred_in(path)) for path in MODULES}
    for path in MODULES:
        for node in nodes_that_run(tree_of(path)):
            if isinstance(node, ast.Import):
                found[name_of(path)].update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), name_of(path.parent))
                wholes = (f"{module}.{alias.name}" for alias in node.names)
                found[name_of(path)].update(whole if whole in found else module for whole in wholes)
    return {name: loaded & found.keys() for name, loaded in found.items()}


def test_no_modules_need_each_other_in_a_circle(needs):
    left = dict(needs)
    while ends := [name for name in left if not left[name] & left.keys()]:
        left = {name: left[name] for name in left.keys() - ends}
    while unneeded := left.keys() - set().union(*left.values()):
        left = {name: left[name] for name in left.keys() - unneeded}
    assert sorted(left) == []


def test_features_do_not_need_each_other(needs):
    pairs = ((name.split("."), other.split(".")) for name in needs for other in needs[name])
    features = {(one[2], other[2]) for one, other in pairs if one[1] == other[1] == "features" and len(other) > 2}
    assert {(one, other) for one, other in features if one != other} <= FEATURES_THAT_NEED_OTHERS


def test_a_deferred_module_exists_and_does_not_hide_itself(needs):
    """In its own package's `__init__.py`, the stand-in is what `from package import module` would give."""
    deferred = [(name_of(path), name) for path in MODULES for name in deferred_in(path)]
    assert [name for home, name in deferred if name not in needs or name.rpartition(".")[0] == home] == []


def test_a_node_type_with_its_own_moves_has_all_that_the_engine_asks_of_it():
    own = {name: node for name, node in NODE.records.items() if node.HAS_OWN_MOVES}
    assert own.keys() == {path.stem for path in MODULES if path.parent.name == "node_types"} - {"__init__"}
    for name, node in own.items():
        asked = {*NodeType.__annotations__, *(key for key in vars(NodeType) if key[0] != "_")}
        asked -= set() if "auto" in node.FIELDS else {"assume"}
        assert name in WANTS and asked <= vars(import_module(f"maestroctl.core.run.node_types.{name}")).keys()


def is_a_condition(node):
    if isinstance(node, ast.Call):
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
        return name in ("bool", "any", "all", "startswith", "endswith") or name.startswith("is")
    if isinstance(node, (ast.Name, ast.Attribute)):
        return (getattr(node, "id", None) or node.attr).lstrip("_").startswith(("is_", "has_"))
    return isinstance(node, (ast.Compare, ast.BoolOp)) or isinstance(getattr(node, "op", None), ast.Not)


def says_something(node):
    """Whether it is words or items, as opposed to padding, which may be repeated."""
    if isinstance(node, ast.List):
        return not all(isinstance(item, ast.Constant) and not isinstance(item.value, str) for item in node.elts)
    text = node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
    return isinstance(node, ast.JoinedStr) or any(map(str.isalpha, text))


def multiplies_by_a_condition(node):
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
        return False
    is_counted = isinstance(node.right, ast.Constant) or getattr(getattr(node.right, "func", None), "id", "") == "len"
    return is_a_condition(node.left) or is_a_condition(node.right) or (says_something(node.left) and not is_counted)


@pytest.mark.parametrize(
    ("code", "is_found"),
    [
        ('" --serial" * serial', True),
        ("[row] * bool(rows)", True),
        ("ending * (count != 1)", True),
        ('" " * depth', False),
        ("[0] * size", False),
        ("width * height", False),
    ],
)
def test_what_counts_as_multiplying_by_a_condition(code, is_found):
    assert multiplies_by_a_condition(ast.parse(code).body[0].value) == is_found


def test_nothing_is_multiplied_by_a_condition():
    """Write `if`."""
    found = [
        f"{path.relative_to(PACKAGE)}:{node.lineno}"
        for path in MODULES
        for node in nodes_of(path)
        if multiplies_by_a_condition(node)
    ]
    assert list(found) == []


def loaded_by(repo, program):
    script = f"import sys; sys.path[0] = {str(CHECKOUT)!r}; {program}; print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-S", "-c", script], cwd=repo.root, capture_output=True, text=True, check=True
    )
    return set(done.stderr.split())


@pytest.mark.parametrize(
    ("call", "allowed", "spared"),
    [
        (
            ["next"],
            {"_json", "zlib"},
            {"maestroctl.core.run.engine", "maestroctl.core.run.events", "maestroctl.syntax.condition"},
        ),
        (
            ["complete", "--step", "a", "--outputs", "{}"],
            {"_json", "fcntl", "zlib"},
            {"maestroctl.core.run.transitions.branches"},
        ),
    ],
    ids=["next", "complete"],
)
def test_the_two_common_calls_import_little(repo, call, allowed, spared):
    """Imports are most of a call's time, and unlike time they can be asserted."""
    repo.start("nodes: [{id: a, instruction: x, next: b}, {id: b, instruction: y}]")
    floor = loaded_by(repo, "import __future__, os, time")
    loaded = loaded_by(
        repo, f"from maestroctl.frontends.cli.main import main; assert main({[*call, '--slug', 's']}) == 0"
    )
    ours = {name for name in loaded if name.startswith("maestroctl")}
    assert loaded - floor - ours == allowed
    slow_path = {"maestroctl.syntax.yaml", "maestroctl.core.workflow.compile", "maestroctl.system.processes"}
    assert not ours & (slow_path | spared)


def test_the_entry_point_finds_each_module_as_python_would():
    def facts(spec):
        return spec and (spec.name, spec.origin, spec.cached, spec.parent, spec.submodule_search_locations)

    for name in [*map(name_of, MODULES), "maestroctl.absent", "maestroctl.core.absent"]:
        folder = [str(CHECKOUT.joinpath(*name.split(".")[:-1]))]
        assert facts(_OwnModules.find_spec(name, folder)) == facts(PathFinder.find_spec(name, folder))
    assert _OwnModules.find_spec("json.decoder", json.__path__) is None
