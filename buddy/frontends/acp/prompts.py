"""An editor's content blocks, as a message with attachments."""

import asyncio
import base64
import binascii
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from acp import schema

from buddy.common.errors import UsageError
from buddy.events.conversation import Attachment
from buddy.service.sessions import SessionService
from buddy.service.snapshot import Snapshot
from buddy.text.i18n import tr
from buddy.toolkit.pipeline import trimmed
from buddy.toolkit.tool import ToolError

_LONGEST_ATTACHMENT = 200_000


def text_of(blocks: list[Any]) -> str:
    """Join a prompt's blocks into its text.

    Editors cut the text where a mention stands, so its name goes back in there."""
    return "".join(map(_words, blocks)).strip()


def _words(block: Any) -> str:
    if isinstance(block, schema.TextContentBlock):
        return block.text
    if isinstance(block, schema.ResourceContentBlock):
        return f"[{_name(block.uri)}]"
    return f"[{_name(block.resource.uri)}]" if isinstance(block, schema.EmbeddedResourceContentBlock) else ""


def _name(uri: str) -> str:
    parts = urlsplit(uri)
    return url2pathname(parts.path) + f"#{parts.fragment}" * bool(parts.fragment) if parts.scheme == "file" else uri


def typed_in(blocks: list[Any]) -> str:
    """Return the user's own words, with each linked file as an `@path`, so that the same rules and limits hold for
    it."""
    words = [block.text for block in blocks if isinstance(block, schema.TextContentBlock)]
    links = [block.uri for block in blocks if isinstance(block, schema.ResourceContentBlock)]
    mentions = [f'@"{url2pathname(urlsplit(uri).path)}"' for uri in links if uri.startswith("file:")]
    return "\n".join([*words, *mentions]).strip()


async def attachments_of(service: SessionService, session: str, blocks: list[Any]) -> list[Attachment]:
    """Return what the editor sent along whole."""
    attachments: list[Attachment] = []
    for block in blocks:
        if isinstance(block, schema.ImageContentBlock):
            attachments.append(_image(service.snapshot(session), "image", block.mime_type, block.data))
        elif isinstance(block, schema.EmbeddedResourceContentBlock):
            attachments.append(await _embedded(service, session, block.resource))
        elif isinstance(block, schema.AudioContentBlock):
            raise UsageError(tr("Buddy cannot listen to audio. Send text instead."))
    return attachments


def _image(session: Snapshot, name: str, kind: str, data: str) -> Attachment:
    if session.model and not session.sees_images:  # with no model at all, sending says why
        reason = tr("{model} is not known to see images. Switch with /model.", model=session.model)
        raise UsageError(tr("Cannot attach {name}: {reason}", name=name, reason=reason))
    return {"name": name, "image": f"data:{kind};base64,{data}"}


async def _embedded(
    service: SessionService, session: str, resource: schema.TextResourceContents | schema.BlobResourceContents
) -> Attachment:
    name = _name(resource.uri)
    if isinstance(resource, schema.TextResourceContents):
        return {"name": name, "text": trimmed(resource.text, _LONGEST_ATTACHMENT)}
    if resource.mime_type and resource.mime_type.startswith("image/"):
        return _image(service.snapshot(session), name, resource.mime_type, resource.blob)
    path = unquote(urlsplit(resource.uri).path)
    try:
        data = await asyncio.to_thread(base64.b64decode, resource.blob)
        if (text := await service.workspaces.read_document(session, path, data)) is None:
            raise ToolError(tr("it is not text, an image or a document."))
    except (ToolError, binascii.Error) as error:
        raise UsageError(tr("Cannot attach {name}: {reason}", name=name, reason=error)) from None
    return {"name": name, "text": trimmed(text, _LONGEST_ATTACHMENT)}
