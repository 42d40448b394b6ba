"""The manual as a project gets it: a few pages by themselves, the others bound into one file, and no pictures."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

BOUND = "manual.md"
_REFERENCE = "workflows.md"
_LINK = re.compile(r"\]\(([\w-]+\.md)?(?:#([\w-]+))?\)")
_PICTURE = re.compile(r"^!\[.*\]\(.*\)\n+", re.MULTILINE)
_FENCE = re.compile(r"\s*(`{3,})")


def files(docs: dict[str, bytes], packs: Iterable[str]) -> dict[str, bytes]:
    """The files to lay down for these docs. The format's page stays by itself.

    The page of a chosen pack's name is a file of its own too. The bound file is the same whatever is chosen.
    """
    pages = {
        name: _PICTURE.sub("", data.decode(errors="replace")) for name, data in docs.items() if name.endswith(".md")
    }
    bound = sorted(pages.keys() - {_REFERENCE})
    texts = {name: "".join(_lines(name, text, bound)) for name, text in pages.items()}
    if bound:
        contents = "".join(f"- [{name}]({_address(name, '', BOUND, bound)})\n" for name in sorted(pages))
        texts[BOUND] = "\n".join(["# Maestro's manual\n", contents, *map(texts.pop, bound)])
    for name in sorted({f"{pack}.md" for pack in packs}.intersection(bound)):
        texts[name] = "".join(_lines(name, pages[name], [other for other in bound if other != name]))
    return {name: text.encode() for name, text in texts.items()}


def _lines(page: str, text: str, bound: list[str]) -> Iterator[str]:
    """A page's lines, with links that lead to where their targets now are. Examples stay as they are."""
    here, fence = BOUND if page in bound else page, ""

    def mended(link: re.Match[str]) -> str:
        return f"]({_address(link[1] or page, link[2] or '', here, bound)})" if link[1] or link[2] else link[0]

    if page in bound:
        yield f'<a id="{_anchor(page, "")}"></a>\n\n'
    for line in text.splitlines(keepends=True):
        if (mark := _FENCE.match(line)) and mark[1].startswith(fence):
            fence = "" if fence else mark[1]
        if not fence and page in bound and re.match("#+ ", line):
            heading = re.sub(r"[^\w -]", "", line.lstrip("#").strip().lower()).replace(" ", "-")
            yield f'<a id="{_anchor(page, heading)}"></a>\n\n'
        yield line if fence else _LINK.sub(mended, line)


def _address(page: str, heading: str, here: str, bound: list[str]) -> str:
    file, place = (BOUND, _anchor(page, heading)) if page in bound else (page, heading)
    if not place:
        return file
    return f"#{place}" if file == here else f"{file}#{place}"


def _anchor(page: str, heading: str) -> str:
    return f"{page}-{heading}" if heading else page
