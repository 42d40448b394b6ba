"""The variables from which a host's own settings take the key of a model's provider. They can have any name."""

from __future__ import annotations

import json
import re
from typing import Iterable

from maestroctl.features.install import host_settings
from maestroctl.record import Json
from maestroctl.syntax import toml
from maestroctl.syntax.values import as_text, dig, walk
from maestroctl.system.project import Project
from maestroctl.system.secret_values import is_secret

_FOR_A_KEY = r"(?i:key|token|auth|authorization|secret)"  # how the name of such a setting or header ends


def of_claude(project: Project) -> list[str]:
    """Those that an `apiKeyHelper` reads, as in `echo $GATEWAY_KEY`."""
    helpers = (as_text(each.get("apiKeyHelper", "")) for each in host_settings.of_claude(project).values())
    return [name for helper in helpers for name in re.findall(r"(?:\$\{?|printenv +)(\w+)", helper) if is_secret(name)]


def of_codex(project: Project, host_args: Iterable[str]) -> list[str]:
    """Each provider's `env_key`, and the keys among its `env_http_headers`."""
    texts = [toml.written(each.get("model_providers", {})) for each in host_settings.of_codex(project).values()]
    texts += [word for word in host_args if "model_providers" in word]
    return re.findall(rf"""{_FOR_A_KEY}["']? *= *["']*(\w+)""", "\n".join(texts))


def of_opencode(project: Project, own_config: Json, model: str | None) -> list[str]:
    """Each provider's `env` and `{env:NAME}`, and PROVIDER_API_KEY for those that the settings or --model name."""
    found: list[str] = []
    for settings in (*host_settings.of_opencode(project).values(), own_config, {"model": model}):
        providers = settings.get("provider")
        providers = providers if isinstance(providers, dict) else {}
        models = (as_text(settings.get(key) or "") for key in ("model", "small_model"))
        names = [*providers, *(model.partition("/")[0] for model in models if model)]
        found += [re.sub(r"\W", "_", name).upper() + "_API_KEY" for name in names]
        found += [name for each in providers.values() for name in walk(dig(each, ["env"])) if isinstance(name, str)]
        found += re.findall(rf'{_FOR_A_KEY}": *"[^"]*\{{env:(\w+)\}}', json.dumps(providers))
    return found
