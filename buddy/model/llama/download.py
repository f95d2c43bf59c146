"""Follows llama-server's download. It draws progress only on a terminal, so its open files are measured instead."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from buddy.common.coerce import mapping, mappings, number, string
from buddy.model.transport.sse import parse
from buddy.text import units
from buddy.text.i18n import tr

_UNFINISHED = ".downloadInProgress"
_FIRST_PAUSE, _LONGEST_PAUSE = 2, 60


async def follow_download(pid: int, name: str, environ: Mapping[str, str], tell: Callable[[str], None]) -> None:
    """Report what `pid` and its children download, until cancelled: often at first, then once a minute."""
    totals: dict[str, int] | None = None
    pause, due = _FIRST_PAUSE, 0.0
    while True:
        await asyncio.sleep(0.5)
        if time.monotonic() < due or not (sizes := await asyncio.to_thread(_unfinished, pid)):
            continue
        if totals is None:
            totals = await _totals(name.partition(":")[0], environ)
            continue
        done, total = sum(sizes.values()), sum(totals.get(blob, 0) for blob in sizes)
        if total and total >= done:
            tell(
                tr("Downloading {name}: {share:.0%} of {size}.", name=name, share=done / total, size=units.size(total))
            )
        else:
            tell(tr("Downloading {name}: {size} so far.", name=name, size=units.size(done)))
        due, pause = time.monotonic() + pause, min(pause * 2, _LONGEST_PAUSE)


def _unfinished(pid: int) -> dict[str, int]:
    import psutil

    with contextlib.suppress(psutil.Error, OSError):
        server = psutil.Process(pid)
        processes = [server, *server.children(recursive=True)]
        paths = [Path(file.path) for process in processes for file in process.open_files()]
        return {path.stem: path.stat().st_size for path in paths if path.suffix == _UNFINISHED}
    return {}


async def _totals(repository: str, environ: Mapping[str, str]) -> dict[str, int]:
    """Return the hub's file sizes by hash, which is what a file is named while it downloads."""
    from buddy.model.endpoint import Endpoint, Sourced
    from buddy.model.transport.lazy_connection import LazyConnection

    hub = environ.get("MODEL_ENDPOINT") or environ.get("HF_ENDPOINT") or "https://huggingface.co"
    link = LazyConnection(Endpoint(Sourced(hub, ""), Sourced("", ""), Sourced("", "")), environ)
    try:
        listing = parse(b'{"files":%b}' % await link.peek(f"/api/models/{repository}/tree/main?recursive=true"))
    finally:
        await link.close()
    files = mappings(mapping(listing).get("files"))
    return {string(mapping(file.get("lfs")).get("oid")): int(number(file.get("size"))) for file in files}
