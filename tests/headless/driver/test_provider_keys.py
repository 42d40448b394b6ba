"""The key of a provider that the person has defined reaches no script, whatever its variable is called."""

import pytest

KEY = "dummy-0123456789abcdef"
CODEX, OPENCODE = ".codex/config.toml", ".config/opencode/opencode.jsonc"


@pytest.mark.parametrize(
    ("host", "name", "file", "text", "flag"),
    [
        ("codex", "OURS", CODEX, '[model_providers.own]\r\nenv_key = "OURS" # ours\r\n', None),
        ("codex", "OURS", CODEX, "\ufeffmodel_providers = {own = {env_key = 'OURS'}}", None),
        ("codex", "OURS", CODEX, '[model_providers.a.env_http_headers]\napi-key = "OURS"\nX-Team = "TEAM"', None),
        ("codex", "OURS", ".codex/work.config.toml", 'model_providers.own.env_key = "OURS"', None),
        ("codex", "OURS", CODEX, "no toml", "--host-arg=--config=model_providers.own.env_key=OURS"),
        ("opencode", "OURS", OPENCODE, '{"provider": {"a": {"options": {"apiKey": "{env:OURS}"}}}} // ours', None),
        ("opencode", "OURS", OPENCODE, '{"provider": {"a": {"env": ["OURS"], "name": "{env:TEAM}"}}}', None),
        ("opencode", "CEREBRAS_API_KEY", OPENCODE, '{"provider": 1}', "--model=cerebras/big"),
        ("claude", "GATEWAY_KEY", ".claude/settings.json", '{"apiKeyHelper": "$TEAM/say $GATEWAY_KEY"}', None),
        ("claude", "ANTHROPIC_AUTH_TOKEN", ".claude/settings.json", "[]", None),
    ],
)
def test_a_script_gets_neither_the_key_nor_a_copy(repo, tmp_path, monkeypatch, host, name, file, text, flag):
    home = tmp_path / "person"
    (home / file).parent.mkdir(parents=True)
    (home / file).write_bytes(text.encode())
    (home / host).touch(mode=0o755)
    for variable in ("CODEX_HOME", "CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("PATH", str(home), prepend=":")
    repo.write("w.yaml", "nodes: [{id: s, type: script, run: 'env > seen'}]")
    env = {"HOME": str(home), name: KEY, "COPY": f"Bearer {KEY}", "TEAM": "shop", "DEPLOY_TOKEN": "dummy-other"}
    outcome = repo.raw("run", "w.yaml", "--slug=s", "--runtime", host, *filter(None, [flag]), **env)
    assert outcome.code == 0, outcome
    seen = (repo.root / "seen").read_text()
    assert KEY not in seen and "TEAM=shop" in seen and "DEPLOY_TOKEN=dummy-other" in seen
