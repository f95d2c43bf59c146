"""Judges a stream that has ended: a reply to go on with, or a fault with its cause."""

import json
import re

from buddy.model.base import ContextOverflow, ModelError, Reply, Request
from buddy.model.chat.assembly import ReplyAssembly
from buddy.model.providers import Provider
from buddy.model.transport.advice import how_to_enable_tools
from buddy.model.transport.refusal import Refusal, status_in_stream
from buddy.text.i18n import tr

_BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource")
_FILTERED = ("content_filter", "sensitive")
_CALL_MARKUP = re.compile(
    r"<tool_call>|<function[=_]|\[TOOL_CALLS\]|<[|｜]+(DSML|tool[_▁]call|python_tag)"
    r'|\A\s*(```\w*\s*)?\[?\s*\{\s*"(name|type)"\s*:(?=[\s\S]*"(arguments|parameters)")'
)


def finished_reply(assembly: ReplyAssembly, request: Request, provider: Provider, window: int | None) -> Reply:
    """Return the reply of a stream that has ended. Raises Refusal if the stream held one, else ModelError."""
    if assembly.error:
        raise Refusal(status_in_stream(assembly.error), json.dumps(assembly.error, ensure_ascii=False))
    if assembly.foreign_body:
        raise Refusal(200, assembly.foreign_body)
    reply, finish = assembly.reply(), assembly.finish_reason
    if provider.overflows_silently and not (reply.text or reply.reasoning or reply.calls or finish):
        raise ContextOverflow(tr("The reply was empty, as when the server's context length is too small. Raise it."))
    if not assembly.complete or finish in _BROKEN_OFF:
        raise ModelError(tr("The reply broke off before its end. The server or a gateway dropped it."), retryable=True)
    if finish in ("length", "max_tokens", *_FILTERED):
        return _cut_short(reply, assembly, window)
    if not (reply.text or reply.calls) and reply.echo.get("reasoning", "").strip():
        return Reply(reply.reasoning, usage=reply.usage)  # Ollama may put the whole answer there
    if not (reply.text or reply.calls):
        raise ModelError(
            tr("The model sent an empty reply. If it keeps doing so, try /compact or another model."), retryable=True
        )
    if not reply.calls and request.may_call and _prints_a_call(reply.text, request):
        reply.warning = tr("The model wrote a tool call as text, so nothing ran.") + " " + how_to_enable_tools()
    return reply


def _cut_short(reply: Reply, assembly: ReplyAssembly, window: int | None) -> Reply:
    usage = reply.usage
    full = bool(window and usage and usage.input_tokens + usage.output_tokens >= window * 0.99)
    if assembly.finish_reason in _FILTERED:
        reply.warning = tr("The provider's content filter stopped the reply. Try other words.")
    elif full:
        reply.warning = tr("The reply was cut short because the context is full. Try /compact.")
    else:
        reply.warning = tr(
            "The reply was cut short at the output limit. Raise `max_tokens` in the model's settings, turn thinking"
            " down, or ask for less at a time."
        )
    if assembly.last_call_cut:
        reply.calls = reply.calls[:-1]
        reply.warning += " " + tr("Its unfinished tool call did not run.")
    if reply.calls or (reply.text and not assembly.last_call_cut):
        return reply
    raise ContextOverflow(reply.warning, window) if full else ModelError(reply.warning)


def _prints_a_call(text: str, request: Request) -> bool:
    found = _CALL_MARKUP.search(text)
    nearby = text[found.start() :][:300] if found else ""
    return any(tool["function"]["name"] in nearby for tool in request.tools)
