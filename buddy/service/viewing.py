"""Answers the viewer's requests about one file. The other end is `office/viewer/static/viewer.js`."""

import asyncio
import hashlib
import json
from pathlib import PurePath
from typing import Any

from buddy.agent.session import Session
from buddy.common.errors import BuddyError, explain
from buddy.service import handover
from buddy.service.session_pool import SessionPool
from buddy.text.i18n import language, tr
from buddy.text.plain import revealed
from buddy.text.tool_reports import translated
from buddy.toolkit.previews import PREVIEWS
from buddy.toolkit.tool import ToolError
from buddy.undo.listing import FileChange
from buddy.undo.service import UNDO
from buddy.undo.turns import Turn


async def answer(sessions: SessionPool, session: str, path: str, request: bytes) -> bytes:
    """Return the reply to a request, both in JSON. A refusal is a reply too, with an `error` for the user."""
    reply: dict[str, Any] = {"name": revealed(PurePath(path).name), "language": language(), "words": _words()}
    try:
        found, asked = sessions.get(session), json.loads(request)
        turn, change = await _latest_change(found, path) or (None, None)
        reply["compares"] = change is not None and change.kind == "changed"
        if turn and change and (asked.get("before") or change.kind == "removed"):
            data = await _earlier(found, turn, change)
        else:
            data = await handover.downloadable(found, path)
        reply["digest"] = await asyncio.to_thread(lambda: hashlib.sha256(data).hexdigest())
        reply |= await found.get(PREVIEWS).viewer_content(PurePath(path).name, data, int(asked.get("page", 1)))
    except ToolError as error:
        reply["error"] = translated(str(error))
    except (BuddyError, OSError) as error:
        reply["error"] = explain(error)
    return await asyncio.to_thread(lambda: json.dumps(reply).encode())


async def _latest_change(session: Session, path: str) -> tuple[Turn, FileChange] | None:
    if undo := session.find(UNDO):
        for turn in reversed((await undo.logged_turns(session.info.root)).applied):
            for change in await undo.files([turn]):
                if change.path == path:
                    return turn, change
    return None


async def _earlier(session: Session, turn: Turn, change: FileChange) -> bytes:
    await handover.require_downloadable(session, PurePath(change.origin or change.path))
    before, _ = await session.get(UNDO).contents([turn], change)
    if before is None:
        raise BuddyError(tr("Buddy has no copy of this file from before the turn."))
    return before


def _words() -> dict[str, str]:
    return {
        "before": tr("Before"),
        "after": tr("After"),
        "smaller": tr("Zoom out"),
        "larger": tr("Zoom in"),
        "close": tr("Close"),
        "reading": tr("Reading…"),
        "failed": tr("The viewer could not draw this file."),
        "gone": tr("Buddy cannot be reached. Choose the file in Results again."),
    }
