"""The things that a transcript lists, each as its parts."""

from collections.abc import Callable, Sequence

from buddy.events.conversation import UserMessage
from buddy.text.i18n import tr
from buddy.text.plain import one_line

from .base import Part
from .markdown import Document
from .parts import Headline, Tone, UserText, split_into_parts

_SHOWN_FILES = 5
_SHOWN_LINES, _SHOWN_SIZE = 8, 800


class TranscriptEntry:
    folds = False
    compact = False
    """Two compact entries have no blank line between them."""
    animated = False
    """It changes with the clock."""

    def __init__(self) -> None:
        self.unfolded = False
        self._parts: Sequence[Part] | None = None

    @property
    def parts(self) -> Sequence[Part]:
        if self._parts is None:
            self._parts = self.build()
        return self._parts

    def build(self) -> Sequence[Part]:
        return ()

    def changed(self) -> None:
        self._parts = None

    def unfold(self, unfolded: bool) -> None:
        if self.folds and unfolded != self.unfolded:
            self.unfolded = unfolded
            self.changed()

    @property
    def fold_marker(self) -> tuple[str, Tone]:
        return "▾" if self.unfolded else "▸", "muted"


class FixedEntry(TranscriptEntry):
    """A fixed entry. It is built on demand, so that it follows the interface's language."""

    def __init__(self, build: Callable[[], Sequence[Part]]) -> None:
        super().__init__()
        self._build = build

    def build(self) -> Sequence[Part]:
        return self._build()


class UserEntry(TranscriptEntry):
    def __init__(self, message: UserMessage) -> None:
        super().__init__()
        self._text, self._attached = message.text.strip("\n"), [item["name"] for item in message.attachments]
        self.folds = self._text.count("\n") >= _SHOWN_LINES * 1.5 or len(self._text) > _SHOWN_SIZE * 1.5

    def build(self) -> Sequence[Part]:
        folded = self.folds and not self.unfolded
        shown = "\n".join(self._text[:_SHOWN_SIZE].split("\n")[:_SHOWN_LINES]) if folded else self._text
        parts = [UserText(piece) for piece in split_into_parts(shown)]
        if folded:
            parts.append(UserText("▸ " + tr("{count:,} more characters", count=len(self._text) - len(shown)), "muted"))
        names = [one_line(name, 200) for name in self._attached]
        if len(names) > _SHOWN_FILES + 1:
            names[_SHOWN_FILES:] = [tr("… and {count} more", count=len(names) - _SHOWN_FILES)]
        return parts + [UserText(f"+ {name}", "muted") for name in names]


class Answer(TranscriptEntry):
    """Markdown that may still be streaming."""

    muted = False

    def __init__(self) -> None:
        super().__init__()
        self._document = Document(muted=self.muted)
        self._written: list[str] = []
        self.finished = False

    def write(self, text: str) -> None:
        self._written.append(text)
        self._document.write(text)
        self.changed()

    def finish(self, text: str | None = None) -> None:
        """Complete the entry. `text` is what was logged, which has the last word: a key may have been redacted, say."""
        if text is not None and text != "".join(self._written):
            self._document, self._written = Document(text, muted=self.muted), [text]
        self._written = ["".join(self._written)]
        self._document.finish()
        self.finished = True
        self.changed()

    def build(self) -> Sequence[Part]:
        return self._document.leaves()


class Reasoning(Answer):
    folds = muted = True

    def build(self) -> Sequence[Part]:
        if self.finished and not self._written[0].strip():
            return ()
        name = tr("Thought") if self.finished else tr("Thinking…")
        headline = Headline(
            "∴", "muted", name, "" if self.unfolded else self._preview(), (self.fold_marker,), quiet=True
        )
        return [headline, *super().build()] if self.unfolded else [headline]

    def _preview(self) -> str:
        """Return how it began, or while it goes on, its latest words."""
        if self.finished:
            return one_line(self._written[0].replace("**", ""), 200)
        latest = "".join(self._written[-200:])[-2000:].rstrip().rpartition("\n")[2]
        return one_line(latest, 2000)[-60:].replace("**", "")


class Summary(TranscriptEntry):
    """A compaction, which unfolds to what the model was told of the past."""

    def __init__(self, headline: Callable[[], str], summary: str) -> None:
        super().__init__()
        self._headline, self._summary, self.folds = headline, summary, bool(summary)

    def build(self) -> Sequence[Part]:
        headline = Headline("≡", "muted", self._headline(), facts=(self.fold_marker,) * self.folds, quiet=True)
        return [headline, *(Document(self._summary, muted=True).finish().leaves() if self.unfolded else ())]
