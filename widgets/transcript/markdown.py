"""Markdown's block structure, read a line at a time so that a stream is never parsed twice.

A library parser needs a whole block, and a block can be a 5,000-line listing. Here a long block is cut into leaves
of bounded size, and only the last leaf is ever open. The result does not depend on how the text was split into deltas.
"""

import copy
import re
from dataclasses import replace

from buddy.text.plain import printable

from .blocks import QUOTE, Container, Kind, Leaf

_LONGEST_LINE, _LONGEST_LEAF, _DEEPEST = 4000, 4000, 12
_CODE_LINES, _MOST_LINES, _TABLE_ROWS = 24, 200, 60

_QUOTE = re.compile(r" {0,3}> ?")
_ITEM = re.compile(r" {0,3}([-*+]|\d{1,9}[.)])(?: {1,4}(?! )| |$)(?:\[([ xX])\] )?")
_FENCE = re.compile(r"( *)(`{3,}(?=[^`]*$)|~{3,})\s*([\w+#-]*)")
_HEADING = re.compile(r" {0,3}(#{1,6}) +(\S.*)")
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,} *$")
_UNDERLINE = re.compile(r" {0,3}={3,} *$")
_TABLE_RULE = re.compile(r"(?=.*\|) *+\|?(?: *+:?-++:? *+(?:\||$))++ *$")
_BREAK = re.compile(r".*(?:[.!?] |[。！？])|.* ", re.DOTALL)
# The start of an escape or of a block's marker: showing it would only flicker.
_UNDECIDED = re.compile(r"\x1b\[[0-?]*[ -/]*$|^ *+(?:[`~]{3}.*|[-#`~*|: ]*)$")


