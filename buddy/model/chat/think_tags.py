"""Parts a reply's content into reasoning and answer, for servers that leave `<think>` tags in it."""

from typing import Literal

_OPEN, _CLOSE = "<think>", "</think>"


class ThinkTags:
    """Only a tag that opens the reply counts: later on, the model is writing about such tags."""

    def __init__(self) -> None:
        self._state: Literal["start", "inside", "after", "answer"] = "start"
        self._held = ""
        self.opened = False

    def feed(self, content: str) -> tuple[str, str]:
        """Return the reasoning and the answer that `content` adds. What may be half a tag is held back."""
        if self._state == "answer":
            return "", content
        text, reasoning, self._held = self._held + content, "", ""
        if self._state == "start":
            if text.lstrip().startswith(_OPEN):
                self._state, self.opened, text = "inside", True, text.lstrip().removeprefix(_OPEN)
            elif _OPEN.startswith(text.lstrip()):
                self._held = text
                return "", ""
        if self._state == "inside":
            reasoning, closed, text = text.partition(_CLOSE)
            if not closed:
                self._held = next((_CLOSE[:n] for n in range(1, len(_CLOSE)) if reasoning.endswith(_CLOSE[:n])), "")
                return reasoning.removesuffix(self._held), ""
            self._state = "after"
        if self._state == "after":
            text = text.lstrip()
        if text:
            self._state = "answer"
        return reasoning, text

    def end(self) -> tuple[str, str]:
        held, self._held = self._held, ""
        return (held, "") if self._state == "inside" else ("", held)


def split_unopened(text: str) -> tuple[str, str]:
    """Split a reply into reasoning and answer at a lone closing tag.

    Some chat templates write the opening tag themselves, so the reply has only the closing one."""
    reasoning, closed, answer = text.partition(f"\n{_CLOSE}\n")
    return (reasoning, answer.lstrip()) if closed and _OPEN not in reasoning else ("", text)
