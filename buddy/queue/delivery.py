"""One try at handing an announcement to each channel that does not have it yet."""

import asyncio
import os
from pathlib import Path

from buddy.common.errors import BuddyError, explain
from buddy.queue.announcements import CHANNELS, Channel
from buddy.queue.outbox import Delivery
from buddy.service.sessions import SessionService

_PATIENCE_SECONDS = 180


async def deliver(service: SessionService, delivery: Delivery) -> tuple[list[str], str]:
    """Send an announcement. Return the channels that have it now, and what went wrong with the others.

    The channels are those of the run's own settings. A worker that lacks the folder uses its own."""
    job, sent, errors = delivery.job, list(delivery.sent), []
    place = (Path(job.folder), job.composition) if await asyncio.to_thread(os.path.isdir, job.folder) else (None, None)

    async def tell(name: str, channel: Channel) -> None:
        try:
            await asyncio.wait_for(channel(delivery.announcement), _PATIENCE_SECONDS)
            sent.append(name)
        except Exception as error:
            errors.append(f"{name}: {explain(error)}")

    try:
        async with service.provided(CHANNELS, *place) as channels:
            await asyncio.gather(*(tell(name, channels[name]) for name in sorted(channels.keys() - set(sent))))
    except BuddyError as error:  # the settings are wrong
        errors.append(str(error))
    return sent, "\n".join(sorted(errors))
