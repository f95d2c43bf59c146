"""A dialog that stays while something slow happens, and lets the user give up on it."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from textual.app import App
from textual.widgets import Static

from buddy.text.i18n import tr
from buddy.text.plain import printable

from .base import Dialog

T = TypeVar("T")


async def while_waiting(app: App[Any], text: str, work: Coroutine[Any, Any, T]) -> T | None:
    """Return the result of `work`, or None if the user backs out."""
    dialog, task = Dialog[None]("", [Static(printable(text), markup=False)]), asyncio.create_task(work)
    dialog.add_class("-waiting")
    dialog.hint(tr("Esc goes back"))
    task.add_done_callback(lambda _: dialog.answer(None))
    try:
        await dialog.ask(app)
        return task.result() if task.done() else None
    finally:
        task.cancel()
