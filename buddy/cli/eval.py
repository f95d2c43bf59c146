"""`buddy eval`: run cases, and set models or profiles side by side."""

import asyncio
import functools
import statistics
import textwrap
from argparse import Namespace
from pathlib import Path
from typing import Any

from buddy.cli.columns import print_table
from buddy.cli.launching import open_service, prepare
from buddy.common.signals import cancel_on_signals
from buddy.evaluation.cases import read_cases
from buddy.evaluation.recording import add_case
from buddy.evaluation.trial import Evaluation, TrialResult, Variant
from buddy.frontends.console import answer, print_json, tell
from buddy.text import units
from buddy.text.i18n import tr
from buddy.workflow.session_tree import spending_of


async def run(flags: Namespace) -> int:
    path = await asyncio.to_thread(lambda: Path(flags.file).expanduser().resolve())
    if flags.from_session is not None:
        return await _record(flags, path)
    launch = prepare(flags)
    cases = await asyncio.to_thread(read_cases, path, flags.case or [])
    profiles = _names(flags.profiles) or [launch.config.composition.profile]
    models = _names(flags.models) or [flags.model]
    variants = [Variant(profile, model) for profile in profiles for model in models]
    evaluation = Evaluation(launch.config, launch.options, path, flags.trust, warn=functools.cache(tell))
    trials = [(case, variant) for case in cases for variant in variants]
    results: list[TrialResult] = []
    try:
        with cancel_on_signals():
            for number, (case, variant) in enumerate(trials, 1):
                results.append(await evaluation.run(case, variant))
                if not flags.quiet:
                    tell(f"[{number}/{len(trials)}] {_title(results[-1], variants)}: {_cell(results[-1])}")
    finally:  # what was paid for is reported, even if the rest is stopped
        if flags.json and results:
            print_json([_item(result) for result in results])
        elif results:
            _report(results, variants)
    return int(any(result.failures for result in results))


async def _record(flags: Namespace, path: Path) -> int:
    async with open_service(flags) as service:
        info = await service.records.find((await service.records.find(flags.from_session)).root)
        name = await add_case(service.records, info, path)
    tell(tr("Added the case {name!r} to {path}. Add what its answer must contain.", name=name, path=path))
    return 0


def _names(listed: str | None) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, (listed or "").replace("，", ",").split(",")))))


def _item(result: TrialResult) -> dict[str, Any]:
    spent = spending_of(result.requests)
    cost, currency = spent.total
    return {
        "name": result.case,
        "passed": not result.failures,
        "model": result.variant.model or result.model,
        "profile": result.variant.profile,
        "failures": result.failures,
        "answer": result.answer,
        "calls": result.calls,
        "duration_ms": result.duration_ms,
        "input_tokens": spent.input_tokens,
        "output_tokens": spent.output_tokens,
        "cost": cost,
        "currency": currency,
        "trace": result.trace or None,
    }


def _label(result: TrialResult, variants: list[Variant]) -> str:
    model = result.variant.model or result.model
    return f"{model} ({result.variant.profile})" if len({other.profile for other in variants}) > 1 else model


def _title(result: TrialResult, variants: list[Variant]) -> str:
    return f"{result.case} · {_label(result, variants)}" if len(variants) > 1 else result.case


def _cell(result: TrialResult) -> str:
    return f"{tr('✗ failed') if result.failures else tr('✓ passed')} {units.duration(result.duration_ms)}"


def _report(results: list[TrialResult], variants: list[Variant]) -> None:
    for result in results:
        if result.failures:
            body = "\n".join([*result.failures, "", result.trace])
            answer(f"✗ {_title(result, variants)}\n{textwrap.indent(body, '  ')}\n")
    columns = [column for variant in variants if (column := [r for r in results if r.variant == variant])]
    cells = [{result.case: _cell(result) for result in column} for column in columns]
    rows = [[case, *(column.get(case, "-") for column in cells)] for case in cells[0]]
    measures = [tr("success"), tr("calls"), tr("median time"), tr("tokens in"), tr("tokens out"), tr("cost")]
    totals = zip(measures, *map(_totals, columns), strict=True)
    heading = [tr("case"), *(_label(column[0], variants) for column in columns)]
    print_table(heading, [*rows, [""] * len(heading), *totals])


def _totals(column: list[TrialResult]) -> list[str]:
    spent = spending_of(usage for result in column for usage in result.requests)
    about = "~" * spent.estimated
    return [
        f"{sum(not result.failures for result in column)}/{len(column)}",
        str(sum(len(result.calls) for result in column)),
        units.duration(statistics.median(result.duration_ms for result in column)),
        about + units.tokens(spent.input_tokens),
        about + units.tokens(spent.output_tokens),
        spent.cost_text,
    ]
