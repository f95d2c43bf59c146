"""A server's answer as a tool's result."""

import base64
import contextlib
import json
from typing import TYPE_CHECKING, Any

from buddy.toolkit.formats import Documents
from buddy.toolkit.tool import Result, ToolError

from ..http_client import as_data

if TYPE_CHECKING:
    from mcp import types

_MOST_IMAGES = 8


async def result_of(answer: "types.CallToolResult", painter: Documents | None, *, for_model: bool) -> Result:
    """Turn a server's answer into a result.

    Images are passed on if there is a `painter` to make them fit. A program gets the text alone, as it is."""
    from mcp import types

    parts: list[str] = []
    images: list[str] = []
    for block in answer.content:
        match block:
            case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
                parts.append(text)
            case types.ResourceLink():
                parts.append(f"[{block.name}]({block.uri})")
            case (
                types.ImageContent(data=data) | types.EmbeddedResource(resource=types.BlobResourceContents(blob=data))
            ) if painter and len(images) < _MOST_IMAGES and (drawn := await _drawn(painter, data)):
                images += drawn
                parts.append("[image attached]")
            case _:
                parts.append(f"[{block.type} left out: it cannot be shown]")
    given = answer.structured_content
    if given is not None and (not parts or (for_model and not _repeats(given, parts))):
        parts.append(json.dumps(given, ensure_ascii=False))
    text = as_data("\n".join(parts)) if for_model else "\n".join(parts)
    return Result(text, "failed" if answer.is_error else None, images=images[:_MOST_IMAGES])


async def _drawn(painter: Documents, encoded: str) -> list[str]:
    with contextlib.suppress(ToolError, ValueError):
        if painter.is_image(data := base64.b64decode(encoded)):
            return (await painter.draw("image", data)).images
    return []


def _repeats(data: Any, parts: list[str]) -> bool:
    """Tell whether an answer's data only repeats its text.

    Most servers send the same thing twice: as text, and as data that may be wrapped in `result`."""
    candidates = [data, data["result"]] if isinstance(data, dict) and list(data) == ["result"] else [data]
    values = [_parsed(part) for part in parts]
    return any(each in (parts, values) or each in parts or each in values for each in candidates)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
