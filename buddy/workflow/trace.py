"""A session as a timeline: requests, calls, retries and decisions, with its children's indented."""

import json
import re
from itertools import pairwise

from buddy.events.base import Event
from buddy.events.calls import ApprovalAsked, ApprovalDecided, ToolCall, ToolResult
from buddy.events.conversation import AssistantMessage, Compacted, Retry, Usage, UserMessage
from buddy.events.sessions import Branched, ChildStarted, Notice, TurnEnd, TurnStart
from buddy.events.workflows import StepEnded, StepRetried, StepStarted
from buddy.store.base import Store
from buddy.text import units
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.text.secrets import REDACTED, redact
from buddy.workflow.session_tree import spending_of, tree_events

_WIDTH = 400

# A trace gets pasted into bug reports, so it also hides what only looks like a secret.
_SECRET_NAME = r"(?:password|passwd|secret|token|(?:api|access|secret|private)[_-]?key|authorization|密码|密钥)"
_LIKELY_SECRET = re.compile(
    rf"""(?P<label>{_SECRET_NAME}\\?["']?\s*[:=：]\s*(?:(?:Bearer|Basic)\s+)?)(?:\\?"[^"]*"|'[^']*'|[^\s"',;&]+)"""
    r"|(?P<scheme>\bBearer\s+)[\w.~+/=-]{8,}"
    r"|(?P<user>://[^\s/:@]+:)[^\s/@]+(?=@)"
    r"|\b(?:sk-|gh[pousr]_|xox[abp]-)[\w-]{16,}"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----.*",
    re.IGNORECASE | re.DOTALL,
)


async def trace(store: Store, session_id: str) -> str:
    events = await tree_events(store, session_id)
    for position, (reply, request) in enumerate(pairwise(list(events))):
        if isinstance(reply, AssistantMessage) and isinstance(request, Usage) and reply.session == request.session:
            events[position : position + 2] = request, reply  # logged together, the reply first
    depths: dict[str, int] = {}
    approvals: set[tuple[str, str]] = set()
    lines, spent = [], spending_of(events)
    for event in events:
        depth = depths.get(event.session, 0)
        if isinstance(event, ChildStarted):
            depths[event.child] = depth + 1
        elif isinstance(event, ApprovalAsked | ApprovalDecided):  # a child's are logged again in the root
            if (event.type, event.approval) in approvals:
                continue
            approvals.add((event.type, event.approval))
        if facts := _facts(event):
            label, *rest = facts
            shown = " · ".join(scrubbed(fact) for fact in rest if fact)
            lines.append(f"{event.time - events[0].time:8.2f}s  {'  ' * depth}{label:<9} {shown}".rstrip())
    total = tr(
        "requests {requests} · tokens in {read} · tokens out {written} · cost {cost}",
        requests=spent.requests,
        read=spent.input_tokens,
        written=spent.output_tokens,
        cost=spent.cost_text,
    )
    return "\n".join([*lines, total])


def scrubbed(text: str) -> str:
    """Return one line, with no key that Buddy knows and nothing that looks like one."""

    def hide(found: re.Match[str]) -> str:
        return (found["label"] or found["scheme"] or found["user"] or "") + "\0"

    plain = one_line(redact(text), _WIDTH * 2).replace(REDACTED, "\0")
    return one_line(_LIKELY_SECRET.sub(hide, plain).replace("\0", REDACTED), _WIDTH)


def _facts(event: Event) -> list[str]:
    """Return a label, and what is worth knowing. Like event types, they are for tools too and are not translated."""
    match event:
        case TurnStart():
            return ["turn", event.driver, f"mode={event.options.get('mode')}"]
        case TurnEnd():
            return ["end", event.reason, units.duration(event.duration_ms), units.money(event.costs), event.message]
        case UserMessage():
            return ["user", event.text, *(f"@{attachment['name']}" for attachment in event.attachments)]
        case AssistantMessage() if event.text:
            return ["reply", "interrupted" * event.interrupted, event.text]
        case Usage():
            return ["request", *_request(event)]
        case Retry():
            return ["retry", f"attempt={event.attempt}", f"wait={event.wait:g}s", event.reason]
        case ToolCall():
            return ["call", event.name, json.dumps(event.arguments, ensure_ascii=False)]
        case ToolResult():
            details = json.dumps(event.details, ensure_ascii=False) if event.details else ""
            outcome = [event.name, event.error or "ok", units.duration(event.duration_ms)]
            return ["result", *outcome, event.content, details]
        case ApprovalAsked():
            return ["asked", event.approval, event.name, event.risk, event.command or event.title]
        case ApprovalDecided():
            edited = f"edited={json.dumps(event.edited, ensure_ascii=False)}" if event.edited else ""
            return ["decided", event.approval, event.decision, event.operator, event.reason, edited]
        case ChildStarted():
            return ["child", event.child, event.title]
        case StepStarted():
            return ["step", event.step, event.key]
        case StepRetried():
            return ["retry", event.step, f"wait={event.wait:g}s", f"outcome={event.outcome}", event.reason]
        case StepEnded():
            outcome = [f"{event.step} → {event.next}" if event.next else event.step, event.error or "ok"]
            return ["step end", *outcome, units.duration(event.duration_ms), units.money(event.costs)]
        case Compacted():
            return ["compacted", event.method, f"{event.tokens_before} → {event.tokens_after}"]
        case Branched():
            return [event.how, event.source]
        case Notice() if event.level != "info":
            return [event.level, event.text]
    return []


def _request(usage: Usage) -> list[str]:
    about = "~" * usage.estimated
    return [
        usage.model,
        "summary" * (usage.purpose == "summary"),
        " ".join(f"{name}={value}" for name, value in usage.parameters.items()),
        f"in={about}{usage.input_tokens} cached={usage.cached_tokens} out={about}{usage.output_tokens}",
        units.duration(usage.duration_ms),
        units.money({usage.currency: usage.cost}) if usage.currency and usage.cost is not None else "",
    ]
