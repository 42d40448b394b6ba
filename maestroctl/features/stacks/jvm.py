"""Maven and Gradle: Java, Kotlin and Android."""

from __future__ import annotations

import re

from maestroctl.features.stacks import Part
from maestroctl.features.stacks.folders import Folder

_SETTINGS = ("settings.gradle.kts", "settings.gradle")
_SCRIPTS = ("build.gradle.kts", "build.gradle")
_COMMENT = re.compile(r"(?ms)(?:^|\s)(?://[^\n]*|/\*.*?\*/)")
# Each matches a plugin's id, and its usual alias in a version catalog.
_ANDROID = re.compile(r"(?i)android\.?(application|library)|com\.android\.tools\.build")
_KOTLIN = re.compile(r"""(?i)kotlin(\(["']|[.-]?)(jvm|android|multiplatform)|plugin: *["']kotlin["']""")
_MULTIPLATFORM = re.compile(r"""(?i)kotlin(\(["']|[.-]?)multiplatform""")
_MAVEN_LINTERS = {"spotless-maven-plugin": "spotless:check", "maven-checkstyle-plugin": "checkstyle:check"}
_GRADLE_LINTERS = {"spotless": "spotlessCheck", "detekt": "detekt", r"gradle\.ktlint|plugins\.ktlint": "ktlintCheck"}


def read(folder: Folder) -> Part | None:
    """Read a Maven or Gradle build. Where a project has both, the one with a wrapper counts."""
    prefers_gradle = "gradlew" in folder.files and "mvnw" not in folder.files
    return _gradle(folder) or _maven(folder) if prefers_gradle else _maven(folder) or _gradle(folder)


def _program(folder: Folder, wrapper: str, plain: str) -> str:
    """The words that start the build tool. A wrapper that was committed on Windows lacks its executable bit."""
    if wrapper not in folder.files:
        return plain
    return f"./{wrapper}" if folder.is_executable(wrapper) else f"bash {wrapper}"


def _maven(folder: Folder) -> Part | None:
    if "pom.xml" not in folder.files:
        return None
    pom = folder.xml("pom.xml")
    plugins = {name.text for name in pom.iterfind("{*}build/{*}plugins/{*}plugin/{*}artifactId")}
    stacks = ["kotlin" if "kotlin-maven-plugin" in plugins else "java"]
    if folder.is_under(lambda top: top.path_to(folder) in _modules(top)):
        return Part("pom.xml", stacks, {})
    mvn = _program(folder, "mvnw", "mvn") + " -B"
    goals = " ".join(goal for plugin, goal in _MAVEN_LINTERS.items() if plugin in plugins)
    commands = {
        "build": f"{mvn} -DskipTests package",
        "test": f"{mvn} test",
        "lint": goals and f"{mvn} {goals}",
        "e2e": f"{mvn} verify" if "maven-failsafe-plugin" in plugins else "",
    }
    return Part("pom.xml", stacks, commands)


def _modules(folder: Folder) -> set[str]:
    listed = folder.xml("pom.xml").iterfind(".//{*}modules/{*}module") if "pom.xml" in folder.files else ()
    return {re.sub(r"^\./|/(pom\.xml)?$", "", (module.text or "").strip()) for module in listed}


def _gradle(folder: Folder) -> Part | None:
    manifest = folder.first(*_SETTINGS, *_SCRIPTS)
    is_included = "gradlew" not in folder.files and any(top.first(*_SETTINGS) for top in folder.above())
    if manifest is None or is_included:
        return None
    scripts = _COMMENT.sub("", "\n".join(each.text(*_SCRIPTS) for each in folder.and_below()))
    is_android = bool(_ANDROID.search(scripts))
    has_kotlin = bool(_KOTLIN.search(scripts)) or any(f.path.endswith("src/main/kotlin") for f in folder.and_below())
    gradle = _program(folder, "gradlew", "gradle") + " --no-daemon"
    linters = ["lint"] if is_android else []
    linters += [task for mark, task in _GRADLE_LINTERS.items() if re.search(mark, scripts)]
    commands = {
        "build": f"{gradle} {'assembleDebug' if is_android else 'assemble'}",
        "test": f"{gradle} {'allTests' if _MULTIPLATFORM.search(scripts) else 'test'}",
        "lint": f"{gradle} {' '.join(linters)}" if linters else "",
    }
    stacks = [name for name, is_used in (("android", is_android), ("kotlin", has_kotlin)) if is_used]
    return Part(manifest, stacks or ["java"], commands)
