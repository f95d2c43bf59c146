"""Writes the sample of a new format of undo's copies, by running Buddy: `python -m tests.promises.stored_copies`."""

import asyncio
import json
import sqlite3
import tempfile
from contextlib import aclosing, closing
from pathlib import Path

from buddy.undo.blob_store import MIGRATIONS
from tests.promises.stored_data import HERE
from tests.support.rig import Rig, call, say

_TURNS = [
    ["echo second >> notes.txt; mv docs papers; rm old.log"],
    ["mkdir kept; mv notes.txt kept", "echo index > index.md"],
    ["echo x > extra.txt; echo more >> index.md"],
]


def files(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}


async def _work(rig):
    for name, text in {"docs/报告.md": "# 报告\n", "notes.txt": "first\n", "old.log": "log\n"}.items():
        rig.write(name, text)
    await rig.start(mode="full")
    records, trees = [], [files(rig.work)]
    for commands in _TURNS:
        known = len(rig.of("files/changed"))
        await rig.turn(*(call("shell", command=command) for command in commands), say("done"))
        records.append([event.record for event in rig.of("files/changed")[known:]])
        trees.append(files(rig.work))
    await rig.service.undo(rig.session.id)
    [undone] = rig.of("files/undone")
    return {
        "workspace": str(rig.work),
        "records": records,
        "files": {event.record: event.files for event in rig.of("files/changed")},
        "undone": {"inverse": undone.inverse, "plan": undone.plan, "report": undone.report},
        "trees": trees,
    }


async def _write(root, target):
    async with aclosing(Rig(root)) as rig:
        recorded = await _work(rig)
    with closing(sqlite3.connect(rig.home / "undo/copies.db")) as database:
        database.execute("VACUUM INTO ?", [str(target)])
    target.with_suffix(".json").write_text(json.dumps(recorded, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    sample = HERE / f"copies-{len(MIGRATIONS)}.db"
    if sample.exists():
        raise SystemExit(f"{sample.name} exists, and a released format's sample is never written again.")
    with tempfile.TemporaryDirectory(prefix="buddy-") as folder:
        asyncio.run(_write(Path(folder).resolve(), sample))
