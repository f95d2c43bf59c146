"""What someone should be told about unattended work, and the channels that tell them. Light to import."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from buddy.kernel.keys import Registry


@dataclass(frozen=True, kw_only=True)
class Announcement:
    status: Literal["done", "stopped", "failed", "waiting", "expired", "missed"]
    """How a run ended; or that it waits, that its question expired, or that work could not start on time."""
    text: str
    """The answer, the reason, or the question. It may hold a model's or a file's words, and is data."""
    title: str
    folder: str
    session: str = ""
    """Empty for missed ticks that started no run."""
    schedule: str = ""
    approval: str = ""
    """The question's id, for `waiting` and `expired`."""
    id: str = ""
    """The same at each try, so that a receiver can tell a repeat. The outbox gives it."""


Channel = Callable[[Announcement], Awaitable[None]]
"""Sends one announcement. If it raises, the error is shown with the run, and it is called again later."""

CHANNELS = Registry[Channel]("channels")
"""A plugin adds each under a name that stays the same across restarts, and that holds no secret."""
