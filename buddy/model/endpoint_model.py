"""One model at one OpenAI-compatible endpoint, in whichever wire format suits it."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace

from buddy.common.errors import UsageError
from buddy.events.conversation import Usage
from buddy.model import quirks
from buddy.model.base import DEFAULT_WINDOW, ContextOverflow, Model, ModelError, Progress, Reply, Request
from buddy.model.chat.assembly import ReplyAssembly
from buddy.model.chat.finish_reason import finished_reply
from buddy.model.dialect import CONVERSATION_FIELDS, Body
from buddy.model.discovery import ModelFacts, discover, loaded_window
from buddy.model.messages import images_in
from buddy.model.negotiation import Negotiation
from buddy.model.prices import cost_at, published_cost
from buddy.model.providers import provider_at, provider_owning, relaying
from buddy.model.transport.advice import (
    explain_refusal,
    no_models,
    no_responses_api,
    offered_models_hint,
    refused_image,
)
from buddy.model.transport.lazy_connection import LazyConnection, Listing
from buddy.model.transport.refusal import Refusal
from buddy.text.i18n import tr

WORKABLE_WINDOW = 16_000

_LINGER_SECONDS = 0.2
_SHORT_REPLY_SECONDS, _PILE_UP_SECONDS = 0.1, 0.02
_READY_SECONDS = 0.0002
"""A read that returns within this time found its bytes waiting."""


class EndpointModel(Model):
    def __init__(self, link: LazyConnection, warn: Callable[[str], None]) -> None:
        self.link, self._warn = link, warn
        self.endpoint, self._options = link.endpoint, link.endpoint.options
        self._provider = provider_at(self.endpoint.address)
        self._terms: Negotiation | None = None
        self._facts: ModelFacts | None = None
        self._discovering = asyncio.Lock()
        self._loaded = self._has_replied = False
        self.retries = self._options.retries
        self._use(self.endpoint.model.value or self._provider.default_model)

    def _use(self, model: str) -> None:
        self._model, self.name = model, model or tr("default")
        self.origin = f"{model}@{self.endpoint.address}"
        self.sees_images = (
            bool(quirks.SEES_IMAGES.search(self._model)) if self._options.images is None else self._options.images
        )

    async def reply(self, request: Request, progress: Progress) -> Reply:
        terms, on_trial = await self._negotiation(), False
        while True:
            dialect, body = terms.dialect, terms.body(request)
            assembly = dialect.assembly(progress)
            # Some servers refuse a field without naming it, so a first refusal is tried again with fewer.
            doubted = dialect.unasked(body) if on_trial else set()
            sent = {name: value for name, value in body.items() if name not in doubted}
            try:
                reply = await self._attempt(dialect.path, sent, assembly, request)
            except Refusal as refusal:
                # Another session may have met the same refusal first, and mended it.
                if not assembly.chunks and (terms.body(request) != body or terms.adapts_to(refusal, request, sent)):
                    self.sees_images &= not dialect.refuses_images
                    continue
                image = refused_image(refusal, self._provider) if images_in(request.messages) else None
                if not (image or assembly.chunks) and self._is_unexplained(refusal) and dialect.unasked(sent):
                    on_trial = True
                    continue
                error = image or await self._explain(refusal, terms)
            except ModelError as broken:
                error = broken
                if assembly.usage and assembly.finish_reason == "length" and not isinstance(error, ContextOverflow):
                    error.retryable = terms.asks_for_more_than(assembly.usage.output_tokens)
            else:
                for name in doubted:
                    dialect.leave_out(name, body)
                if reply.calls and not request.may_call:  # it ignores the field, so next time it gets no tools
                    dialect.leave_out("tool_choice", body)
                await self._rediscover()
                return reply
            if isinstance(error, ContextOverflow) and error.window and self._facts:
                self._facts.window = error.window
            error.usage = assembly.usage
            raise error from None

    async def known_window(self) -> int | None:
        """Return the window that the settings, the endpoint or genai-prices give."""
        return self._options.context_window or (await self._discover()).window

    async def context_window(self) -> int:
        window, terms = await self.known_window() or DEFAULT_WINDOW, await self._negotiation()
        # Providers count the room that is kept for output.
        whole = window if self._options.max_tokens else terms.window
        return max(min(window, whole - (terms.max_tokens or 0)), window // 2)

    async def price(self, usage: Usage) -> tuple[float, str] | None:
        provider = self._provider
        price = self._options.price or ((await self._discover()).price if provider.lists_prices else None)
        if price:
            return cost_at(price, usage)
        return await asyncio.to_thread(published_cost, provider, self._model, usage) if provider.priced_as else None

    async def _attempt(self, path: str, body: Body, assembly: ReplyAssembly, request: Request) -> Reply:
        connection = await self.link.connection()
        try:
            async with connection.stream(path, body, self._provider.keeps_alive) as stream:
                await _read(stream, assembly)
        except ModelError:
            if not (assembly.finish_reason or assembly.over):  # else only the counts were lost
                raise
        assembly.end()
        if assembly.usage:
            shown = body.keys() - {*CONVERSATION_FIELDS, "stream_options", "include", *self._options.extra_body}
            assembly.usage = replace(assembly.usage, parameters={name: body[name] for name in sorted(shown)})
        return finished_reply(assembly, request, self._provider, await self.known_window())

    async def _explain(self, refusal: Refusal, terms: Negotiation) -> ModelError:
        if terms.lacks_responses and refusal.wants_responses:
            return ModelError(no_responses_api(self.endpoint, self.name))
        return await explain_refusal(refusal, self.link, self._provider, self.name)

    def _is_unexplained(self, refusal: Refusal) -> bool:
        return refusal.status in (400, 422) and refusal.kind(self._provider) == "other" and not self._has_replied

    async def _negotiation(self) -> Negotiation:
        facts = await self._discover()
        self._terms = self._terms or Negotiation(self._provider, self._options, self._model, facts, self._warn)
        return self._terms

    async def _discover(self) -> ModelFacts:
        async with self._discovering:
            if self._facts is None:
                listing = {} if self._provider.window_source == "prices" else await self.link.offered()
                if not self.endpoint.model:
                    await self._choose_default(listing)
                if not self._provider.name:
                    entry = listing.get(self._model) or next(iter(listing.values()), {})
                    self._provider = relaying(provider_owning(entry.get("owned_by")), self._model)
                self._facts = await discover(self.link, self._provider, self._model, listing)
                if self._options.images is None and self._facts.images is not None:
                    self.sees_images = bool(self._facts.images)
                await self._check_loaded_window()
            return self._facts

    async def _rediscover(self) -> None:
        """Ask the endpoint about the model again.

        The server may have been down when it was first asked, or had no model loaded."""
        if not self._has_replied and self._facts and not (self._facts.listed or self._facts.window):
            self._facts, taken_for = None, self._provider
            facts = await self._discover()
            if self._terms and self._provider == taken_for:
                self._terms.facts = facts
            else:
                self._terms = None
        self._has_replied = True
        await self._check_loaded_window()

    async def _choose_default(self, listing: Listing) -> None:
        """Take the model from the endpoint's list, where the user has named none."""
        if not (usual := self._provider.default_model):
            self.name = self._model = self._model or await self._only_model(listing)
        elif (model := self._provider.default_among(listing) or await self._only_model(listing)) != self._model:
            self._use(model)
            self._warn(tr("The endpoint no longer offers {usual}, so Buddy uses {model}.", usual=usual, model=model))

    async def _only_model(self, listing: Listing) -> str:
        try:
            listing = listing or await self.link.listing()
        except Refusal as refusal:
            raise await explain_refusal(refusal, self.link, self._provider, self.name) from None
        if not listing:
            raise UsageError(no_models(self.endpoint))
        if len(listing) > 1:
            message = tr("No model is chosen. Set {where}, or use --model.", where=self.endpoint.model.where)
            raise UsageError(message + offered_models_hint(list(listing), ""))
        return next(iter(listing))

    async def _check_loaded_window(self) -> None:
        if self._provider.window_source != "ps" or self._loaded or self._facts is None:
            return
        if window := await loaded_window(self.link, self._model):
            self._loaded, self._facts.window = True, window
            if window < (self._options.context_window or WORKABLE_WINDOW):
                self._warn(
                    tr(
                        "Ollama gives {model} only {tokens} tokens, and silently drops what does not fit. Restart it"
                        " with OLLAMA_CONTEXT_LENGTH={enough} or more.",
                        model=self._model,
                        tokens=window,
                        enough=max(self._options.context_window or 0, 32768),
                    )
                )


async def _read(stream: AsyncIterator[bytes], assembly: ReplyAssembly) -> None:
    began = asked = time.monotonic()
    async for received in stream:
        now = time.monotonic()
        assembly.feed(received)
        if assembly.over:
            break
        # Waking for each delta costs more than reading it, so once a long reply is caught up with, it may pile up.
        if now - began > _SHORT_REPLY_SECONDS and now - asked > _READY_SECONDS:
            await asyncio.sleep(_PILE_UP_SECONDS)
        asked = time.monotonic()
    # Reading to the end lets the connection be used again, but a server that lingers is not waited for.
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_LINGER_SECONDS):
            async for _ in stream:
                pass
