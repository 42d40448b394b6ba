"""The files that a project's knowledge comes from: its own graph, and those that the config includes."""

from __future__ import annotations

import os

from maestroctl.errors import Setup
from maestroctl.system.project import Project
from maestroctl.system.project.settings import bad_setting, setting

GRAPH = ".maestro/knowledge.dot"

# The graph that a project starts with. It says nothing that is not true of any project.
DEFAULT = """\
// What this project has decided, for people and agents. Each story gets the nodes that concern it.
// It is yours: change what does not fit, and add your components, stores and patterns.
//
//   type      pattern, rule, component, interface, abstraction, datastore, external
//   level     architecture, implementation
//   status    current, deprecated, future, legacy
//   priority  critical, high, medium, low. Rules need one, and a critical rule reaches every story.
//   optional  tag, component, path, example
//   relation  calls, uses, implements, configured_with, must_follow, must_not_use,
//             supersedes, superseded_by, coexists_with

digraph knowledge {
  // Rules
  no_secrets [type=rule, level=architecture, status=current, priority=critical, tag="security",
    description="Passwords, keys and tokens never enter the source, the logs or an error message."];
  api_contract [type=rule, level=architecture, status=current, priority=high, tag="api",
    description="A new API follows the naming and shapes of those beside it. A change must not break its callers."];
  validate_input [type=rule, level=architecture, status=current, priority=high, tag="security",
    description="Check outside input where it enters. It reaches SQL, shells and HTML only as a parameter or escaped."];
  security_headers [type=rule, level=architecture, status=current, priority=high, tag="security,http",
    description="Anything served over public HTTP has TLS, HSTS, CSP and nosniff headers, and named CORS origins."];
  safe_migrations [type=rule, level=architecture, status=current, priority=high, tag="database",
    description="A change to a schema or a stored format comes with a migration that keeps existing data."];
  test_changes [type=rule, level=implementation, status=current, priority=high, tag="testing",
    description="A feature or a bug fix comes with a test that fails without it. Never weaken a test to pass it."];

  // Patterns
  error_handling [type=pattern, level=implementation, status=current, tag="errors",
    description="Handle an error or pass it on with its cause. Callers get one consistent shape, and no internals."];
  auth_tokens [type=pattern, level=implementation, status=current, tag="auth,security",
    description="Authenticate with a maintained library. Tokens expire, can be revoked, and are always verified."];
  external_calls [type=pattern, level=implementation, status=current, tag="resilience",
    description="A network call has a timeout. Retry only what is safe to repeat, with backoff."];
  configuration [type=pattern, level=implementation, status=current, tag="config",
    description="What differs between environments is a setting, read in one place and checked at start-up."];

  api_contract -> error_handling [relation=uses];
  api_contract -> validate_input [relation=must_follow];
  auth_tokens -> security_headers [relation=must_follow];
  auth_tokens -> no_secrets [relation=must_follow];
  configuration -> no_secrets [relation=must_follow];
  external_calls -> error_handling [relation=uses];
}
"""


def included(project: Project) -> list[str]:
    """Each as a path from the root, or an absolute one."""
    section = setting(project, "knowledge")
    if section is not None and not isinstance(section, dict):
        raise bad_setting("knowledge", "a mapping")
    listed = (section or {}).get("include")
    files = [] if listed is None else listed if isinstance(listed, list) else [listed]
    if not all(isinstance(file, str) and file and "\0" not in file for file in files):
        raise bad_setting("knowledge.include", "a list of paths")
    return list(dict.fromkeys(os.path.normpath(os.path.expanduser(file)) for file in files))


class NoGraph(Setup):
    def __init__(self) -> None:
        super().__init__("no_graph", f"there is no {GRAPH}", "`maestroctl knowledge init` writes one to start from.")
