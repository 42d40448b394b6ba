import sys

import pytest

from harness import CHECKOUT
from hosts import jail


@pytest.mark.parametrize("file", sorted(path.name for path in CHECKOUT.glob("tests/jailed/test_*.py")))
def test_in_the_jail(file, tmp_path):
    if not jail.is_possible():
        pytest.skip("needs Linux namespaces through unshare")
    argv = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--tb=short", f"tests/jailed/{file}"]
    done = jail.run(argv, tmp_path, cwd=CHECKOUT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "skipped" not in done.stdout, done.stdout + done.stderr
