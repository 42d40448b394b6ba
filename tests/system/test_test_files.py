"""An edit that only adds lines can still cut a test short."""

import pytest

from maestroctl.system.test_files import returns_early


@pytest.mark.parametrize(
    ("hunk", "is_early"),
    [
        (" def test():\n+    return\n     assert x", True),
        (" def test():\n+    if FLAKY:\n+        return\n \n     assert x", True),
        (" it('a', () => {\n+\tif (flaky) {\n+\t\treturn;\n+\t}\n \texpect(x);", True),
        (" class T:\n+    def helper(self):\n+        return 1\n+\n     def test(self):", False),
        (" def helper():\n     x = 1\n+    return x\n \n def test():", False),
        (" def test():\n+    assert y\n     assert x", False),
        ("+def helper():\n+    return 1\n+\n def test():", False),
    ],
)
def test_a_return_before_old_lines_of_its_block(hunk, is_early):
    assert returns_early(f"--- a/t\n+++ b/t\n@@ -1 +1 @@\n{hunk}\n") is is_early
