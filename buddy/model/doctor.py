"""The model's part of `buddy doctor`: it asks the real endpoint, with three small requests."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from buddy.common.errors import BuddyError
from buddy.events.conversation import Usage
from buddy.model.base import DEFAULT_WINDOW, Model, Progress, Reply, Request
from buddy.model.endpoint_model import WORKABLE_WINDOW, EndpointModel
from buddy.model.providers import provider_at
from buddy.model.transport.advice import explain_refusal, how_to_enable_tools, offered_models_hint
from buddy.model.transport.refusal import Refusal
from buddy.model.transport.sse import parse
from buddy.text import units
from buddy.text.i18n import later, tr

_SYSTEM = {"role": "system", "content": "You are a helpful assistant."}
_TOOL = {
    "name": "list_dir",
    "description": "List the files in a directory.",
    "parameters": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
}


Ask = Callable[[Request, Progress], Awaitable[Reply]]


@dataclass(frozen=True)
class Finding:
    name: str
    """In English; translated when it is shown."""
    status: Literal["ok", "warning", "fault"]
    detail: str


async def check_model(model: Model, ask: Ask) -> AsyncIterator[Finding]:
    """Yield findings on the model.

    Stops at the first fault that the rest would only repeat. Each request goes through `ask`."""
    stage = later("endpoint")
    try:
        if isinstance(model, EndpointModel):
            async for finding in _endpoint(model):
                yield finding
        else:
            yield Finding(later("model"), "ok", model.name)
        stage = later("request")
        yield await _streaming(model, ask)
        stage = later("tool call")
        yield await _tool_call(ask)
        yield await _window(model)
        yield await _price(model)
    except BuddyError as error:
        yield Finding(stage, "fault", str(error))


async def _endpoint(model: EndpointModel) -> AsyncIterator[Finding]:
    endpoint, provider = model.endpoint, provider_at(model.endpoint.address)
    yield Finding(later("URL"), "ok", f"{endpoint.address} ({endpoint.url.where})")
    yield Finding(later("key"), "ok", endpoint.key.where if endpoint.key else tr("None is sent."))
    if proxy := (await model.link.connection()).proxy:
        yield Finding(later("proxy"), "ok", proxy)
    try:
        offered = list(await model.link.listing())
    except Refusal as refusal:
        if refusal.kind(provider) in ("key", "balance") or await model.link.working_url():
            raise await explain_refusal(refusal, model.link, provider, model.name) from None
        yield Finding(later("endpoint"), "warning", tr("It does not list its models."))
        return
    yield Finding(later("endpoint"), "ok", tr("Models on offer: {count}.", count=len(offered)))
    await model.known_window()  # settles the name, if the settings give none
    if {model.name, f"{model.name}:latest"} & set(offered):
        yield Finding(later("model"), "ok", model.name + (f" ({endpoint.model.where})" if endpoint.model else ""))
    else:  # an alias may work all the same, which the next check shows
        detail = tr("{model} ({where}) is not in its list.", model=model.name, where=endpoint.model.where)
        yield Finding(later("model"), "warning", detail + offered_models_hint(offered, model.name))


async def _streaming(model: Model, ask: Ask) -> Finding:
    await model.context_window()  # so that starting a local server is not timed
    began = time.monotonic()
    arrivals: list[float] = []
    request = Request([_SYSTEM, {"role": "user", "content": "Count from 1 to 10 on one line."}])
    await ask(request, lambda _: arrivals.append(time.monotonic() - began))
    if len(arrivals) < 2:
        detail = tr("The reply came in one piece. Turn on streaming, or turn off buffering, in the gateway.")
        return Finding(later("streaming"), "warning", detail)
    detail = tr("The reply began after {time}.", time=units.duration(arrivals[0] * 1000))
    return Finding(later("streaming"), "ok", detail)


async def _tool_call(ask: Ask) -> Finding:
    asking = {"role": "user", "content": "List the files in the directory docs."}
    request = Request([_SYSTEM, asking], [{"type": "function", "function": _TOOL}])
    reply = await ask(request, lambda _: None)
    call = next((call for call in reply.calls if call.name == _TOOL["name"] and parse(call.arguments)), None)
    if call is None:
        detail = reply.warning or tr("The model did not call the tool that it was given.") + " " + how_to_enable_tools()
        return Finding(later("tool call"), "fault", detail)
    # Many faults show only when a call goes back, with its reasoning and signatures.
    call_id, function = call.id or "call00001", {"name": call.name, "arguments": call.arguments}
    wire = {"id": call_id, "type": "function", "function": function, **call.echo}
    exchange: list[dict[str, Any]] = [
        {"role": "assistant", "content": reply.text, "tool_calls": [wire], **reply.echo},
        {"role": "tool", "tool_call_id": call_id, "content": "guide.md"},
    ]
    await ask(replace(request, messages=request.messages + exchange), lambda _: None)
    return Finding(later("tool call"), "ok", tr("The model called a tool and took its result."))


async def _window(model: Model) -> Finding:
    window = await model.known_window() if isinstance(model, EndpointModel) else await model.context_window()
    if window is None:
        detail = tr("Unknown, so {count} tokens are assumed. Set `context_window`.", count=DEFAULT_WINDOW)
    elif window < WORKABLE_WINDOW:
        detail = tr("{count} tokens are too few for most jobs. Raise the server's context length.", count=window)
    else:
        return Finding(later("context window"), "ok", tr("{count} tokens.", count=window))
    return Finding(later("context window"), "warning", detail)


async def _price(model: Model) -> Finding:
    # A thousand tokens, since a long request may have a dearer rate.
    sent, written = await model.price(Usage(input_tokens=1000)), await model.price(Usage(output_tokens=1000))
    if not (sent and written):
        return Finding(later("price"), "ok", tr("Unknown. To see costs and use budgets, set `price`."))
    rates = [units.money({currency: cost * 1000}) for cost, currency in (sent, written)]
    return Finding(
        later("price"), "ok", tr("{input} in, {output} out, a million tokens.", input=rates[0], output=rates[1])
    )
