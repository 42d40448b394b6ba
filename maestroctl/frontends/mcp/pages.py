"""A long reply, in pages that a host passes on whole and that leave a model room to work."""

from __future__ import annotations

from maestroctl.errors import Usage
from maestroctl.wording import counted

PAGE_BYTES = 40_000


def is_long(text: str) -> bool:
    return len(text.encode()) > PAGE_BYTES


def one_of(texts: list[str], number: int) -> list[str]:
    """The page with this number, from 1, or from -1 at the end. Texts that all fit on one stay as they are."""
    pages = _cut("\n\n".join(texts).encode())
    if not 0 < abs(number) <= len(pages):
        hint = "The first page is 1, and the last is -1."
        raise Usage("usage", f"there is no page {number}: the reply has {counted(len(pages), 'page')}", hint)
    if len(pages) == 1:
        return texts
    index = number - 1 if number > 0 else len(pages) + number
    more = "Give `page` for another (the last is -1), or `whole: true` for all at once."
    return [pages[index].decode(), f"This is page {index + 1} of {len(pages)}. {more}"]


def _cut(data: bytes) -> list[bytes]:
    """Where a page ends: after a line where one ends in the second half of the page, and never inside a character."""
    pages, start = [], 0
    while len(data) - start > PAGE_BYTES:
        limit = start + PAGE_BYTES
        end = data.rfind(b"\n", start + PAGE_BYTES // 2, limit) + 1 or limit
        while data[end] & 0xC0 == 0x80:
            end -= 1
        pages.append(data[start:end])
        start = end
    return [*pages, data[start:]]
