"""Where the composer gets its completions and the messages of earlier runs."""

from collections.abc import Callable
from functools import partial

from buddy.common.errors import BuddyError
from buddy.events.conversation import UserMessage
from buddy.service.sessions import SessionService

from ..composer.completions import Suggestion
from ..composer.editor import Composer
from ..composer.suggestions import suggestions_for
from .selection import Selection

_SESSIONS_RECALLED = 10


def connect_composer(
    composer: Composer, service: SessionService, selection: Selection, take_back: Callable[[], bool]
) -> None:
    async def suggest(before: str) -> list[Suggestion]:
        if not selection.is_open:
            return []
        find_files = partial(service.interactive.find_files, selection.id)
        return await suggestions_for(before, service.commands(selection.id), find_files)

    async def earlier() -> list[str]:
        return [composer.pastes.fold(text) for text in await _sent_in(service, selection.snapshot().info.workspace)]

    composer.suggest, composer.take_back, composer.sent.earlier = suggest, take_back, earlier


async def _sent_in(service: SessionService, folder: str) -> list[str]:
    """Return the messages that were sent in a folder.

    History comes from the log, so a deleted session leaves none behind."""
    records = service.records
    try:
        sessions = await records.sessions(workspace=folder, limit=_SESSIONS_RECALLED)
        events = [event for info in sessions for event in await records.history(info.id, types=[UserMessage.type])]
    except BuddyError:
        return []
    events.sort(key=lambda event: event.id)
    return [event.text for event in events if isinstance(event, UserMessage)]
