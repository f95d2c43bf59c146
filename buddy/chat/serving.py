"""Starts the chat beside a worker."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Mapping

from buddy.chat.gateway import Gateway
from buddy.chat.settings import Config, protect, resolved
from buddy.common.errors import UsageError, require_extra
from buddy.plugins.chat_channel import CHAT_CHANNELS, ChatChannel
from buddy.queue.queue import Queue
from buddy.service.sessions import SessionService
from buddy.text.i18n import tr


@contextlib.asynccontextmanager
async def serving(
    service: SessionService, queue: Queue, settings: Config, warn: Callable[[str], None]
) -> AsyncIterator[None]:
    """Serve the chat apps for the length of the block. Raises UsageError if none can be served."""
    built_in = await asyncio.to_thread(_built_in_channels, settings, service.config.environ)
    async with service.provided(CHAT_CHANNELS) as added:
        if not (channels := {**built_in, **added}):
            raise UsageError(tr("The chat row names no app. Add feishu or dingtalk to it."))
        await asyncio.to_thread(queue.presence.hold)
        task = asyncio.create_task(Gateway(service, queue, settings, channels, warn).run())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])


def _built_in_channels(settings: Config, environ: Mapping[str, str]) -> dict[str, ChatChannel]:
    channels: dict[str, ChatChannel] = {}
    if feishu := settings.feishu:
        require_extra("lark_channel", "chat")
        from buddy.chat.channels.feishu import FeishuChannel

        protect(feishu.app_secret, environ)
        secret = resolved(feishu.app_secret, environ)
        channels["feishu"] = FeishuChannel(resolved(feishu.app_id, environ), secret, feishu.domain, environ)
    if dingtalk := settings.dingtalk:
        require_extra("dingtalk_stream", "chat")
        from buddy.chat.channels.dingtalk import DingTalkChannel

        protect(dingtalk.client_secret, environ)
        secret = resolved(dingtalk.client_secret, environ)
        channels["dingtalk"] = DingTalkChannel(resolved(dingtalk.client_id, environ), secret, dingtalk.origin, environ)
    return channels
