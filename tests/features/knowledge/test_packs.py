"""What a story brings, and the index behind it."""

import errno
import json
import os
import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import retrieval
from graphs import GRAPH, pack, reasons, write

from harness import CHECKOUT
from maestroctl.errors import Problem
from maestroctl.features.knowledge import index, indexing
from maestroctl.features.knowledge.pack import for_prompt
from maestroctl.syntax.dot import reader
from maestroctl.system.project import Project

STORY = "Add user authentication to the API"
INDEX = ".maestro/local/knowledge.db"
BOXOFFICE = (CHECKOUT / "tests/features/knowledge/boxoffice.dot").read_text()
NOISE = "\n".join(f'n{n} [description="Shows the user a list of API widgets, number {n}."]' for n in range(60))


def prompt(repo, story=STORY, level=None):
    return for_prompt(Project(str(repo.root)), story, level)


@pytest.mark.parametrize("part", retrieval.STORIES)
def test_recall_stays_well_above_a_keyword_search(tmp_path, part):
    packs, keywords = retrieval.measure(tmp_path, part, draws=3)
    assert packs.recall >= max(0.8, keywords.recall + 0.1)


@pytest.mark.parametrize("part", retrieval.REQUESTS)
def test_everyday_requests_get_little_that_does_not_concern_them(tmp_path, part):
    packs = retrieval.measure_requests(tmp_path, part)
    assert packs.recall >= 0.8 and packs.precision >= 0.5


def test_a_rule_brings_what_it_must_follow_and_not_what_must_follow_it(repo):
    write(repo, "apple b c  apple -> b [relation=must_follow]  c -> apple [relation=must_follow]")
    assert [*reasons(repo, "apple")] == ["apple", "b"]


def test_the_default_graph_is_valid_and_serves_authentication(repo):
    repo.call("knowledge", "init")
    assert repo.call("knowledge", "validate", "--strict")["ok"]
    assert {"api_contract", "error_handling", "security_headers", "auth_tokens"} <= {*reasons(repo, STORY)}
    assert [*reasons(repo, "Correct a typo")] == ["no_secrets"]


@pytest.mark.parametrize(
    "story, rules",
    [
        ("The spinner keeps turning after the download ends", set()),
        ("titleize() changed existing names, and is not safe to call: it stopped keeping the apostrophe", set()),
        ("Every time I open the dialog it starts at the wrong place", set()),
        ("Add a get(key) method, and let callers choose the format of its message", set()),
        ("Keep existing data when the schema changes", {"safe_migrations"}),
        ("The exception has lost its cause", {"error_handling"}),
        ("Retry the webhook when the call times out", {"external_calls"}),
        ("Read the settings only once", {"configuration"}),
    ],
)
def test_plain_words_bring_no_rule_and_a_real_term_among_them_does(repo, story, rules):
    repo.call("knowledge", "init")
    found = {*reasons(repo, story)} - {"no_secrets"}
    assert rules <= found if rules else not found


def test_a_plain_word_matches_as_a_tag_or_a_whole_id_and_ranks_other_matches(repo):
    write(
        repo,
        """checks  check_digit  ChangeList  a [tag=changes]  b [description="Keeps checks"]
        c [description="An apple tree"]  d [description="An apple list"]""",
    )
    assert {*reasons(repo, "It keeps checking a changed list")} == {"checks", "ChangeList", "a"}
    assert [*reasons(repo, "List the apples")] == ["d", "c"]
    assert [node["id"] for node in repo.call("knowledge", "search", "keeps")["nodes"]] == ["b"]


def test_the_realistic_graph_serves_authentication(repo):
    repo.write(GRAPH, BOXOFFICE)
    wanted = {"api_conventions", "error_envelope", "security_headers", "jwt_access_tokens", "refresh_rotation"}
    assert wanted <= {*reasons(repo, STORY)}


