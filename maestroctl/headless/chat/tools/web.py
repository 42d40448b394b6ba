"""`web_fetch`."""

from __future__ import annotations

import re
import time
from functools import partial
from html.parser import HTMLParser
from http.client import HTTPResponse
from urllib.parse import quote, urljoin, urlsplit

from maestroctl.headless.chat.arguments import schema, text
from maestroctl.headless.chat.http_client import FAULTS, CancellableHttp, cause, is_web_address
from maestroctl.headless.chat.tool import READ, Need, Tool, ToolError
from maestroctl.headless.driver.contract import Job
from maestroctl.record import Json

MAX_BYTES, MAX_REDIRECTS, SECONDS = 2**21, 5, 60
_UNSEEN = ("script", "style", "svg", "template")
_BLOCKS = {"br", "dd", "div", "dt", "h1", "h2", "h3", "h4", "h5", "h6", "li", "p", "pre", "title", "tr"}


def tool(http: CancellableHttp) -> Tool:
    parameters = schema("url", url=text("An http or https address."))
    return Tool("web_fetch", "GET a page. HTML comes as its text.", parameters, READ, partial(_fetch, http), _need)


def _address(written: str) -> str:
    url = quote(written.strip(), safe="%/:?#[]@!$&'()*+,;=")
    if not is_web_address(url):
        raise ToolError(f"{written} is not a plain http or https address")
    return url


def _need(job: Job, given: dict[str, Json]) -> Need:
    url = _address(given["url"])
    return Need("web_fetch", f"fetch a page from {urlsplit(url).netloc}", url)


def _fetch(http: CancellableHttp, job: Job, given: dict[str, Json]) -> str:
    url = _address(given["url"])
    for _ in range(MAX_REDIRECTS + 1):
        try:
            with http.open(url, {}, None, SECONDS) as response:
                moved = response.getheader("Location") if 300 <= response.status < 400 else None
                if not moved:
                    return f"HTTP {response.status} from {url}\n{_text_of(response)}"
        except FAULTS as fault:
            raise ToolError(f"{url} could not be fetched: {cause(fault)}") from None
        target = _address(urljoin(url, moved))
        if urlsplit(target).netloc.lower() != urlsplit(url).netloc.lower():
            return f"{url} redirects to another host. To go there, call web_fetch again with {target}"
        url = target
    raise ToolError(f"{url} redirects more than {MAX_REDIRECTS} times")


def _text_of(response: HTTPResponse) -> str:
    data, deadline = bytearray(), time.monotonic() + SECONDS
    while (more := response.read1(2**16)) and len(data) < MAX_BYTES and time.monotonic() < deadline:
        data += more
    try:
        page = data.decode(response.headers.get_content_charset("utf-8"), "replace")
    except LookupError as error:
        raise ToolError(f"the page has an {error}") from None
    kind = response.headers.get_content_type()
    if "\0" in page:
        raise ToolError(f"the page is not text: its type is {kind}")
    text = _Page().text_of(page) if "html" in kind else page
    return f"{text}\n[The rest did not come.]" if more or response.length else text


class _Page(HTMLParser):
    def text_of(self, html: str) -> str:
        self._pieces: list[str] = []
        self._unseen = 0
        self._link: str | None = None
        self.feed(html)
        self.close()
        return re.sub(r"\n{3,}", "\n\n", "\n".join(row.rstrip() for row in "".join(self._pieces).split("\n"))).strip()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen += tag in _UNSEEN
        self._link = dict(attrs).get("href") if tag == "a" else self._link
        self.handle_data("\n" if tag in _BLOCKS else (" " if tag in ("td", "th") else ""))

    def handle_endtag(self, tag: str) -> None:
        self._unseen = max(self._unseen - (tag in _UNSEEN), 0)
        self.handle_data(f" <{self._link}>" if tag == "a" and self._link else ("\n" if tag in _BLOCKS - {"br"} else ""))

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """Skip a marked section, as browsers do. The inherited one raises at a `<![` that it does not know."""
        return self.parse_bogus_comment(i)

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._pieces.append(data)
