"""What Up and Down recall."""

from collections.abc import Awaitable, Callable


class SentMessages:
    def __init__(self) -> None:
        self.earlier: Callable[[], Awaitable[list[str]]] | None = None
        """Gives the messages of earlier runs. It is asked once, when first needed."""
        self._entries: list[str] = []
        self._back = 0
        self._draft = ""

    def add(self, text: str) -> None:
        self._entries = [*(entry for entry in self._entries if entry != text), text]
        self._back = 0

    def rewind(self) -> None:
        self._back = 0

    def shows(self, text: str) -> bool:
        """Tell whether `text` is the entry last recalled, unedited."""
        return self._back > 0 and self._entries[-self._back] == text

    async def step(self, by: int, current: str) -> str | None:
        """Return the entry `by` steps further back, or None at either end. Stepping forward ends at the draft."""
        if self.earlier:
            earlier, self.earlier = self.earlier, None
            newest_first = dict.fromkeys(reversed([*await earlier(), *self._entries]))
            self._entries = list(reversed(newest_first))
        if not 0 <= self._back + by <= len(self._entries):
            return None
        if self._back == 0:
            self._draft = current
        self._back += by
        return self._entries[-self._back] if self._back else self._draft