@pytest.mark.parametrize("noise", ["", NOISE], ids=["small", "crowded"])
@pytest.mark.parametrize(
    "statements",
    [
        """RestApiRule [type=rule, priority=high, description="Resources are nouns."]
        ErrorHandling [description="Wrap with context."]  SecurityHeaders [description="Send HSTS and CSP."]
        JWTRefresh [description="Short-lived, and rotated."]""",
        """node [status="active", level=high]
        r1 [type=Rule, priority=HIGH, tag="api", description="Resources are nouns."]
        p1 [description="Failures are problem details."]  p2 [tags="security", description="Send HSTS and CSP."]
        p3 [tag="auth", description="Short-lived, and rotated."]  r1 -> p1 [relation=requires]""",
        """api_design [type=rule, priority=medium]  problem_details  hsts_and_csp  bearer_tokens
        problem_details -> api_design [relation=implements]  bearer_tokens -> hsts_and_csp [relation=must_follow]""",
    ],
    ids=["camel-case", "tags-and-broken-enums", "edges"],
)
def test_other_peoples_graphs_serve_authentication(repo, statements, noise):
    write(repo, statements + "\n" + noise)
    assert {*reader.parse(f"digraph {{ {statements} }}").nodes} <= {*reasons(repo, STORY)}


def test_stems_short_terms_and_names(repo):
    write(
        repo, 'a [description="Pool DB handles"] b [tag=CI] c [description="Validates"] RateLimiter d [path="x/café"]'
    )
    assert reasons(repo, "the db") == {"a": "matches db"}
    assert reasons(repo, "CI validation") == {"b": "matches ci", "c": "matches validation"}
    assert [*reasons(repo, "rate limiting")] == [*reasons(repo, "rate_limiter")] == ["RateLimiter"]
    assert [*reasons(repo, "CAFE")] == [*reasons(repo, "cafe\u0301")] == ["d"]


def test_a_frequent_term_outranks_a_rare_one(repo):
    write(repo, "apple pear")
    assert [*reasons(repo, "apple, pears and a pear")] == ["pear", "apple"]


def test_neighbours_are_one_hop_away_either_way(repo):
    write(repo, 'apple b c d  apple -> b [note="why"]  b -> c  d -> apple [relation=calls]')
    assert reasons(repo, "apple") == {"apple": "matches apple", "b": "apple uses it", "d": "it calls apple"}
    assert {"from": "apple", "to": "b", "relation": "uses", "note": "why"} in pack(repo, "apple")["edges"]


def test_current_critical_rules_always_come_first(repo):
    rule = "type=rule, priority=critical, level=architecture"
    write(repo, f"{NOISE} now [{rule}, status=active] old [{rule}, status=deprecated] later [{rule}, status=future]")
    found = reasons(repo, "widgets", "--level", "implementation")
    assert len(found) == 30 and next(iter(found)) == "now" and not {"old", "later"} & {*found}
    assert reasons(repo, "") == {"now": "critical rule"}


def test_chinese_and_japanese_are_matched_inside_a_sentence(repo):
    write(
        repo,
        'pay [description="处理订单的退款"]  auth [description="ログインとJWTの検証"]  mail [description="发送邮件"]',
    )
    for story, found in (("用户申请退款时出错", "pay"), ("ログイン画面を直す", "auth"), ("JWT", "auth")):
        assert [*reasons(repo, story)] == [found]


def test_a_misspelt_status_or_priority_is_read_as_meant(repo):
    write(repo, "apple [status=depreciated]  always [type=rule, priority=critcal]")
    nodes = repo.call("knowledge", "pack", "--text", "apple", "--format", "json")["nodes"]
    assert {node["id"]: node["status"] for node in nodes} == {"always": "current", "apple": "deprecated"}


def test_critical_rules_that_cannot_all_fit_are_counted_aloud(repo):
    write(repo, "apple " + " ".join(f"r{n} [type=rule, priority=critical]" for n in range(35)))
    outcome = repo.raw("knowledge", "pack", "--text", "apple")
    assert (
        "`apple`" in outcome.stdout and "15 more critical rules" in outcome.stdout and "15 critical" in outcome.stderr
    )


def test_a_level_keeps_its_own_nodes(repo):
    write(repo, "apple  orchard [level=architecture]  apple_any [level=other]  orchard -> apple")
    assert {*reasons(repo, "apple", "--level", "architecture")} == {"orchard", "apple_any"}
    assert {*reasons(repo, "apple", "--level", "implementation")} == {"apple", "apple_any"}


