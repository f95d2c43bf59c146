"""A session's whole history as Markdown."""

import json
import re
import time

from buddy.events.base import Event
from buddy.events.calls import ApprovalDecided, ToolCall, ToolResult
from buddy.events.conversation import AssistantMessage, Compacted, UserMessage
from buddy.events.sessions import Branched, Notice, TurnEnd
from buddy.store.base import SessionInfo, Store
from buddy.text import units
from buddy.text.i18n import tr
from buddy.text.secrets import redact


async def export_markdown(store: Store, info: SessionInfo) -> str:
    started = time.strftime("%Y-%m-%d %H:%M", time.localtime(info.created))
    heading = f"# {info.title}\n\n`{info.id}` · `{info.workspace}` · {started}"
    return redact("\n\n".join([heading, *filter(None, map(_section, await store.history(info.id)))]) + "\n")


def fenced(text: str, language: str = "") -> str:
    """Return a code block that nothing in `text` can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _section(event: Event) -> str:
    match event:
        case UserMessage():
            attached = "".join(f"\n\n- `{item['name']}`" for item in event.attachments)
            return f"## {tr('You')}\n\n{event.text}{attached}"
        case AssistantMessage() if event.text:
            return f"## Buddy\n\n{event.text}"
        case ToolCall():
            return f"**{event.name}**\n\n{fenced(json.dumps(event.arguments, ensure_ascii=False, indent=2), 'json')}"
        case ToolResult():
            outcome = f"{'✗ ' + event.error if event.error else '✓'} {event.name} ({units.duration(event.duration_ms)})"
            return f"{outcome}\n\n{fenced(event.content)}" + (f"\n\n{fenced(event.diff, 'diff')}" if event.diff else "")
        case ApprovalDecided():
            return f"> {event.decision} · {event.operator} {event.reason}".rstrip()
        case Compacted():
            return f"> {tr('The context was compacted here.')}" + (f"\n\n{event.summary}" if event.summary else "")
        case Branched():
            return "---\n\n> " + (tr("Rewound to an earlier message.") if event.how == "rewind" else tr("Forked here."))
        case Notice():
            return f"> {event.text}"
        case TurnEnd() if event.reason != "done":
            return f"> {event.reason} {event.message}".rstrip()
    return ""
