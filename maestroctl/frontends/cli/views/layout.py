"""Lines, tables and sections. Whatever passes through `line`, `lines` or `pairs` is safe on a terminal."""

from __future__ import annotations

import os
from typing import Iterable

from maestroctl.frontends.cli.terminal import OUT, paint
from maestroctl.frontends.cli.terminal import printable as printable  # packs get it from here
from maestroctl.record import Json
from maestroctl.syntax.values import as_text, clip, is_number
from maestroctl.wording import counted

MAX_LINES = 20  # of one question or reason
_STYLES = {
    "done": "green",
    "completed": "green",
    "running": "cyan",
    "failed": "red",
    "unreadable": "red",
    "paused": "yellow",
}


def painted_status(word: str) -> str:
    bare = word.strip()
    return paint(word, _STYLES.get(bare, "yellow" if bare in ("waiting", "parked") else "dim"))


def run_title(run: Json) -> str:
    title = f"{paint(run['slug'], 'bold')}: {painted_status(run['status'])}"
    return f"{title}, with a driver at work" if run.get("driven") else title


def line(text: str, width: int) -> str:
    return clip(printable(" ".join(text[: width * 4].split())), width)


def lines(text: str, most: int = MAX_LINES) -> list[str]:
    rows = text.strip().split("\n") if text.strip() else []
    shown = [clip(printable(row.expandtabs()), 1000) for row in rows[:most]]
    return [*shown, "..."] if len(rows) > most else shown


def pairs(values: dict[str, Json], width: int) -> str:
    share = max(width // max(len(values), 1), 30)
    return line(", ".join(f"{name}={line(as_text(value), share)}" for name, value in values.items()), width + 30)


def titled(title: str, body: list[str]) -> list[str]:
    return [paint(title, "bold"), *(f"  {row}" for row in body)] if body else []


def page(sections: Iterable[list[str]]) -> str:
    return "\n\n".join("\n".join(section) for section in sections if section)


def duration(seconds: float) -> str:
    minutes, seconds = divmod(max(int(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"


def _columns() -> int:
    if not os.isatty(OUT):
        return 1000
    import shutil  # it loads every compressor

    return shutil.get_terminal_size().columns or 80  # a terminal may report 0


def usage(telemetry: Json) -> str:
    numbers = {key: value for key, value in telemetry.items() if is_number(value) and abs(value) < 1e15}
    tokens = [numbers[key] for key in ("input_tokens", "output_tokens") if key in numbers]
    cost = numbers.get("cost_usd")
    parts = [] if cost is None else [f"${cost:,.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"]
    if unpriced := numbers.get("unpriced_steps"):
        parts.append(f"not counting {counted(unpriced, 'step')} of unknown cost")
    if tokens:
        parts.append(f"{sum(tokens):,.0f} tokens")
    return ", ".join(parts)


def origin(choice: Json) -> str:
    """Who made a choice, and how."""
    elsewhere = choice.get("cast_at") and f"in another clone at {choice['cast_at']}"
    return ", ".join(filter(None, [choice["who"], choice["via"], elsewhere]))


def table(rows: list[list[str]], painted: int | None = None) -> list[str]:
    """Aligned columns, less those that are empty throughout. The column `painted` holds statuses."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    room = max(_columns() - 2 - sum(width + 2 for width in widths[:-1] if width), 20)  # for the last column
    found = []
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row[:-1], widths)] + [clip(row[-1], room)]
        cells = [painted_status(cell) if index == painted else cell for index, cell in enumerate(cells) if cell]
        found.append("  ".join(cells).rstrip())
    return found
