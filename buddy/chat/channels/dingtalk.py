"""DingTalk. Its SDK, dingtalk-stream, reads, routes and acknowledges what the socket carries."""

import asyncio
import contextlib
import json
import logging
import time
from collections.abc import AsyncIterator, Mapping
from pathlib import PurePath
from typing import Any
from urllib.parse import quote_plus

import dingtalk_stream as sdk
import httpx2
import websockets

from buddy import __version__
from buddy.chat.settings import DINGTALK
from buddy.chat.transfers import require_small
from buddy.common.errors import BuddyError, explain
from buddy.common.network import proxy_for
from buddy.plugins.chat_channel import ChatFile, ChatInbox, ChatMessage, ChatReply
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.text.secrets import guard

_UPLOADS = "https://oapi.dingtalk.com"
_REQUEST_SECONDS, _TOKEN_MARGIN_SECONDS = 60, 300
_DIRECT = "1"

log = logging.getLogger(__name__)


class _Router(sdk.DingTalkStreamClient):  # type: ignore[misc]
    """The SDK's client without its own requests, which go to fixed hosts, block with no time limit and log tickets."""

    def _unused(self, *_: object, **__: object) -> None:
        raise NotImplementedError("DingTalkChannel makes every request itself")

    get_host_ip = open_connection = get_access_token = upload_to_dingtalk = _unused


class _Handler(sdk.CallbackHandler):  # type: ignore[misc]
    def __init__(self, inbox: ChatInbox) -> None:
        super().__init__()
        self._inbox = inbox

    async def process(self, callback: Any) -> tuple[int, str]:
        if message := _message(callback.data):
            await self._inbox.receive(message)
        return sdk.AckMessage.STATUS_OK, "OK"


class DingTalkChannel:
    has_buttons = False
    largest_file = 20_000_000

    def __init__(self, client_id: str, secret: str, domain: str, environ: Mapping[str, str]) -> None:
        self._client_id, self._secret, self._domain, self._environ = client_id, secret, domain, environ
        self._tls = httpx2.create_ssl_context()
        self._token, self._token_ends = "", 0.0

    async def listen(self, inbox: ChatInbox) -> None:
        router = _Router(sdk.Credential(self._client_id, self._secret), logger=log)
        router.register_callback_handler(sdk.ChatbotMessage.TOPIC, _Handler(inbox))
        wanted = {
            "clientId": self._client_id,
            "clientSecret": self._secret,
            "subscriptions": [{"type": "CALLBACK", "topic": sdk.ChatbotMessage.TOPIC}],
            "ua": f"buddy/{__version__}",
        }
        try:
            opened = await self._post(f"{self._domain}/v1.0/gateway/connections/open", json=wanted)
            proxy = await asyncio.to_thread(proxy_for, self._domain, self._environ)
            socket = await websockets.connect(
                f"{opened['endpoint']}?ticket={quote_plus(opened['ticket'])}", proxy=proxy
            )
        except Exception as error:
            advice = tr("Check the network, client_id and client_secret, and that the robot is in Stream mode.")
            raise BuddyError(tr("Cannot connect: {reason}.", reason=explain(error)) + f" {advice}") from None
        router.websocket = socket
        with contextlib.suppress(websockets.ConnectionClosed):
            async with socket:
                async for frame in socket:
                    await router.background_task(json.loads(frame))

    async def send(self, reply: ChatReply) -> None:
        if reply.file_name:
            media, suffix = await self._upload(reply.file_name, reply.data), PurePath(reply.file_name).suffix
            kind, content = "sampleFile", {"mediaId": media, "fileName": reply.file_name, "fileType": suffix[1:]}
        elif reply.markdown:  # the app would fetch a picture's address unasked, so that becomes a link
            kind, content = "sampleMarkdown", {"title": one_line(reply.text, 30), "text": reply.text.replace("![", "[")}
        else:
            kind, content = "sampleText", {"content": reply.text}
        parameters = json.dumps(content, ensure_ascii=False)
        answer = await self._call("oToMessages/batchSend", userIds=[reply.person], msgKey=kind, msgParam=parameters)
        for refusal in ("invalidStaffIdList", "flowControlledStaffIdList"):
            if answer.get(refusal):
                raise _refused(refusal)

    async def download(self, file: ChatFile) -> bytes:
        url, data = (await self._call("messageFiles/download", downloadCode=file.key))["downloadUrl"], bytearray()
        async with self._client(url) as client, client.stream("GET", url, follow_redirects=True) as response:
            if not response.is_success:
                raise _refused(f"HTTP {response.status_code}")
            async for piece in response.aiter_bytes():
                data += piece
                require_small(len(data), self.largest_file)
        return bytes(data)

    async def _upload(self, name: str, data: bytes) -> str:
        url = f"{_UPLOADS if self._domain == DINGTALK else self._domain}/media/upload"
        query = {"access_token": await self._access_token(), "type": "file"}
        return str(
            (await self._post(url, params=query, data={"type": "file"}, files={"media": (name, data)}))["media_id"]
        )

    async def _call(self, action: str, **body: object) -> dict[str, Any]:
        headers = {"x-acs-dingtalk-access-token": await self._access_token()}
        url = f"{self._domain}/v1.0/robot/{action}"
        return await self._post(url, headers=headers, json={"robotCode": self._client_id, **body})

    async def _access_token(self) -> str:
        if time.time() >= self._token_ends:
            app = {"appKey": self._client_id, "appSecret": self._secret}
            given = await self._post(f"{self._domain}/v1.0/oauth2/accessToken", json=app)
            self._token, self._token_ends = (
                given["accessToken"],
                time.time() + given["expireIn"] - _TOKEN_MARGIN_SECONDS,
            )
            guard(self._token)
        return self._token

    async def _post(self, url: str, **details: Any) -> dict[str, Any]:
        async with self._client(url) as client:
            response = await client.post(url, **details)
        # Its older API reports an error inside a reply of 200.
        if not response.is_success or response.json().get("errcode"):
            self._token_ends = 0  # it may have been withdrawn
            raise _refused(one_line(f"HTTP {response.status_code} {response.text}", 200))
        return dict(response.json())

    @contextlib.asynccontextmanager
    async def _client(self, url: str) -> AsyncIterator[httpx2.AsyncClient]:
        proxy = await asyncio.to_thread(proxy_for, url, self._environ)
        async with httpx2.AsyncClient(
            proxy=proxy, verify=self._tls, timeout=_REQUEST_SECONDS, trust_env=False
        ) as client:
            yield client


def _refused(reason: str) -> BuddyError:
    return BuddyError(tr("The service refused ({reason}). Check the app's permissions.", reason=reason))


def _message(data: dict[str, Any]) -> ChatMessage | None:
    """Return a message, or None if it is from a group, or from another organisation, whose ids may equal ours."""
    person, organisation = data.get("senderStaffId"), data.get("chatbotCorpId")
    if data.get("conversationType") != _DIRECT or not person or data.get("senderCorpId", organisation) != organisation:
        return None
    kind, content = data.get("msgtype"), data.get("content") or {}
    if kind == "richText":
        parts = content["richText"]
    elif kind == "audio":
        parts = [{"text": content.get("recognition")}]
    else:
        parts = [{"text": data["text"].get("content")} if kind == "text" else content]
    unnamed = "video.mp4" if kind == "video" else "picture.jpg"
    files = [ChatFile(part.get("fileName") or unnamed, code) for part in parts if (code := part.get("downloadCode"))]
    text = "".join(part["text"] for part in parts if isinstance(part.get("text"), str))
    return ChatMessage(data["msgId"], person, text.strip(), files, data.get("senderNick") or "")
