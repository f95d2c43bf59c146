"""Feishu and Lark, on the low-level clients of lark-channel-sdk. Its `FeishuChannel` acknowledges an event before the
handler has run, so a crash would lose the message."""

import asyncio
import concurrent.futures
import io
import json
import logging
from collections.abc import Callable, Coroutine, Mapping
from pathlib import PurePath
from typing import Any, TypeVar

import lark_channel as lark
from lark_channel.api.im.v1.model.create_file_request import CreateFileRequest
from lark_channel.api.im.v1.model.create_message_request import CreateMessageRequest
from lark_channel.api.im.v1.model.get_message_resource_request import GetMessageResourceRequest
from lark_channel.ws import client as socket_module

from buddy.common.errors import BuddyError
from buddy.common.network import proxy_for
from buddy.plugins.chat_channel import ChatFile, ChatInbox, ChatMessage, ChatReply
from buddy.text.i18n import tr

T = TypeVar("T")

_CONNECT_SECONDS, _REQUEST_SECONDS, _STORE_SECONDS = 15, 60, 30
_FILE_TYPES = {
    ".pdf": "pdf",
    **{f".{kind}{x}": kind for kind in ("doc", "xls", "ppt") for x in ("", "x")},
}

logging.getLogger("Lark").handlers.clear()  # it prints to the terminal


class FeishuChannel:
    has_buttons = True
    largest_file = 30_000_000

    def __init__(self, app_id: str, secret: str, domain: str, environ: Mapping[str, str]) -> None:
        self._app_id, self._secret, self._domain = app_id, secret, domain
        self._proxy = proxy_for(domain, environ)
        builder = lark.Client.builder().app_id(app_id).app_secret(secret).domain(domain).timeout(_REQUEST_SECONDS)
        self._api = builder.proxy_url(self._proxy).trust_env_proxy(False).build().im.v1
        # The SDK blocks. On asyncio's own threads, a slow network would hold up the queue and the tools.
        self._threads = concurrent.futures.ThreadPoolExecutor(8, "feishu")

    async def listen(self, inbox: ChatInbox) -> None:
        loop, stop = asyncio.get_running_loop(), concurrent.futures.Future[None]()

        def wait_for(work: Coroutine[Any, Any, T]) -> T:
            return asyncio.run_coroutine_threadsafe(work, loop).result(_STORE_SECONDS)

        def on_message(data: Any) -> None:
            if message := _message(data.event):
                wait_for(inbox.receive(message))

        def on_press(data: Any) -> dict[str, Any]:
            value = str((data.event.action.value or {}).get("answer", ""))
            outcome = wait_for(inbox.press(data.event.operator.open_id, value))
            toast = {"toast": {"type": "info", "content": outcome.notice}}
            card = _card(f"{outcome.question[-3000:]}\n\n{outcome.notice}", [])
            return toast | ({"card": {"type": "raw", "data": card}} if outcome.question else {})

        events = lark.EventDispatcherHandler.builder("", "")
        events.register_p2_customized_event("im.message.receive_v1", on_message)
        events.register_p2_card_action_trigger(on_press)
        try:
            await self._on_thread(lambda: asyncio.run(self._hold_socket(events.build(), stop)))
        except Exception as error:
            advice = tr("Check the network, app_id and app_secret, and that the app uses a long connection.")
            raise BuddyError(tr("Cannot connect: {reason}.", reason=error) + f" {advice}") from None
        finally:
            stop.cancel()

    async def _hold_socket(self, events: Any, stop: "concurrent.futures.Future[None]") -> None:
        """Keep one connection, on a loop of its own, until it drops or `stop` is cancelled.

        The client's `start` cannot be stopped, and after a drop it waits for minutes or gives up without a word."""
        loop = socket_module.loop = asyncio.get_running_loop()
        loop.set_exception_handler(lambda *_: None)  # the client logs each drop, and then raises it in a task
        client = socket_module.Client(
            self._app_id,
            self._secret,
            log_level=lark.LogLevel.WARNING,
            event_handler=events,
            domain=self._domain,
            auto_reconnect=False,
            proxy_url=self._proxy,
            trust_env_proxy=False,
            handshake_timeout=_CONNECT_SECONDS,
        )
        await client._connect()
        endings = [client._conn.wait_closed(), client._ping_loop(), asyncio.wrap_future(stop)]
        await asyncio.wait(map(asyncio.ensure_future, endings), return_when=asyncio.FIRST_COMPLETED)
        await client._disconnect()

    async def send(self, reply: ChatReply) -> None:
        await self._on_thread(lambda: self._send(reply))

    async def download(self, file: ChatFile) -> bytes:
        message, kind, key = file.key.split(" ")
        request = GetMessageResourceRequest.builder().message_id(message).file_key(key).type(kind).build()
        return bytes(_accepted(await self._on_thread(lambda: self._api.message_resource.get(request))).raw.content)

    async def _on_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def _send(self, reply: ChatReply) -> None:
        content: dict[str, Any]
        if reply.file_name:
            kind, content = "file", {"file_key": self._upload(reply.file_name, reply.data)}
        elif reply.buttons:
            kind, content = "interactive", _card(reply.text, [_button(b.label, b.value) for b in reply.buttons])
        elif reply.markdown:  # it refuses a message with a picture that was not uploaded, so that becomes a link
            kind, content = "post", {"zh_cn": {"content": [[{"tag": "md", "text": reply.text.replace("![", "[")}]]}}
        else:
            kind, content = "post", {"zh_cn": {"content": [[{"tag": "text", "text": reply.text}]]}}
        body = {"receive_id": reply.person, "msg_type": kind, "content": json.dumps(content, ensure_ascii=False)}
        request = CreateMessageRequest.builder().receive_id_type("open_id").request_body(body | {"uuid": reply.id})
        _accepted(self._api.message.create(request.build()))

    def _upload(self, name: str, data: bytes) -> str:
        kind = _FILE_TYPES.get(PurePath(name).suffix.lower(), "stream")
        body = {"file_type": kind, "file_name": name, "file": ("file", io.BytesIO(data))}
        return str(
            _accepted(self._api.file.create(CreateFileRequest.builder().request_body(body).build())).data.file_key
        )