def test_a_deprecated_hit_is_marked_and_brings_its_living_successor(repo):
    write(
        repo,
        f"""{NOISE} soap [status=deprecated] b [status=legacy] c [level=architecture]
        soap -> b [relation=superseded_by]  c -> b [relation=supersedes]  b -> soap [relation=superseded_by]""",
    )
    assert reasons(repo, "soap widgets", "--level", "implementation")["c"] == "successor of soap"
    assert "- `soap` (DEPRECATED): x. Use `c` instead." in prompt(repo, "soap")


def test_a_hub_cannot_flood_the_pack(repo):
    spokes = " ".join(f"s{n}" for n in range(300))
    write(repo, f'hub {spokes} zeal [description="A rare pear"] zone  hub -> {{{spokes}}} -> hub  zeal -> zone')
    found = reasons(repo, "hub pear")
    assert {"hub", "zeal", "zone"} <= {*found} and len(found) <= 11


def test_the_order_of_the_file_and_the_hash_seed_change_nothing(repo):
    statements = [*NOISE.splitlines(), *(f"n{n} -> n{n * 7 % 60}" for n in range(60))]
    seen = set()
    for seed in range(3):
        random.Random(seed).shuffle(statements)
        write(repo, "\n".join(statements))
        seen.add(repo.process("knowledge", "pack", "--text", STORY, PYTHONHASHSEED=str(seed)))
    assert len(seen) == 1 and seen.pop().stdout.count("\n- ") == 30


@pytest.mark.parametrize(
    "story", ['apple" OR "x', "NOT apple", "apple* AND (", "name: apple'); --", "apple\0 ²\u0301 ^"]
)
def test_a_story_is_never_a_query(repo, story):
    write(repo, "apple pear")
    assert [*reasons(repo, story)] == ["apple"]


def test_the_graphs_text_stays_text(repo):
    text = "apple\n# Title\n``` <b> *x* [a](b) _y_ in_word &amp; \x1b[2J " + "long " * 5000
    write(repo, f'"a`b\n# c" [description="{text}", example="x\n```", type=rule]')
    title, blank, item = prompt(repo, "apple").split("\n")
    assert (title, blank) == ("### Rules", "") and len(item) < 1200
    assert item.startswith(r"- `` a`b # c ``: apple # Title \`\`\` \<b> \*x\* \[a](b) \_y\_ in_word \&amp; \\x1b\[2J")
    for call in (["pack", "--text", "apple", "--format", "dot"], ["search", "apple"], ["show", "a`b\n# c"]):
        outcome = repo.raw("knowledge", *call)
        assert outcome.code == 0 and "\x1b" not in outcome.stdout


def test_a_pack_in_dot_is_a_valid_graph_of_the_same_nodes(repo):
    repo.write(GRAPH, BOXOFFICE)
    repo.write("p.dot", repo.raw("knowledge", "pack", "--text", STORY, "--format", "dot").stdout)
    report, found = repo.call("knowledge", "validate", "p.dot", "--strict"), pack(repo, STORY)
    assert (report["nodes"], report["edges"]) == (len(found["nodes"]), len(found["edges"]))


def test_broken_enums_are_warned_of_and_served(repo):
    write(repo, "apple [status=active]  apple -> nowhere")
    for _ in ("cold", "warm"):
        outcome = repo.raw("knowledge", "pack", "--text", "apple")
        assert outcome.code == 0 and "`apple`" in outcome.stdout and "nowhere" not in outcome.stdout
        assert "warning: the graph has 2 errors" in outcome.stderr
    assert repo.shell(outcome.stderr.split("`")[1]).json["errors"] == 2


def test_no_graph_and_no_match_are_an_empty_prompt(repo):
    assert prompt(repo) == "" and not (repo.root / ".maestro/local").exists()
    assert repo.call("knowledge", "pack", "--text", "x", code=3)["error"]["code"] == "no_graph"
    for text in ("// nothing yet", "digraph { apple }"):
        repo.write(GRAPH, text)
        assert prompt(repo) == ""


def test_a_graph_that_breaks_is_never_served_from_its_old_index(repo):
    write(repo, "apple")
    assert prompt(repo, "apple")
    write(repo, "apple [")
    with pytest.raises(Problem, match=r"knowledge\.dot:3:1: expected an attribute"):
        prompt(repo, "apple")


