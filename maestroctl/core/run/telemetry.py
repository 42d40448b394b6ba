"""What a worker is reported to have used. Old ledgers hold whatever was sent, so every reader goes through `amount`."""

from __future__ import annotations

from maestroctl.syntax.values import is_number, show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.record import Json

COST, PARTIAL = "cost_usd", "cost_is_partial"
AMOUNTS = (COST, "input_tokens", "output_tokens")
MAX_AMOUNT = 10**12
_EXPECTED = {
    COST: "a number of US dollars from 0",
    "input_tokens": "a whole number from 0",
    "output_tokens": "a whole number from 0",
    "model": "a name",
    "runtime": "a name",
    PARTIAL: "true or false",
}


def amount(telemetry: dict[str, Json], key: str) -> float | None:
    """One of AMOUNTS, or None if it is unknown."""
    value: float = telemetry.get(key, -1)
    is_sound = is_number(value) and 0 <= value <= MAX_AMOUNT and (key == COST or value == int(value))
    return value if is_sound else None


def is_priced(telemetry: dict[str, Json]) -> bool:
    """Whether it gives the whole cost."""
    return amount(telemetry, COST) is not None and not telemetry.get(PARTIAL)


def sifted(telemetry: dict[str, Json]) -> tuple[dict[str, Json], list[str]]:
    """The telemetry less its nonsense, and a sentence for each fault. A key that is not ours is kept as it is."""
    bad = [key for key in _EXPECTED if key in telemetry and not _makes_sense(telemetry, key)]
    faults = [f"`{key}` must be {_EXPECTED[key]}, not {show(telemetry[key])}, and was left out" for key in bad]
    faults = [fault for fault, key in zip(faults, bad) if telemetry[key] is not None]  # null says "unknown"
    if COST not in telemetry:
        near = [key for key in telemetry if "cost" in key.lower() and key != PARTIAL]
        faults += [f"{show(key)} is not counted; did you mean `{COST}`?" for key in near[:1]]
    return {key: value for key, value in telemetry.items() if key not in bad}, faults


def _makes_sense(telemetry: dict[str, Json], key: str) -> bool:
    if key in AMOUNTS:
        return amount(telemetry, key) is not None
    return isinstance(telemetry[key], bool if key == PARTIAL else str)