def _accepted(response: Any) -> Any:
    if not response.success():
        reason = f"{response.code or response.raw.status_code} {response.msg or ''}".strip()
        raise BuddyError(tr("The service refused ({reason}). Check the app's permissions.", reason=reason))
    return response


def _card(text: str, buttons: list[dict[str, Any]]) -> dict[str, Any]:
    shown = {"tag": "div", "text": {"tag": "plain_text", "content": text}}
    return {"schema": "2.0", "body": {"elements": [shown, *buttons]}}


def _button(label: str, value: str) -> dict[str, Any]:
    callback = {"type": "callback", "value": {"answer": value}}
    return {"tag": "button", "text": {"tag": "plain_text", "content": label[:100]}, "behaviors": [callback]}


def _message(event: dict[str, Any]) -> ChatMessage | None:
    """Return a message, or None if it is from a group or from a bot."""
    message, sender = event["message"], event["sender"]
    if message.get("chat_type") != "p2p" or sender.get("sender_type") != "user":
        return None
    kind, content, message_id = message["message_type"], json.loads(message["content"]), message["message_id"]
    # Rich text is lines of parts, and every other kind is like one such part.
    lines = [[{"tag": kind, **content}]] if kind != "post" else [[{"text": content.get("title")}], *content["content"]]
    text = "\n".join("".join(map(_text_of, line)) for line in lines)
    files = [file for line in lines for part in line if (file := _file_of(part, message_id))]
    return ChatMessage(message_id, sender["sender_id"]["open_id"], text.strip(), files)


def _text_of(part: dict[str, Any]) -> str:
    text = str(part.get("text") or "")
    return f"{text} ({part['href']})" if part.get("href") not in (None, text) else text


def _file_of(part: dict[str, Any], message: str) -> ChatFile | None:
    if part.get("tag") in ("file", "media"):
        return ChatFile(part.get("file_name") or "video.mp4", f"{message} file {part['file_key']}")
    if part.get("tag") in ("image", "img"):
        return ChatFile("picture.jpg", f"{message} image {part['image_key']}")
    return None
