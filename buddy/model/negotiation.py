"""The terms on which one model is asked: the wire format and the reply's length, both mended by what it refuses."""

import re
from collections.abc import Callable

from buddy.model import quirks
from buddy.model.base import DEFAULT_WINDOW, Request
from buddy.model.chat.dialect import ChatDialect
from buddy.model.dialect import LIMIT_FIELDS, Body, Dialect
from buddy.model.discovery import ModelFacts
from buddy.model.options import EndpointOptions
from buddy.model.output_limit import OutputLimit
from buddy.model.providers import Provider
from buddy.model.responses.dialect import ResponsesDialect
from buddy.model.transport.refusal import Refusal


class Negotiation:
    def __init__(
        self, provider: Provider, options: EndpointOptions, model: str, facts: ModelFacts, warn: Callable[[str], None]
    ) -> None:
        self._provider, self._options, self.facts, self._warn = provider, options, facts, warn
        self._limit = OutputLimit(provider, model, facts.output_tokens)
        self._chat, self._responses = ChatDialect(provider, options, model), ResponsesDialect(provider, options, model)
        needed = provider.has_responses and quirks.NEEDS_RESPONSES.search(model)
        uses_responses = options.api == "responses" if options.api else needed
        self.dialect: Dialect = self._responses if uses_responses else self._chat
        self.lacks_responses = False
        """The endpoint turned out not to offer that API."""

    @property
    def window(self) -> int:
        """What the endpoint holds a request and its reply to, as far as is known."""
        return self.facts.window or self._options.context_window or DEFAULT_WINDOW

    @property
    def max_tokens(self) -> int | None:
        return self._options.max_tokens or self._limit.within(self.window)

    def body(self, request: Request) -> Body:
        return self.dialect.body(request, self.max_tokens)

    def adapts_to(self, refusal: Refusal, request: Request, sent: Body) -> bool:
        """Tell whether something has changed, so that the request is worth sending again at once."""
        if not self._options.api and self._changes_format(refusal, sent):
            return True
        kind, limit = refusal.kind(self._provider), self._own_limit(sent)
        if kind == "overflow" and limit:  # the room kept for the reply may be what did not fit
            if not refusal.window:
                return self._limit.lower(refusal.message, limit)
            self.facts.window = refusal.window
            return (self.max_tokens or 0) < limit
        if refusal.status not in (400, 422, 500) or kind not in ("other", "busy"):
            return False
        if note := self.dialect.learn(refusal.message, request, sent):
            self._warn(note)
        return note is not None or bool(limit and self._limit.lower(refusal.message, limit))

    def asks_for_more_than(self, written: int) -> bool:
        """Tell whether the next request allows a longer reply than one that was cut after so many tokens."""
        return not self._options.max_tokens and self._limit.raise_above(written, self.window)

    def _own_limit(self, sent: Body) -> int | None:
        return next((sent[name] for name in self.dialect.unasked(sent) if name in LIMIT_FIELDS), None)

    def _changes_format(self, refusal: Refusal, sent: Body) -> bool:
        """Switch the wire format if the complaint calls for it, and tell whether to retry.

        This is judged by what was sent, since another session's request may have changed the format meanwhile."""
        if "messages" in sent:
            if changes := refusal.wants_responses and not self.lacks_responses:
                self.dialect = self._responses
            return changes
        absent = refusal.status == 501 or re.search("not implemented|unsupported (api|endpoint)", refusal.message, re.I)
        if absent or refusal.kind(self._provider) == "url":  # a gateway may still translate from the chat format
            self.dialect, self.lacks_responses = self._chat, True
            return True
        return False
