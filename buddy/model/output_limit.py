"""How long a reply to ask for. Left unasked, some providers stop at 4,000 tokens, in the middle of a file."""

import re

from buddy.model import quirks
from buddy.model.providers import Provider

_SMALLEST_WORTH_ASKING = 8000
_SHARE_OF_WINDOW = 4


class OutputLimit:
    """Buddy's own choice, for an endpoint whose settings give no `max_tokens`."""

    def __init__(self, provider: Provider, model: str, listed: int | None) -> None:
        self._settled = provider.writes_to_the_end
        usual = quirks.output_tokens(model) or provider.output_tokens
        self._wanted = None if self._settled else min(listed, quirks.LONGEST_REPLY) if listed else usual

    def within(self, window: int) -> int | None:
        room = window // _SHARE_OF_WINDOW
        return min(self._wanted, room) if self._wanted and room >= _SMALLEST_WORTH_ASKING else None

    def lower(self, complaint: str, sent: int) -> bool:
        """Adapt to a complaint, and tell whether the limit changed.

        If the complaint is about the limit, take the one that it states, or else ask for none."""
        if not re.search(r"max[_ ]?(completion_|output_|new_)?tokens|output tokens", complaint, re.I):
            return False
        stated = [int(digits) for digits in re.findall(r"\b\d{4,6}\b", complaint, re.ASCII)]
        self._wanted = max((tokens for tokens in stated if 4000 <= tokens < sent), default=None)
        self._settled = True
        return True

    def raise_above(self, written: int, window: int) -> bool:
        """Tell whether to try a longer reply, after the provider's own default cut one at `written` tokens."""
        if self._settled or self._wanted:
            return False
        self._wanted = quirks.LONG_REPLY
        if (self.within(window) or 0) <= written:
            self._wanted = None
        return self._wanted is not None
