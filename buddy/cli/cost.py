"""`buddy cost`: the ledger by day, model and session."""

import datetime
from argparse import Namespace
from dataclasses import asdict
from typing import Literal

from buddy.cli.columns import print_table
from buddy.cli.launching import open_service
from buddy.commands.reports import spending_cells, spending_heading
from buddy.frontends.console import print_json, tell
from buddy.text.i18n import tr
from buddy.text.plain import one_line

DOCTOR = "doctor"
"""Stands for a session in the entries of `buddy doctor`."""

_SESSIONS_SHOWN = 20


async def run(flags: Namespace) -> int:
    first_day = datetime.date.today() - datetime.timedelta(min(flags.days, 10_000) - 1)
    since = datetime.datetime.combine(first_day, datetime.time()).timestamp()
    titles: dict[Literal["day", "model", "session"], str] = {
        "day": tr("Day"),
        "model": tr("Model"),
        "session": tr("Latest sessions"),
    }
    async with open_service(flags) as service:
        groups = {key: await service.records.spending_by(key, since) for key in titles}
        total = await service.records.spending(since=since)
        names = {info.id: info.title for info in await service.records.sessions()} | {DOCTOR: ""}
    if flags.json:
        print_json([{"by": by, "key": key, **asdict(spent)} for by in groups for key, spent in groups[by].items()])
        return 0
    if not total.requests:
        tell(tr("No requests since {day}.", day=first_day))
        return 0
    latest = list(groups["session"].items())[-_SESSIONS_SHOWN:]
    groups["session"] = {f"{key} {one_line(names.get(key, tr('(deleted)')), 40)}": spent for key, spent in latest}
    groups["day"][tr("Total")] = total
    for by, title in titles.items():
        print_table([title, *spending_heading()], [[key, *spending_cells(spent)] for key, spent in groups[by].items()])
        print()
    print(tr("Costs are worked out from prices; your provider's bill is final. ~ marks estimated token counts."))
    return 0