class Document:
    def __init__(self, text: str = "", *, muted: bool = False) -> None:
        self._done: list[Leaf] = []
        self._reader = _Reader(self._done, muted)
        self._unread = [text]
        self._finished = False

    def write(self, text: str) -> None:
        self._unread.append(text)

    def finish(self) -> "Document":
        self._finished = True
        return self

    def leaves(self) -> list[Leaf]:
        *whole, rest = "".join(self._unread).split("\n")
        for line in whole:
            self._reader.read(self._read_excess(line))
        rest = self._read_excess(rest)
        self._unread = [rest]
        # The unfinished line may yet turn out to be something else, so a copy of the reader takes it.
        trial = copy.copy(self._reader)
        trial.done = []
        if rest := rest if self._finished else _UNDECIDED.sub("", rest):
            trial.read(rest)
        trial.close()
        return self._done + trial.done

    def _read_excess(self, line: str) -> str:
        start = 0
        while len(line) - start > _LONGEST_LINE:
            sentence = _BREAK.match(line, start + _LONGEST_LINE // 2, start + _LONGEST_LINE)
            end = sentence.end() if sentence else start + _LONGEST_LINE
            self._reader.read(line[start:end], whole=False)
            start = end
        return line[start:]


class _Reader:
    """Apart from `done`, its state is immutable, so a shallow copy is independent."""

    def __init__(self, done: list[Leaf], muted: bool) -> None:
        self.done, self._muted = done, muted
        self._containers: tuple[Container, ...] = ()
        self._open: Leaf | None = None
        self._fence, self._fence_indent = "", 0
        self._started = self._after_blank = self._mid_line = False

    def read(self, line: str, *, whole: bool = True) -> None:
        line = printable(line)
        if self._mid_line and self._open:
            self._cut(ending="")
            self._add(line.expandtabs(4))
        else:
            self._read_line(line.expandtabs(4))
        self._mid_line = not whole

    def close(self) -> None:
        if self._open:
            self.done.append(self._open)
        self._open, self._fence = None, ""

    def _read_line(self, line: str) -> None:
        rest, kept = self._within_containers(line)
        inside = len(kept) == len(self._containers)
        if self._fence and (inside or QUOTE not in self._containers[len(kept) :]):
            return self._read_code(rest)
        if not rest.strip():
            self.close()
            self._containers, self._after_blank = kept, True
            return None
        rest, opened = _new_containers(rest, len(kept))
        text_is_open = self._open is not None and self._open.kind == "text"
        if not opened and text_is_open and not (_FENCE.match(rest) or _HEADING.match(rest) or _RULE.match(rest)):
            return self._continue_text(rest)
        if opened or not inside:
            self.close()
            self._containers = kept + opened
        return self._read_block(rest)

    def _within_containers(self, line: str) -> tuple[str, tuple[Container, ...]]:
        for depth, container in enumerate(self._containers):
            indent = len(line) - len(line.lstrip(" "))
            if container == QUOTE:
                if not (quote := _QUOTE.match(line)):
                    return line, self._containers[:depth]
                line = line[quote.end() :]
            elif indent >= min(container.indent, 2 + container.offset) or indent == len(line):
                line = line[min(indent, container.indent) :]
            else:
                return line, self._containers[:depth]
        return line, self._containers

    def _read_block(self, line: str) -> None:
        kind = self._open.kind if self._open else None
        if fence := _FENCE.match(line):
            self._begin("code", label=fence[3].lower())
            self._fence, self._fence_indent = fence[2], len(fence[1])
        elif heading := _HEADING.match(line):
            self._begin("heading", heading[2].removesuffix(" " + heading[1]), label=heading[1])
        elif _RULE.match(line):
            self._begin("rule")
        elif kind == "table" and "|" in line:
            self._add(line)
        elif line.startswith("    ") and kind == "code":
            self._add(line[4:])
        elif line.startswith("    "):
            self._begin("code", line[4:])
        else:
            self._begin("text", line.lstrip(" "))

    def _read_code(self, line: str) -> None:
        mark, indent = line.strip(), len(line) - len(line.lstrip(" "))
        if mark.startswith(self._fence) and not mark.strip(self._fence[0]) and indent < self._fence_indent + 4:
            self.close()
        else:
            self._add(line[min(indent, self._fence_indent) :])

    def _continue_text(self, line: str) -> None:
        assert self._open
        *earlier, last = self._open.source
        if "|" in last and _TABLE_RULE.match(line):
            if earlier:
                self._open = replace(self._open, source=tuple(earlier))
                self._begin("table", last, line)
            else:
                self._open = replace(self._open, kind="table", source=(last, line))
        elif not earlier and _UNDERLINE.match(line):
            self._open = replace(self._open, kind="heading", label="#")
        else:
            self._add(line)

    def _begin(self, kind: Kind, *source: str, label: str = "") -> None:
        self.close()
        spaced = self._started and (self._after_blank or not any(c != QUOTE for c in self._containers))
        self._open = Leaf(kind, source, self._containers, label, spaced=spaced, muted=self._muted)
        self._containers = tuple(container.entered() for container in self._containers)
        self._started, self._after_blank = True, False

    def _add(self, line: str) -> None:
        assert self._open
        if _is_full(self._open):
            self._cut()
        self._open = replace(self._open, source=(*self._open.source, line))

    def _cut(self, ending: str = "\n") -> None:
        """Go on with the same block in a new leaf. A table repeats its header, as it would on a new page."""
        assert self._open
        leaf = self._open
        self.done.append(replace(leaf, ending=ending))
        header = leaf.source[:2] if leaf.kind == "table" else ()
        kind = "text" if leaf.kind == "rule" else leaf.kind
        self._open = Leaf(kind, header, self._containers, leaf.label, bool(header), leaf.muted, continued=True)


def _new_containers(line: str, depth: int) -> tuple[str, tuple[Container, ...]]:
    opened: list[Container] = []
    while depth + len(opened) < _DEEPEST and not _RULE.match(line):
        if found := _QUOTE.match(line):
            opened.append(QUOTE)
        elif found := _ITEM.match(line):
            box = {None: "", " ": "☐ "}.get(found[2], "☑ ")
            marker = f"{found[1]} {box}" if found[1][0].isdigit() else box or "• "
            opened.append(Container(marker, found.end() - 4 * bool(box), found.start(1)))
        else:
            break
        line = line[found.end() :]
    return line, tuple(opened)


def _is_full(leaf: Leaf) -> bool:
    count, size = len(leaf.source), sum(map(len, leaf.source))
    if leaf.kind == "table":
        return count >= _TABLE_ROWS + 2 or (count > 2 and size > 3 * _LONGEST_LEAF)
    if leaf.kind != "code":
        return count >= _CODE_LINES or size > _LONGEST_LEAF
    if count >= _MOST_LINES or size > 3 * _LONGEST_LEAF:
        return True
    return count >= _CODE_LINES and not _ends_within_a_string("\n".join(leaf.source))


def _ends_within_a_string(code: str) -> bool:
    """Tell whether code ends inside a string or comment.

    Each leaf is highlighted on its own, so one should not begin inside a long string or comment."""
    return any(code.count(quote) % 2 for quote in ('"""', "'''", "`")) or code.rfind("/*") > code.rfind("*/")
