"""What the model knows of each file, so that it never overwrites what it has not seen."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath

from buddy.common.tasks import crunch
from buddy.events.calls import FilesSeen
from buddy.host.base import Entry, Host
from buddy.text import units
from buddy.text.i18n import tr
from buddy.toolkit.seen import Seen
from buddy.toolkit.tool import Call, ToolError

WHOLE_LIMIT = 20_000_000
"""The most bytes of a text file that are held at once."""


async def whole(host: Host, entry: Entry) -> bytes | None:
    """A file's bytes, or None if there are too many."""
    if entry.size > WHOLE_LIMIT:
        return None
    data = await host.read(entry.path, limit=WHOLE_LIMIT + 1)  # it may have grown, or like /proc give no size
    return data if len(data) <= WHOLE_LIMIT else None


async def digest(data: bytes) -> str:
    return (await crunch(len(data), lambda: hashlib.sha256(data))).hexdigest()


async def version(entry: Entry, data: bytes | None) -> str:
    return f"{entry.size}@{entry.modified}" if data is None else await digest(data)


def seen(call: Call, path: PurePath) -> Seen | None:
    known = call.session.seen.get(str(path))
    return Seen.parse(known) if known else None


def known_encoding(call: Call, path: PurePath, version: str | None = None) -> str | None:
    """The encoding that was remembered for a file; with `version`, only if the file is still that."""
    known = seen(call, path)
    return known.encoding if known and known.encoding and version in (None, known.version) else None


def remember_read(
    call: Call, path: PurePath, version: str, lines: Iterable[int], total: int | None, encoding: str | None = None
) -> None:
    """Note which of the file's `total` lines were shown uncut and unredacted. Pages of one version add up.

    A file that could not be read, or was only outlined, has no such lines and no total."""
    known = seen(call, path)
    if known is None or known.version != version:
        known = Seen(version, spans=())
    remember(call, {str(path): str(replace(known, encoding=encoding or "").with_lines(lines, total))})


def unseen_loss(call: Call, entry: Entry) -> str:
    """For `Preview.question`: what replacing the file would lose that the model has not seen, if anything."""
    known = seen(call, entry.path)
    if entry.size == 0 or known is None or known.spans is None:
        return ""
    name, size = call.host.shown(entry.path), units.size(entry.size)
    if known.total:
        return tr(
            "This replaces all of {path} ({size}). The model has not seen {unseen} of its {total} lines in full, "
            "and they would be lost.",
            path=name,
            size=size,
            unseen=f"{max(known.total - known.lines_shown, 1):,}",
            total=f"{known.total:,}",
        )
    return tr(
        "This replaces all of {path} ({size}). The model has not seen all that it holds, and that would be lost.",
        path=name,
        size=size,
    )


def remember(call: Call, hashes: dict[str, str]) -> None:
    if changed := {path: known for path, known in hashes.items() if call.session.seen.get(path, "") != known}:
        call.session.stage(FilesSeen(hashes=changed))


def seen_under(call: Call, top: PurePath) -> dict[PurePath, str]:
    paths = {type(top)(path): known for path, known in call.session.seen.items() if path.startswith(str(top))}
    return {path: known for path, known in paths.items() if path.is_relative_to(top)}


async def as_last_seen(call: Call, entry: Entry) -> bytes | None:
    """The file as `whole` gives it, provided the model has seen just that. Previews lean on this to leak nothing."""
    name, known = call.host.shown(entry.path), seen(call, entry.path)
    if entry.size == 0:
        return b""
    if known is None:
        raise ToolError(f"{name} exists and you have not read it. Read it with read_file first.")
    data = await whole(call.host, entry)
    if known.version != await version(entry, data):
        raise ToolError(f"{name} has changed since you read it. Read it again first.")
    return data
