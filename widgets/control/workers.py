"""Work that a key or a command starts."""

import logging
from collections.abc import Callable, Coroutine
from typing import Any

from textual.app import App
from textual.worker import Worker

from buddy.common.errors import BuddyError, explain
from buddy.config.home import Home
from buddy.text.i18n import tr
from buddy.text.secrets import redact

log = logging.getLogger(__name__)


class Workers:
    """Each runs in a worker, so that it may wait for a dialog. A failure is told to the user, and the app goes on."""

    def __init__(self, app: App[Any], home: Home, tell: Callable[[str, str], None]) -> None:
        self._app, self._home, self._tell = app, home, tell

    def start(self, work: Coroutine[Any, Any, object]) -> Worker[None]:
        async def attempt() -> None:
            try:
                await work
            except Exception as error:
                self._tell(self.describe(error), "error")

        return self._app.run_worker(attempt, description="")

    def describe(self, error: Exception) -> str:
        """Return words for the user. An unexpected error is also logged."""
        if isinstance(error, BuddyError):
            return redact(str(error))
        log.error("An action of the TUI failed", exc_info=error)
        path = self._home.log_file
        return redact(tr("Unexpected error: {error}. The details are in {path}.", error=explain(error), path=path))
