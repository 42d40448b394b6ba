"""Lists as people type them."""

import pytest

from everyday.backlog_items import Item, parse

CHECKLIST = """\
# Plans

Some words, with a [link](x).

## Export
- [ ] Add --json
  It prints one object.

  ```sh
  - [ ] not an item
  ```
  - [x] agree on the keys
  - [ ] write it
- [X] Add --csv
    * [] Quote the commas
-[ ] Wrapped
without an indent
 + [ ] One space off
- [ ] ~~Given up~~
- [-] Dropped
- [ ]
- [x](a-link) is no box

<!--
- [ ] hidden
-->
## Later
1. Import
\t1. [ ] #12
"""


def test_a_checklist_gives_its_open_entries_with_all_that_is_nested_in_them():
    detail = (
        "  It prints one object.\n\n  ```sh\n  - [ ] not an item\n  ```\n  - [x] agree on the keys\n  - [ ] write it"
    )
    assert parse(CHECKLIST) == [
        Item("Add --json", detail, "Plans > Export"),
        Item("Quote the commas", "", "Plans > Export > Add --csv"),
        Item("Wrapped", "without an indent", "Plans > Export"),
        Item("One space off", "", "Plans > Export"),
        Item("#12", "", "Plans > Later > Import"),
    ]


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("add a; mend b;", ["add a", "mend b"]),
        ("run `a; b` (not c; d); e", ["run `a; b` (not c; d)", "e"]),
        ("add a, b and c", ["add a, b and c"]),
        ("add a; so b\r\n\r\nmend c\n  in detail\n", ["add a; so b", "mend c"]),
        ("add a\nmend b", ["add a", "mend b"]),
        ("These:\n1) add a\n2) mend b", ["add a", "mend b"]),
        ("- [ ] add a; - [x] mend b", ["add a"]),
        ('["add a; b", 7]', ["add a; b", "7"]),
        ("[add a, mend b]", ["add a", "mend b"]),
        ("[docs] mend a; [ci] mend [b]", ["[docs] mend a", "[ci] mend [b]"]),
        ("#1, 2 and me/shop#3", ["#1", "2", "me/shop#3"]),
        ("#1\n#2", ["#1", "#2"]),
        ("- --json is missing\n- 3 tests are slow", ["--json is missing", "3 tests are slow"]),
        ('```json\n["add a", "mend b"]\n```', ["add a", "mend b"]),
        (" ; ", []),
    ],
)
def test_a_typed_list(text, titles):
    assert [item.title for item in parse(text)] == titles
