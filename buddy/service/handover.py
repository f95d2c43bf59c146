"""Which of a session's files the user may be shown, and which may leave through a browser."""

from pathlib import PurePath

from buddy.agent.session import Session
from buddy.common.errors import BuddyError
from buddy.host.base import HOST, Entry
from buddy.host.sensitive import is_secret
from buddy.office.types import LARGEST_DOCUMENT
from buddy.text import units
from buddy.text.i18n import tr
from buddy.text.tool_reports import translated
from buddy.toolkit.pipeline import Body, read_as
from buddy.toolkit.tool import Call


async def find_file(session: Session, path: str) -> Entry:
    """Return an ordinary file that is neither secret nor too large, or raise an error that says which it is."""
    host = session.get(HOST)
    if (entry := await host.stat(await host.resolve(path, follow=False))) is None:
        raise BuddyError(tr("This file is no longer there."))
    if entry.kind != "file":
        raise BuddyError(tr("This is a link or a folder, and not a file."))
    _refuse_secret(entry.path)
    if entry.size > LARGEST_DOCUMENT:
        raise BuddyError(tr("This file is over {size}. Open it from its folder.", size=units.size(LARGEST_DOCUMENT)))
    return entry


async def read_as_user(session: Session, path: PurePath, body: Body) -> str:
    """Read a file as the user's own `read_file`, so that deny rules hold and keys are redacted."""
    wanted = ("preview", "read_file", {"path": str(path)})
    result = await read_as(session.workspace.kernel, session, wanted, body, by_user=True)
    if result.error:
        raise BuddyError(translated(result.content))
    return result.content


async def downloadable(session: Session, path: str) -> bytes:
    """Return a file's bytes. It must be inside the workspace, and neither secret nor denied."""
    entry, data = await find_file(session, path), b""
    require_inside(session, entry.path)

    async def read(call: Call) -> str:
        nonlocal data
        data = await call.host.read(entry.path)
        return ""

    await read_as_user(session, entry.path, read)
    return data


async def require_downloadable(session: Session, path: PurePath) -> None:
    """Apply a download's rules to a path that may no longer exist, before handing over undo's copy of it."""

    async def read_nothing(call: Call) -> str:
        return ""

    require_inside(session, path)
    _refuse_secret(path)
    await read_as_user(session, path, read_nothing)


def require_inside(session: Session, path: PurePath) -> None:
    if not path.is_relative_to(session.get(HOST).workspace):
        raise BuddyError(tr("Only files inside the workspace can be downloaded."))


def _refuse_secret(path: PurePath) -> None:
    if is_secret(path):
        raise BuddyError(tr("This file may hold a key, so Buddy does not show it."))
