"""Stand-ins for Feishu and DingTalk on loopback. They follow the makers' SDKs, and were not compared with the services.

Both have the same methods, so that one story can be told to either."""

import asyncio
import base64
import contextlib
import json
import re
import secrets
from collections import defaultdict
from dataclasses import dataclass, field

from aiohttp import web

APP, SECRET, TOKEN = "app-1", "chat-secret-5e7a09c1d2b84f36", "token-81c6f0a2d95b47e3"


@dataclass
class Shown:
    """One message from the bot."""

    text: str = ""
    buttons: dict = field(default_factory=dict)
    file: tuple | None = None


class _Service:
    def __init__(self):
        self.shown = defaultdict(list)
        """By person."""
        self.down = False
        """Refuse every message from the bot."""
        self.connections = 0
        self._socket = self._transport = None
        self._acks, self._files = {}, {}

    async def __aenter__(self):
        application = web.Application(client_max_size=2**26)
        application.add_routes([web.get("/socket", self._connection), *self._routes()])
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        self.drop()
        await self._runner.cleanup()

    def drop(self):
        if self._transport:
            self._transport.abort()
        self._socket = None

    async def send(self, person, text="", *, file=None, group=False, again=None):
        """Deliver a message until it is acknowledged, and return its id. `file` is a name and its bytes."""
        message, key = again or secrets.token_hex(8), secrets.token_hex(8)
        if file:
            self._files[key] = file
        await self._until_acknowledged(self._incoming(message, person, text, file and (file[0], key), group))
        return message

    async def see(self, person, text):
        """Wait for a message that holds `text`, and return the latest."""
        for _ in range(1000):
            if found := [one for one in self.shown[person] if text in one.text]:
                return found[-1]
            await asyncio.sleep(0.02)
        raise AssertionError(f"{person} never saw {text!r} among {self.shown[person]}")

    def texts(self, person):
        return [one.text for one in self.shown[person] if one.text]

    def files(self, person):
        return [one.file for one in self.shown[person] if one.file]

    async def _until_acknowledged(self, event):
        while True:
            if self._socket is not None:
                ack = self._acks[frame := secrets.token_hex(8)] = asyncio.Future()
                with contextlib.suppress(ConnectionError, TimeoutError):
                    await self._push(frame, event)
                    if (answer := await asyncio.wait_for(ack, 3))["code"] == 200:
                        return answer
            await asyncio.sleep(0.05)

    async def _connection(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self._socket, self._transport = socket, request.transport
        self.connections += 1
        async for received in socket:
            frame, answer = self._acknowledgement(received.data)
            if (ack := self._acks.pop(frame, None)) and not ack.done():
                ack.set_result(answer)
        if self._socket is socket:
            self._socket = None
        return socket

    async def _store(self, request, name_of):
        form, key = await request.post(), secrets.token_hex(8)
        with (part := form.get("file") or form["media"]).file as content:
            self._files[key] = name_of(form, part), content.read()
        return key


class Feishu(_Service):
    name, people = "feishu", ("ou_li", "ou_wang", "ou_stranger")

    def __init__(self):
        super().__init__()
        self._uuids = set()

    @property
    def settings(self):
        return {"app_id": APP, "app_secret": SECRET, "domain": self.url}

    async def answer(self, person, question, allow):
        """Press a question's button, and return what the app is told to show."""
        action = {"value": question.buttons[allow if isinstance(allow, str) else "Allow" if allow else "Reject"]}
        ack = await self._until_acknowledged(
            ("card.action.trigger", {"operator": {"open_id": person}, "action": action})
        )
        return json.loads(base64.b64decode(ack["data"]))

    def _incoming(self, message, person, text, file, group):
        content = {"file_name": file[0], "file_key": file[1]} if file else {"text": text} if text else {}
        kind = "file" if file else "text" if text else "sticker"
        body = {"message_id": message, "chat_type": "group" if group else "p2p", "message_type": kind}
        sender = {"sender_type": "user", "sender_id": {"open_id": person}}
        return "im.message.receive_v1", {"sender": sender, "message": body | {"content": json.dumps(content)}}

    async def _push(self, frame_id, event):
        from lark_channel.ws.pb.pbbp2_pb2 import Frame

        payload = {"schema": "2.0", "header": {"event_type": event[0], "event_id": frame_id}, "event": event[1]}
        frame = Frame(SeqID=0, LogID=0, service=1, method=1, payload=json.dumps(payload).encode())
        for key, value in {"type": "event", "message_id": frame_id, "trace_id": "t", "sum": "1", "seq": "0"}.items():
            frame.headers.add(key=key, value=value)
        await self._socket.send_bytes(frame.SerializeToString())

    def _acknowledgement(self, data):
        from lark_channel.ws.pb.pbbp2_pb2 import Frame

        frame = Frame.FromString(data)
        return {one.key: one.value for one in frame.headers}.get("message_id"), json.loads(frame.payload or "{}")

    def _routes(self):
        def ok(**more):
            return web.json_response({"code": 0, **more})

        async def endpoint(request):
            if (await request.json())["AppSecret"] != SECRET:
                return web.json_response({"code": 1000040345, "msg": "app_id or app_secret is invalid"})
            return ok(data={"URL": f"ws://{request.host}/socket?device_id=1&service_id=1"})

        async def token(request):
            return ok(tenant_access_token=TOKEN, expire=7200)

        async def upload(request):
            return ok(data={"file_key": await self._store(request, lambda form, _: form["file_name"])})

        async def download(request):
            return web.Response(body=self._files[request.match_info["key"]][1])

        async def message(request):
            body = await request.json()
            if self.down or request.headers["Authorization"] != f"Bearer {TOKEN}":
                return web.json_response({"code": 230020, "msg": "too many requests"}, status=400)
            if body["uuid"] not in self._uuids:
                self._uuids.add(body["uuid"])
                self.shown[body["receive_id"]].append(self._read(body["msg_type"], json.loads(body["content"])))
            return ok(data={"message_id": body["uuid"]})

        return [
            web.post("/callback/ws/endpoint", endpoint),
            web.post("/open-apis/auth/v3/tenant_access_token/internal", token),
            web.post("/open-apis/im/v1/files", upload),
            web.post("/open-apis/im/v1/messages", message),
            web.get("/open-apis/im/v1/messages/{message}/resources/{key}", download),
        ]

    def _read(self, kind, content):
        if kind == "file":
            return Shown(file=self._files[content["file_key"]])
        if kind == "post":
            return Shown(content["zh_cn"]["content"][0][0]["text"])
        text, *buttons = content["body"]["elements"]
        return Shown(text["text"]["content"], {one["text"]["content"]: one["behaviors"][0]["value"] for one in buttons})


class DingTalk(_Service):
    name, people = "dingtalk", ("0417", "manager88", "stranger")

    @property
    def settings(self):
        return {"client_id": APP, "client_secret": SECRET, "domain": self.url}

    async def answer(self, person, question, allow):
        """Type the answer that a question asks for."""
        if isinstance(allow, bool):
            allow = ("允许" if allow else "Reject ") + re.search(r"allow (\d+)", question.text)[1]
        await self.send(person, allow)

    def _incoming(self, message, person, text, file, group):
        data = {"msgId": message, "senderStaffId": person, "senderNick": "小张", "msgtype": "unknownMsgType"}
        data |= {"conversationType": "2" if group else "1", "senderCorpId": "ours", "chatbotCorpId": "ours"}
        if file:
            return data | {"msgtype": "file", "content": {"fileName": file[0], "downloadCode": file[1]}}
        return data | ({"msgtype": "text", "text": {"content": f" {text}"}} if text else {})

    async def _push(self, frame, event):
        headers = {"topic": "/v1.0/im/bot/messages/get", "messageId": frame, "contentType": "application/json"}
        await self._socket.send_json({"type": "CALLBACK", "headers": headers, "data": json.dumps(event)})

    def _acknowledgement(self, data):
        return (answer := json.loads(data))["headers"]["messageId"], answer

    def _routes(self):
        async def connect(request):
            if (await request.json())["clientSecret"] != SECRET:
                return web.json_response({"code": "authFailed"}, status=401)
            return web.json_response({"endpoint": f"ws://{request.host}/socket", "ticket": "a ticket"})

        async def token(request):
            return web.json_response({"accessToken": TOKEN, "expireIn": 7200})

        async def upload(request):
            assert request.query["access_token"] == TOKEN
            return web.json_response({"errcode": 0, "media_id": await self._store(request, lambda _, part: None)})

        async def locate(request):
            return web.json_response({"downloadUrl": f"{self.url}/files/{(await request.json())['downloadCode']}"})

        async def download(request):
            return web.Response(body=self._files[request.match_info["key"]][1])

        async def message(request):
            body = await request.json()
            assert (request.headers["x-acs-dingtalk-access-token"], body["robotCode"]) == (TOKEN, APP)
            if self.down:
                return web.json_response({"flowControlledStaffIdList": body["userIds"]})
            given = json.loads(body["msgParam"])
            file = (given["fileName"], self._files[given["mediaId"]][1]) if body["msgKey"] == "sampleFile" else None
            self.shown[body["userIds"][0]].append(Shown(given.get("text") or given.get("content", ""), file=file))
            return web.json_response({"processQueryKey": "key"})

        return [
            web.post("/v1.0/gateway/connections/open", connect),
            web.post("/v1.0/oauth2/accessToken", token),
            web.post("/media/upload", upload),
            web.post("/v1.0/robot/messageFiles/download", locate),
            web.post("/v1.0/robot/oToMessages/batchSend", message),
            web.get("/files/{key}", download),
        ]
