"""The routes that the config asks for."""

from __future__ import annotations

from typing import Iterable

from maestroctl.errors import did_you_mean
from maestroctl.record import TEXT, Json, Record, field
from maestroctl.system.project import Project
from maestroctl.system.project.settings import bad_setting, setting

ROLES = ("coordinator", "implementer", "reviewer")


class Route(Record):
    model: str | None = field(TEXT, "With none, the host chooses.", default=None)
    effort: str | None = field(TEXT, "With none, the host chooses.", default=None)


def are_configured(project: Project) -> bool:
    return bool(setting(project, "staged", "routes"))


def routes(project: Project) -> dict[str, Route]:
    """By role, as the engine serves them. Raises Setup for a slip that the engine would take for no route."""
    written = _mapping(setting(project, "staged", "routes"), "staged.routes", ROLES)
    models = setting(project, "models") or {}
    return {role: _route(written.get(role), f"staged.routes.{role}", models) for role in ROLES}


def _route(written: Json, name: str, models: dict[str, Json]) -> Route:
    values = _mapping(written, name, Route.FIELDS)
    for key, value in values.items():
        if not isinstance(value, (str, type(None))):
            raise bad_setting(f"{name}.{key}", "text")
    model = values.get("model") or models.get("default")
    return Route(model=(models.get("aliases") or {}).get(model, model) or None, effort=values.get("effort") or None)


def _mapping(value: Json, name: str, keys: Iterable[str]) -> dict[str, Json]:
    expected = f"a mapping whose keys are among {', '.join(keys)}"
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise bad_setting(name, expected)
    for key in value:
        if key not in keys:
            raise bad_setting(name, f"{expected}, not `{key}`{did_you_mean(key, keys)}")
    return value
