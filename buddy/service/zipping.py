"""Many files as one download: a list of them, a folder, or those that fit a pattern."""

import asyncio
import io
import itertools
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from wcmatch import glob

from buddy.agent.session import Session
from buddy.common.errors import BuddyError, explain
from buddy.host.base import HOST
from buddy.office.types import LARGEST_DOCUMENT
from buddy.service import handover
from buddy.text import units
from buddy.text.i18n import tr

_MOST_FILES, _LARGEST = 5000, 4 * LARGEST_DOCUMENT


@dataclass(frozen=True)
class Zip:
    data: bytes
    count: int
    left_out: dict[str, str]
    """By its name, why each refused file is not in it."""


async def matching(session: Session, named: str) -> list[str] | None:
    """Return the files in a folder, or those that fit a pattern, but for hidden ones. Any other name gives None."""
    host, flags = session.get(HOST), glob.GLOBSTAR | glob.IGNORECASE | glob.FORCEUNIX
    parts = PurePosixPath(named.replace("\\", "/")).parts
    fixed = list(itertools.takewhile(lambda part: not glob.is_magic(part, flags=flags), parts))
    if len(fixed) == len(parts) or await _exists(session, named):  # "[draft] plan.docx" is no pattern
        folder, pattern = await host.resolve(named, follow=False), "**"
    else:
        folder, pattern = await host.resolve(str(PurePosixPath(*fixed))), "/".join(parts[len(fixed) :])
    if (entry := await host.stat(folder)) is None or entry.kind != "folder":
        return None
    handover.require_inside(session, folder)
    is_deep = "/" in pattern or "**" in pattern
    entries = [entry async for entry in host.walk(folder)] if is_deep else await host.entries(folder)
    files = {entry.path.relative_to(folder).as_posix(): str(entry.path) for entry in entries if entry.kind != "folder"}
    fits = glob.compile(pattern, flags=flags).match
    return await asyncio.to_thread(lambda: [path for name, path in files.items() if fits(name)])


async def _exists(session: Session, named: str) -> bool:
    host = session.get(HOST)
    try:
        return await host.stat(await host.resolve(named, follow=False)) is not None
    except OSError:  # Windows has no such names
        return False


async def zipped(session: Session, paths: Sequence[str]) -> Zip:
    """Pack the files that may be downloaded, under their paths in the workspace."""
    if not paths:
        raise BuddyError(tr("There are no files to download."))
    too_much = tr(
        "One download holds up to {count} files and {size}. Name a folder or a pattern, as in /download *.xlsx.",
        count=_MOST_FILES,
        size=units.size(_LARGEST),
    )
    if len(paths) > _MOST_FILES:
        raise BuddyError(too_much)
    host, members, left_out, size = session.get(HOST), {}, {}, 0
    for path in paths:
        name = host.shown(await host.resolve(path, follow=False))
        try:
            members[name] = await handover.downloadable(session, path)
        except (BuddyError, OSError) as error:
            left_out[name] = explain(error)
        if (size := size + len(members.get(name, b""))) > _LARGEST:
            raise BuddyError(too_much)
    if not members:
        raise BuddyError(next(iter(left_out.values())))
    return Zip(await asyncio.to_thread(_packed, members), len(members), left_out)


def _packed(members: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name.encode(errors="replace").decode(), data)
    return file.getvalue()
