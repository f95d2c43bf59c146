"""What undo adds to a shell command in a folder of 10,000 files. Exits 1 if the median is over 150 ms.

Run: python -m benchmarks.undo"""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from buddy.config.home import Home
from buddy.config.workspace_config import Composition
from buddy.safety.trust import locate
from buddy.service.sessions import SessionService

FILES = 10_000
COMMANDS = 15
BUDGET_MS = 150


def fill(folder: Path) -> None:
    for number in range(FILES):
        path = folder / f"part{number % 20}" / f"module{number % 500}" / f"file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"value = {number}\n" * 200)
    (folder / ".gitignore").write_text("build/\ndist/\n*.egg-info/\n*.log\n")


async def time_commands(root: Path, *, undo: bool) -> list[float]:
    """Milliseconds for each of a series of commands that change a file, through the whole pipeline."""
    settings = {"model": {"plugin": "scripted"}, "undo": {"disabled": not undo}}
    workspace_config = locate(root / "work", Home.at(root / "home"), Composition(overrides=settings))
    times = []
    async with SessionService(workspace_config, {"mode": "full"}) as service:
        session = service._sessions.get(await service.new())  # to time a call without a turn around it
        for number in range(COMMANDS + 1):
            began = time.perf_counter()
            result = await session.call(f"call{number}", "shell", {"command": f"echo {number} >> notes.txt"})
            times.append((time.perf_counter() - began) * 1000)
            assert result.error is None, result.content
        assert len(await service.records.history(session.id, types=["files/changed"])) == undo * len(times)
    return times


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        fill(root / "work")
        plain_first, *plain = asyncio.run(time_commands(root, undo=False))
        first, *later = asyncio.run(time_commands(root, undo=True))
        restarted, *_ = asyncio.run(time_commands(root, undo=True))
    base = statistics.median(plain)
    added = statistics.median(later) - base
    print(f"Undo adds, on {FILES:,} files:")
    print(f"  the first command ever        {first - plain_first:6.0f} ms")
    print(f"  the first after a restart     {restarted - base:6.0f} ms")
    print(f"  each later one, median        {added:6.0f} ms (budget {BUDGET_MS})")
    print(f"  each later one, slowest       {max(later) - base:6.0f} ms")
    return int(added > BUDGET_MS)


if __name__ == "__main__":
    sys.exit(main())
