import sys

import pytest

from e2e.hosts import jail
from harness import CHECKOUT


@pytest.mark.parametrize("file", sorted(path.name for path in CHECKOUT.glob("tests/e2e/jailed/test_*.py")))
def test_in_the_jail(file, tmp_path):
    if not jail.is_possible():
        pytest.skip("needs Linux namespaces through unshare")
    argv = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--tb=short", f"tests/e2e/jailed/{file}"]
    done = jail.run(argv, tmp_path, cwd=CHECKOUT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "skipped" not in done.stdout, done.stdout + done.stderr
