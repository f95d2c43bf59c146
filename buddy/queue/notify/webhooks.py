"""Posting an announcement to a webhook. No error quotes the URL, which is the key to the group."""

import asyncio
import json
import os
import time
from typing import TYPE_CHECKING, Any

from buddy.common.errors import BuddyError, explain
from buddy.common.network import proxy_for
from buddy.queue.announcements import Announcement
from buddy.queue.notify.credentials import Credentials
from buddy.queue.notify.formats import FORMATS, KINDS_BY_HOST, Format, Post
from buddy.queue.notify.message import cleaned
from buddy.queue.notify.settings import Webhook
from buddy.text.i18n import tr
from buddy.text.plain import one_line

if TYPE_CHECKING:
    import httpx2

_TIMEOUT_SECONDS = 15


async def send(webhook: Webhook, credentials: Credentials, announcement: Announcement) -> None:
    url = await asyncio.to_thread(_parse, credentials.resolve(webhook.url))
    form = FORMATS[webhook.kind or KINDS_BY_HOST.get(url.host, "json")]
    told = cleaned(announcement, credentials, for_chat=True)
    post = form.post(told, credentials.resolve(webhook.secret), time.time())
    try:
        response = await asyncio.to_thread(_post, url, post)
    except Exception as error:  # a wrong proxy raises errors of several libraries
        reason = one_line(credentials.hide(explain(error)), 200)
        raise BuddyError(tr("Cannot reach it ({reason}). Check its URL and the network.", reason=reason)) from None
    # All workers together deliver one announcement at a time, so resting here paces them all.
    await asyncio.sleep(form.rest_seconds)
    if not _accepted(form, response):
        reply = one_line(credentials.hide(f"HTTP {response.status_code} {response.text}"), 200)
        raise BuddyError(tr("It did not take the message ({reply}). Check its url, kind and secret.", reply=reply))


def _parse(written: str) -> "httpx2.URL":
    import httpx2

    try:
        url = httpx2.URL(written)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise BuddyError(tr("A webhook's URL starts with https:// or http://. Copy it again, whole."))
    return url


def _post(url: "httpx2.URL", post: Post) -> "httpx2.Response":
    """Send the post. A redirect is not followed: the message goes only where the settings say."""
    import httpx2

    return httpx2.post(
        url.copy_merge_params(post.query) if post.query else url,
        content=post.body,
        headers={"Content-Type": "application/json; charset=utf-8", **post.headers},
        timeout=_TIMEOUT_SECONDS,
        proxy=proxy_for(str(url), os.environ),
        verify=httpx2.create_ssl_context(),
        trust_env=False,
    )


def _accepted(form: Format, response: "httpx2.Response") -> bool:
    try:
        reply: Any = json.loads(response.text)
    except ValueError:
        reply = None
    codes = [reply[name] for name in form.codes if name in reply] if isinstance(reply, dict) else []
    return response.is_success and all(code in (0, "0") for code in codes) and bool(codes or not form.confirms)
