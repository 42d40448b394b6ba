"""The layout's geometry, which needs no browser. The cases are in graph_layout.test.mjs."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from graph_shapes import shipped_graph, shipped_names


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_shipped_and_random_graphs_are_drawn_cleanly(repo):
    repo.write("graphs.json", json.dumps({name: shipped_graph(repo, name) for name in shipped_names()}))
    cases = Path(__file__).with_name("graph_layout.test.mjs")
    env = {**os.environ, "SHIPPED_GRAPHS": str(repo.root / "graphs.json")}
    done = subprocess.run(["node", str(cases)], env=env, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr
