"""Finds the image that an endpoint refused, and keeps it out of the session's later requests."""

import hashlib
from collections.abc import Awaitable, Callable

from buddy.agent.driver import DrivenSession
from buddy.events.conversation import ImagesRefused, UserMessage
from buddy.events.sessions import Notice
from buddy.model.base import ImageRefused
from buddy.model.messages import Message, images_in, without_images
from buddy.text.i18n import tr

_IN_ITS_PLACE = "(An image that the endpoint refused, so you cannot see it.)"


class RefusedImages:
    """`is_taken` tries one image by itself. Only the endpoint and model that refused an image go without it."""

    def __init__(self, session: DrivenSession, origin: str, is_taken: Callable[[str], Awaitable[bool]]) -> None:
        self._session, self._origin, self._is_taken = session, origin, is_taken
        known = session.state.latest(ImagesRefused, origin)
        self._digests = list(known.digests) if known else []
        self._taken: set[str] = set()

    def left_out_of(self, messages: list[Message]) -> list[Message]:
        if not self._digests:
            return messages
        return without_images(messages, _IN_ITS_PLACE, lambda url: _digest(url) in self._digests)

    async def drop_one(self, messages: list[Message], refusal: ImageRefused) -> None:
        images = images_in(messages)
        url = images[0] if refusal.too_many else await self._culprit(images)
        self._digests.append(_digest(url))
        notice = tr(
            "The endpoint refused {name}, so the model goes on without it. [{reason}]",
            name=self._name(url),
            reason=refusal,
        )
        await self._session.record_all(
            ImagesRefused(origin=self._origin, digests=list(self._digests)), Notice(text=notice, level="warning")
        )

    async def _culprit(self, images: list[str]) -> str:
        """Find the image that was refused.

        A refusal seldom says which. The oldest goes if no other is at fault, as when they are too much together."""
        for url in reversed(images[1:]):
            if url not in self._taken and not await self._is_taken(url):
                return url
            self._taken.add(url)
        return images[0]

    def _name(self, url: str) -> str:
        sent = [item.message for item in self._session.state.history if isinstance(item.message, UserMessage)]
        names = (one["name"] for message in sent for one in message.attachments if one.get("image") == url)
        return next(names, tr("an image"))


def _digest(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:16]
