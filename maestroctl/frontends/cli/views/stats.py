"""`stats`."""

from __future__ import annotations

from maestroctl.core.workflow import amounts
from maestroctl.frontends.cli.terminal import paint, printable
from maestroctl.frontends.cli.views.layout import duration, line, page, table, titled
from maestroctl.record import Json
from maestroctl.wording import counted

MAX_CAUSES = 10


def stats(reply: Json) -> str:
    sections = [section for workflow in reply["workflows"] for section in _workflow(workflow)] or [["No runs."]]
    return page([*sections, titled("Skipped", [line(f"{r['slug']}: {r['reason']}", 300) for r in reply["skipped"]])])


def _workflow(sums: Json) -> list[list[str]]:
    statuses = ", ".join(f"{count:,} {status}" for status, count in sums["statuses"].items())
    totals = [f"{duration(sums['seconds'])} of work", f"{duration(sums['waiting_seconds'])} waiting for people"]
    if sums["cost_usd"] is not None:
        totals.append(_cost(sums))
    if sums["unpriced_steps"]:
        totals.append(f"no cost is known for {counted(sums['unpriced_steps'], 'agent step')}")
    steps = [
        ["STEP", "REACHED", "FIRST PASS", "LAPS", "RETRIES", "TIME", "WAITING", "COST"],
        *map(_step, sums["steps"]),
    ]
    models = [["MODEL", "ATTEMPTS", "TOKENS", "COST"], *map(_model, sums["models"])]
    causes = [["TIMES", "RUNS", "STEP", "BACK TO", "WHY"], *map(_cause, sums["sent_back"][:MAX_CAUSES])]
    title = f"{paint(printable(sums['workflow']), 'bold')}: {counted(sums['runs'], 'run')} ({statuses})"
    return [
        [title, ", ".join(totals)],
        titled("Steps", table(steps)),
        titled("Cost by model", table(models) if models[1:] else []),
        titled("What sends work back", table(causes) if causes[1:] else []),
    ]


def _step(step: Json) -> list[str]:
    rate = "" if step["first_pass_rate"] is None else f"{100 * step['first_passes'] // step['judged']}%"
    counts = [f"{step[key]:,}" if step[key] else "" for key in ("laps", "retries")]
    times = [duration(step[key]) if step[key] else "" for key in ("seconds", "waiting_seconds")]
    return [printable(step["step"]), f"{step['reached']:,}", rate, *counts, *times, _cost(step)]


def _model(usage: Json) -> list[str]:
    name = (usage["model"] or "not named") + (f" ({usage['runtime']})" if usage["runtime"] else "")
    tokens = (usage["input_tokens"] or 0) + (usage["output_tokens"] or 0)
    return [line(name, 60), f"{usage['attempts']:,}", f"{tokens:,.0f}" if tokens else "", _cost(usage)]


def _cost(usage: Json) -> str:
    if usage["cost_usd"] is None:
        return "unknown" if usage["attempts"] else ""
    return ("at least " if usage["unpriced_steps"] else "") + amounts.spelled(amounts.COST, usage["cost_usd"])


def _cause(cause: Json) -> list[str]:
    steps = [printable(cause["step"]), printable(cause["to"])]
    return [f"{cause['times']:,}", f"{cause['runs']:,}", *steps, line(cause["why"], 90)]