def test_the_index_follows_content_not_time(repo):
    write(repo, "apple")
    before = (repo.root / GRAPH).stat()
    assert [*reasons(repo, "apple lemon")] == ["apple"]
    write(repo, "lemon")
    os.utime(repo.root / GRAPH, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [*reasons(repo, "apple lemon")] == ["lemon"]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:5000], lambda data: data.replace(b"Argon2id", b"Plain   ")],
    ids=["emptied", "cut", "one-word"],
)
def test_a_damaged_index_is_made_again(repo, damage):
    repo.write(GRAPH, BOXOFFICE)
    expected, sound = prompt(repo), (repo.root / INDEX).read_bytes()
    repo.write(INDEX, damage(sound))
    assert "Argon2id" in expected and prompt(repo) == expected and (repo.root / INDEX).read_bytes() == sound


def test_a_disk_that_takes_no_index_still_serves(repo, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write(repo, "apple")
    repo.write(".maestro/local", "a file, so that nothing can be made under it")
    assert "`apple`" in prompt(repo, "apple")
    (repo.root / ".maestro/local").unlink()
    monkeypatch.setattr(os, "pwrite", full)
    assert "`apple`" in prompt(repo, "apple") and not [*repo.root.glob(f"{INDEX}*")]


def test_many_callers_at_once_get_one_answer(repo):
    repo.write(GRAPH, BOXOFFICE)
    calls = [lambda: prompt(repo) + "\n", lambda: repo.process("knowledge", "pack", "--text", STORY).stdout] * 4
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda call: call(), calls)) == {prompt(repo) + "\n"}


def test_sqlite_without_fts5_is_a_clear_error(repo, monkeypatch):
    write(repo, "apple")
    monkeypatch.setattr(indexing, "_SCHEMA", indexing._SCHEMA.replace("fts5", "fts_absent"))
    monkeypatch.setattr(index, "MAKER", f"another {sqlite3.sqlite_version}")
    error = repo.call("knowledge", "pack", "--text", "apple", code=3)["error"]
    assert error["code"] == "no_fts5" and "FTS5" in error["message"]
    assert repo.call("knowledge", "validate")["ok"]


def test_included_graphs_are_searched_and_followed(repo):
    write(repo, 'apple [description="ours"]  apple -> shared')
    write(repo, 'apple [description="theirs"]  shared', "../team.dot")
    assert [*reasons(repo, "apple")] == ["apple"]
    repo.write("maestro.config.yaml", "knowledge: {include: [../team.dot]}")
    ours, shared = pack(repo, "apple")["nodes"]
    assert (ours["description"], shared["file"]) == ("ours", "../team.dot")
    assert repo.call("knowledge", "validate", "--strict")["ok"]
    write(repo, "shared apple_pie", "../team.dot")
    assert "apple_pie" in reasons(repo, "apple")
    (repo.root / "../team.dot").unlink()
    assert "../team.dot" in repo.call("knowledge", "search", "apple", code=3)["error"]["message"]
    repo.write("maestro.config.yaml", "knowledge: {include: [1]}")
    assert repo.call("knowledge", "search", "apple", code=3)["error"]["code"] == "bad_config"


def test_search_lists_matches_best_first(repo):
    write(repo, 'a [description="We throttle logins"] throttle b quota [level=architecture] c [tag=once] b -> a')

    def found(*words):
        return [node["id"] for node in repo.call("knowledge", "search", *words)["nodes"]]

    assert found("throttling") == ["throttle", "a", "quota"]
    assert found("throttling", "--limit", "1") == ["throttle"]
    assert found("throttling", "--level", "architecture") == ["quota"]
    assert found("once") == ["c"]


def test_a_warm_pack_reads_neither_dot_nor_yaml(repo):
    write(repo, "apple")
    repo.write("maestro.config.yaml", "knowledge: {include: []}")
    script = f"""import sys; sys.path[0] = {str(CHECKOUT)!r}
from maestroctl.frontends.cli.main import main; main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"""
    argv = [sys.executable, "-S", "-c", script, "knowledge", "pack", "--text", "apple", "--format", "json"]
    cold, warm = (subprocess.run(argv, cwd=repo.root, capture_output=True, text=True) for _ in range(2))
    slow = {"re", "typing", "maestroctl.syntax.dot.reader", "maestroctl.syntax.yaml"}
    assert slow <= {*cold.stderr.split()} and not slow & {*warm.stderr.split()}
    assert json.loads(warm.stdout)["nodes"] and warm.stdout == cold.stdout
