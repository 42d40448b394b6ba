"""The shipped packs use nothing that a stranger's could not, and the engine knows none of them."""

import ast
import re
import subprocess
import sys

import pytest

from harness import CHECKOUT
from maestroctl import api
from maestroctl.system.project import packs

PACKS = sorted(packs.shipped())
# Git has a word `staged` too, so that pack's name counts only as a command, a key, a path or a title.
AS_A_PACK = {"staged": r"""["'`/$]staged[ "'`/.-](?!, False)|maestroctl staged|staged[ -](pack|doctor)|\bStaged"""}


def uses(tree):
    """Each dotted name that a module imports, and each attribute that it takes from `api`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "api":
            yield f"maestroctl.api.{node.attr}"


def test_packs_import_only_the_api_their_own_modules_and_the_standard_library():
    offered = {"maestroctl.api", *(f"maestroctl.api.{name}" for name in api.__all__)}
    strays = []
    for folder in CHECKOUT.glob("packs/*/commands"):
        own = {path.stem for path in folder.iterdir()}
        for file in folder.rglob("*.py"):
            for name in set(uses(ast.parse(file.read_text(encoding="utf-8")))) - offered:
                top = name.partition(".")[0]
                is_standard = top != "maestroctl" and top in getattr(sys, "stdlib_module_names", [top])
                if not is_standard and top not in own:
                    strays.append((file.name, name))
    assert strays == []


@pytest.mark.parametrize("pack", PACKS)
def test_the_engine_names_no_pack(pack):
    sources = (file for file in (CHECKOUT / "maestroctl").rglob("*") if file.suffix in (".py", ".js", ".html", ".yaml"))
    named = re.compile(AS_A_PACK.get(pack, f"(?i){pack}"))
    assert [file.name for file in sources if named.search(file.read_text(encoding="utf-8"))] == []


def test_the_api_has_all_its_names_and_loads_the_runner_of_commands_only_on_use():
    assert all(hasattr(api, name) for name in api.__all__) and not hasattr(api, "nothing")
    program = "import sys, maestroctl.api; print('maestroctl.features.worktrees.commands' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=CHECKOUT, text=True) == "False\n"
