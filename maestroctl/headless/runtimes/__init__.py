"""The runtimes. Each name in `core.workflow.model.RUNTIMES` is a module here, whose `RUNTIME` is its class."""

from __future__ import annotations

from importlib import import_module

from maestroctl.headless.driver.contract import Runtime


def named(name: str) -> type[Runtime]:
    runtime: type[Runtime] = import_module(f"{__name__}.{name}").RUNTIME
    return runtime
