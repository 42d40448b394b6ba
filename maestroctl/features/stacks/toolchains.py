"""Go, Rust and Dart, where one tool does everything."""

from __future__ import annotations

import posixpath
import re

from maestroctl.features.stacks import Part, table
from maestroctl.features.stacks.folders import Broken, Folder
from maestroctl.record import Json
from maestroctl.syntax import toml

_GOLANGCI = (".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json")


def go(folder: Folder) -> Part | None:
    """Read a Go module. `./...` stops at another go.mod, so each module has its own commands."""
    if "go.mod" not in folder.files:
        return None
    if not re.search(r"(?m)^\s*module\b", folder.text("go.mod")):
        raise Broken(folder.path_of("go.mod"), "it names no module")
    is_linted = any(each.first(*_GOLANGCI) for each in (folder, *folder.above()))
    commands = {
        "build": "go build -o /dev/null ./...",  # or a lone main package leaves its program in the worktree
        "test": "go test ./...",
        "lint": "golangci-lint run" if is_linted else "",
    }
    return Part("go.mod", ["go"], commands)


def rust(folder: Folder) -> Part | None:
    if "Cargo.toml" not in folder.files:
        return None
    manifest = folder.toml("Cargo.toml")
    if "workspace" not in manifest and folder.is_under(lambda top: _is_in_workspace(folder, top)):
        return Part("Cargo.toml", ["rust"], {})
    flags = " --workspace" if "workspace" in manifest else ""
    if "Cargo.lock" in folder.files:
        flags += " --locked"
    if _takes_all_features(manifest):
        flags += " --all-features"
    lints = {**table(manifest, "lints"), **table(manifest, "workspace", "lints")}
    is_linted = "clippy" in lints or bool(folder.first("clippy.toml", ".clippy.toml"))
    commands = {
        "build": f"cargo build{flags}",
        "test": f"cargo test{flags}",
        "lint": f"cargo clippy{flags} --all-targets -- -D warnings" if is_linted else "",
    }
    return Part("Cargo.toml", ["rust"], commands)


def _takes_all_features(manifest: dict[str, Json]) -> bool:
    """Tests behind a feature run only with it. Features may exclude each other, unless docs.rs builds with them all."""
    features = table(manifest, "features")
    is_stable = not any(re.search("nightly|unstable|simd|rustc|bench", name) for name in features)
    return bool(features and is_stable and table(manifest, "package", "metadata", "docs", "rs").get("all-features"))


def _is_in_workspace(crate: Folder, top: Folder) -> bool:
    """Whether a workspace covers a crate. Cargo refuses one that is neither a member nor excluded."""
    manifest = top.toml("Cargo.toml")
    excluded = map(posixpath.normpath, toml.strings(table(manifest, "workspace").get("exclude")))
    return "workspace" in manifest and not any(f"{top.path_to(crate)}/".startswith(f"{path}/") for path in excluded)


def flutter(folder: Folder) -> Part | None:
    """Read a Dart package. Its build is the analyzer, which finds compile errors without a platform's SDK."""
    if "pubspec.yaml" not in folder.files:
        return None
    tool = "flutter" if "flutter" in table(folder.yaml("pubspec.yaml"), "dependencies") else "dart"
    commands = {
        "setup": f"{tool} pub get",
        "build": f"{tool} analyze --no-fatal-warnings" + (" --no-fatal-infos" if tool == "flutter" else ""),
        "test": f"{tool} test" if "test" in folder.children else "",
        "lint": f"{tool} analyze" if "analysis_options.yaml" in folder.files else "",
    }
    return Part("pubspec.yaml", ["flutter"], commands)
