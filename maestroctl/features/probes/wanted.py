"""The routes that the config asks for."""

from __future__ import annotations

from typing import Iterable, Mapping

from maestroctl.errors import Setup, did_you_mean
from maestroctl.record import TEXT, Json, Record, field
from maestroctl.system.project import Project
from maestroctl.system.project.settings import bad_setting, setting


class Route(Record):
    model: str | None = field(TEXT, "With none, the host chooses.", default=None)
    effort: str | None = field(TEXT, "With none, the host chooses.", default=None)


def is_configured(project: Project, pack: str) -> bool:
    section = setting(project, pack)
    return isinstance(section, dict) and bool(section.get("routes"))


def routes(project: Project, roles: Mapping[str, list[str]]) -> dict[str, Route]:
    """Read each role's route, as the engine serves it. `roles` has them by pack.

    Raises Setup for a slip that the engine would take for no route, and if two packs differ on one role.
    """
    models = setting(project, "models") or {}
    found: dict[str, Route] = {}
    for pack, own in roles.items():
        written = _mapping(setting(project, pack, "routes"), f"{pack}.routes", own)
        for role in own:
            route = _route(written.get(role), f"{pack}.routes.{role}", models)
            if found.setdefault(role, route).dump() != route.dump():
                message = f"`{pack}.routes.{role}` differs from another pack's route, and a role has only one probe"
                raise Setup("routes_differ", message, "Give the role the same model and effort in each pack.")
    return found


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
