"""What each kind of webhook takes: its body, its signature, its pace, and where its reply holds an error."""

import base64
import hmac
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from buddy.queue.announcements import Announcement
from buddy.queue.notify.message import as_text, shortened
from buddy.queue.notify.settings import Kind

_JSON_TEXT_BYTES = 100_000
_CHAT_TEXT_BYTES = 9_500  # Feishu and DingTalk take a body of 20,000, and JSON's escapes can double a text
_WECOM_TEXT_BYTES = 2_048


@dataclass(frozen=True)
class Post:
    body: bytes
    query: dict[str, str] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Format:
    post: Callable[[Announcement, str, float], Post]
    """From the announcement, the secret and the time."""
    rest_seconds: float = 0
    """Between two messages."""
    codes: tuple[str, ...] = ("errcode",)
    """The fields of a reply that are 0 for success. The HTTP status is 200 either way."""
    confirms: bool = True
    """A reply with none of `codes` came from something else, such as a proxy's login page."""


def _json(announcement: Announcement, secret: str, now: float) -> Post:
    fields = asdict(announcement) | {"text": shortened(announcement, _JSON_TEXT_BYTES)}
    body = _encoded({name: value for name, value in fields.items() if value or name in ("session", "text")})
    if not secret:
        return Post(body)
    timestamp = str(int(now))
    signature = hmac.digest(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hex()
    return Post(body, headers={"X-Buddy-Timestamp": timestamp, "X-Buddy-Signature": f"sha256={signature}"})


def _feishu(announcement: Announcement, secret: str, now: float) -> Post:
    timestamp = str(int(now))
    signed = {"timestamp": timestamp, "sign": _sign(key=f"{timestamp}\n{secret}", text="")} if secret else {}
    return Post(_encoded(signed | {"msg_type": "text", "content": {"text": as_text(announcement, _CHAT_TEXT_BYTES)}}))


def _dingtalk(announcement: Announcement, secret: str, now: float) -> Post:
    timestamp = str(int(now * 1000))
    signed = {"timestamp": timestamp, "sign": _sign(key=secret, text=f"{timestamp}\n{secret}")} if secret else {}
    return Post(_encoded({"msgtype": "text", "text": {"content": as_text(announcement, _CHAT_TEXT_BYTES)}}), signed)


def _wecom(announcement: Announcement, secret: str, now: float) -> Post:
    """Build a post for WeCom. WeCom has no signature: the key in the URL is all."""
    return Post(_encoded({"msgtype": "text", "text": {"content": as_text(announcement, _WECOM_TEXT_BYTES)}}))


def _sign(*, key: str, text: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()


def _encoded(body: dict[str, Any]) -> bytes:
    return json.dumps(body, ensure_ascii=False).encode()


FORMATS: dict[Kind, Format] = {
    "json": Format(_json, confirms=False),
    "feishu": Format(_feishu, rest_seconds=0.65, codes=("code", "StatusCode")),  # 100 a minute
    "dingtalk": Format(_dingtalk, rest_seconds=3.2),  # 20 a minute, or it blocks the robot for ten
    "wecom": Format(_wecom, rest_seconds=3.2),  # 20 a minute
}
KINDS_BY_HOST: dict[str, Kind] = {
    "open.feishu.cn": "feishu",
    "open.larksuite.com": "feishu",
    "oapi.dingtalk.com": "dingtalk",
    "qyapi.weixin.qq.com": "wecom",
}
