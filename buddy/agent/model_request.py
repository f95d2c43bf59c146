"""One request to the model: streamed, retried while that may help, and entered in the ledger."""

import asyncio
import random
import time
from dataclasses import replace
from typing import Literal

from buddy.agent.draft import Draft
from buddy.agent.driver import DrivenSession
from buddy.agent.history import HistoryItem, estimate_tokens, to_messages
from buddy.agent.hooks import BEFORE_ATTEMPT
from buddy.agent.refused_images import RefusedImages
from buddy.common.tasks import uninterrupted
from buddy.events.conversation import (
    CallDelta,
    Compacted,
    PromptSet,
    ReasoningDelta,
    Retry,
    TextDelta,
    Usage,
    UserMessage,
)
from buddy.model.base import ImageRefused, Model, ModelError, RateLimited, Reply, Request
from buddy.model.messages import images_in

_FIRST_WAIT, _LONGEST_WAIT = 0.5, 120
_RATE_LIMIT_WAITS = (2, 15, 45, 60)
"""Seconds. A burst is soon forgiven, and the third wait outlasts a limit that is counted by the minute."""


class ModelRequest:
    """A step's question streams to the front end. A summary's does not, and may call no tool."""

    def __init__(self, session: DrivenSession, history: list[HistoryItem], purpose: Literal["step", "summary"]) -> None:
        self._session, self._purpose = session, purpose
        self.model: Model = session.model
        self.draft = Draft()
        prompt, options = session.state.latest(PromptSet) or PromptSet(system="", tools=[]), session.options
        messages = to_messages(prompt.system, history, self.model.origin, self.model.sees_images)
        self._request = Request(messages, prompt.tools, purpose == "step", options.temperature, options.thinking)
        self._predicted = session.state.prompt_tokens + sum(entry.tokens for entry in history)

    async def ask(self) -> tuple[Reply, Usage]:
        """Return the reply, and its ledger entry for the caller to log with it."""
        refused = RefusedImages(self._session, self.model.origin, self._takes_image)
        while True:
            self._request = replace(self._request, messages=refused.left_out_of(self._request.messages))
            try:
                return await self._ask_patiently()
            except ImageRefused as refusal:
                if not images_in(self._request.messages):
                    raise
                await refused.drop_one(self._request.messages, refusal)

    async def _takes_image(self, url: str) -> bool:
        """Tell whether the model accepts an image, by a short request of its own that is paid for like a summary."""
        message = UserMessage(text="Reply with only: OK", attachments=[{"name": "image", "image": url}])
        try:
            _, usage = await ModelRequest(self._session, [HistoryItem(message)], "summary")._ask_patiently()
        except ImageRefused:
            return False
        await self._session.record(usage)
        return True

    async def _ask_patiently(self) -> tuple[Reply, Usage]:
        attempt = 0
        while True:
            await self._session.run_hooks(BEFORE_ATTEMPT)
            try:
                return await self._attempt()
            except ModelError as error:
                attempt += 1
                wait = _wait_after(error, attempt)
                if not error.retryable or attempt > self.model.retries or wait > _LONGEST_WAIT:
                    raise
                self._start_draft()
                await self._session.record(Retry(reason=str(error), attempt=attempt, wait=round(wait, 1)))
                await asyncio.sleep(wait)

    async def _attempt(self) -> tuple[Reply, Usage]:
        self._start_draft()
        began, reply = time.monotonic(), Reply()
        try:
            reply = await self.model.reply(self._request, self._progress)
            written = reply.text + reply.reasoning + "".join(call.name + call.arguments for call in reply.calls)
            return reply, await self._meter(reply.usage, estimate_tokens(written), began)
        except (Exception, asyncio.CancelledError) as error:
            billed = error.usage if isinstance(error, ModelError) else reply.usage
            # A broken reply is paid for too, and so is one that was stopped while the model still thought in silence.
            if billed or self.draft.tokens or isinstance(error, asyncio.CancelledError):
                await uninterrupted(self._enter_unfinished(billed, began))
            raise

    async def _enter_unfinished(self, billed: Usage | None, began: float) -> None:
        await self._session.record(await self._meter(billed, self.draft.tokens, began))

    def _start_draft(self) -> None:
        self.draft = Draft()
        if self._purpose == "step":
            self._session.draft = self.draft

    def _progress(self, delta: TextDelta | ReasoningDelta | CallDelta) -> None:
        self.draft.add(delta)
        if self._purpose == "step":
            self._session.emit(delta)

    async def _meter(self, reported: Usage | None, output_tokens: int, began: float) -> Usage:
        usage = reported or self._estimate(output_tokens)
        chosen = {"temperature": self._request.temperature, "thinking": self._request.thinking}
        usage = replace(
            usage,
            model=self.model.name,
            purpose=self._purpose,
            duration_ms=round((time.monotonic() - began) * 1000),
            parameters=usage.parameters | {name: value for name, value in chosen.items() if value is not None},
            predicted_tokens=self._predicted,
            cache_miss=self._cache_miss(),
        )
        if usage.cost is None and (price := await self.model.price(usage)):
            usage.cost, usage.currency = price
        return usage

    def _estimate(self, output_tokens: int) -> Usage:
        """Estimate the usage that the provider did not report.

        A provider that has been caching is taken to have the last request cached: that is most of a long one."""
        state = self._session.state
        sent, previous = round(self._predicted * state.token_scale), state.latest(Usage, "step")
        cached = (
            min(previous.input_tokens, sent) if previous and previous.cached_tokens and not self._cache_miss() else 0
        )
        return Usage(input_tokens=sent, cached_tokens=cached, output_tokens=output_tokens, estimated=True)

    def _cache_miss(self) -> Literal["model", "prompt", "compacted"] | None:
        state = self._session.state
        if (previous := state.latest(Usage, "step")) is None:
            return None
        if previous.model != self.model.name:
            return "model"
        if state.cache_broken_by is None:
            return None
        return "compacted" if isinstance(state.cache_broken_by, Compacted) else "prompt"


def _wait_after(error: ModelError, attempt: int) -> float:
    if isinstance(error, RateLimited) and error.retry_after is None:
        usual: float = _RATE_LIMIT_WAITS[min(attempt, len(_RATE_LIMIT_WAITS)) - 1]
    else:
        usual = _FIRST_WAIT * 2 ** min(attempt - 1, 6)
    return max(error.retry_after or 0, usual * random.uniform(1, 1.25))
