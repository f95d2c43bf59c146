"""Finding, making and filling the fields of a Word file, and the bookmarks that they point to."""

import copy
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from buddy.office.docx.document import WordFile
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.markup import W, enclosing, remove, word_element
from buddy.office.ooxml.text.runs import look_of, new_runs, text_of
from buddy.office.ooxml.text.tracking import Tracker

SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_WORD = re.compile(r'\\[^\s"]|"[^"]*"|[^\s"\\]+')


@dataclass(eq=False)
class Field:
    start: Element
    """The run that begins it, or all of a simple field."""
    code: str = ""
    runs: list[Element] = field(default_factory=list)
    """Those of its result."""
    pieces: list[Element] = field(default_factory=list)
    """The elements that hold its code."""
    separator: Element | None = None
    end: Element | None = None

    @property
    def words(self) -> list[str]:
        return [word.strip('"') for word in _WORD.findall(self.code)]

    @property
    def kind(self) -> str:
        return "".join(self.words[:1]).upper()

    @property
    def target(self) -> str:
        """The bookmark or the sequence that it names."""
        return "".join(self.words[1:2])

    @property
    def text(self) -> str:
        return "".join(text_of(run) for run in self.runs if not is_deleted(run))

    def switch(self, letter: str) -> str | None:
        """Return what follows a switch such as `\\r 3`, "" if nothing does, or None without that switch."""
        for word, after in itertools.pairwise([*self.words, ""]):
            if word.lower() == f"\\{letter}":
                return "" if after.startswith("\\") else after
        return None

    def recode(self, code: str) -> None:
        """Give the field another code."""
        if self.start.tag == f"{W}fldSimple":
            self.start.set(f"{W}instr", code)
        for number, piece in enumerate(self.pieces):
            piece.text = "" if number else code
            piece.set(SPACE, "preserve")
        self.code = code

    def show(self, text: str, tracker: Tracker | None) -> None:
        """Make a text the result."""
        if text == self.text or self.end is None:
            return
        old = [run for run in self.runs if text_of(run) and not is_deleted(run)]
        new = new_runs(self.start, text, look_of(self.start, old[0] if old else self.start))
        if self.start.tag == f"{W}fldSimple":
            self.start.extend(new)
        else:
            if self.separator is None:
                self.separator = _field_mark("separate", None)
                self.end.addprevious(self.separator)
            elif self.separator is self.end or self.end in old:  # some programs put a whole field in one run
                self.end = _split_end(self.end)
            for run in new:
                self.end.addprevious(run)
        if tracker and enclosing(self.start, "ins") is None:
            for run, kind in (*((run, "del") for run in old), *((run, "ins") for run in new)):
                tracker.run(run, kind)
        else:
            remove(*(piece for run in old for piece in run.iterchildren(f"{W}t", f"{W}tab", f"{W}noBreakHyphen")))
            remove(*(run for run in old if len(run) == len(run.findall(f"{W}rPr"))))
        self.runs = new


def _split_end(run: Element) -> Element:
    remove(run.findall(f"{W}fldChar")[-1])
    run.addnext(end := _field_mark("end", None))
    return end


def is_deleted(element: Element) -> bool:
    return enclosing(element, "del", "moveFrom") is not None


def fields_in(roots: Iterable[Element]) -> list[Field]:
    """Return the fields in the order in which they begin. They nest, and one may span paragraphs."""
    fields: list[Field] = []
    for root in roots:
        if next(root.iter(f"{W}fldChar", f"{W}fldSimple"), None) is None:
            continue
        begun: list[Field] = []
        for element in root.iter(f"{W}r", f"{W}fldChar", f"{W}instrText", f"{W}delInstrText", f"{W}fldSimple"):
            kind = element.get(f"{W}fldCharType")
            if element.tag == f"{W}fldSimple":
                fields.append(Field(element, element.get(f"{W}instr", ""), list(element.iter(f"{W}r")), end=element))
            elif element.tag == f"{W}r":
                for one in begun:
                    one.runs += [] if one.separator is None else [element]
            elif kind == "begin":
                begun.append(Field(element.getparent()))
                fields.append(begun[-1])
            elif begun and kind == "end":
                begun.pop().end = element.getparent()
            elif begun and kind == "separate":
                begun[-1].separator = run = element.getparent()
                begun[-1].runs += [run] if text_of(run) else []
            elif begun and begun[-1].separator is None:
                begun[-1].code += element.text or ""
                begun[-1].pieces.append(element)
    return fields


def live_fields(document: WordFile) -> list[Field]:
    """Return the fields of every story, but for those in tracked deletions."""
    return [one for one in fields_in(story.root for story in document.stories()) if not is_deleted(one.start)]


def field_runs(code: str, shown: str, look: Element | None = None) -> list[Element]:
    """Return the runs of a new field, with its result."""
    begin, separator, end = (_field_mark(kind, look) for kind in ("begin", "separate", "end"))
    instruction = word_element("instrText")
    instruction.text = f" {code.strip()} "
    instruction.set(SPACE, "preserve")
    return [begin, run_with(instruction, look), separator, *new_runs(begin, shown, look), end]


def _field_mark(kind: str, look: Element | None) -> Element:
    return run_with(word_element("fldChar", fldCharType=kind), look)


def run_with(content: Element, look: Element | None = None) -> Element:
    run = word_element("r")
    run.extend([content] if look is None else [copy.deepcopy(look), content])
    return run


class Bookmarks:
    """Gives new bookmarks names that the document does not use."""

    def __init__(self, document: WordFile) -> None:
        self._document = document
        self.starts = {start.get(f"{W}name"): start for start in document.everywhere(f"{W}bookmarkStart")}
        self._numbers = itertools.count(900_000_001)

    def free_name(self, prefix: str) -> str:
        return next(name for number in self._numbers if (name := f"{prefix}{number}") not in self.starts)

    def add(self, prefix: str, first: Element, last: Element) -> str:
        """Put a bookmark around some runs or blocks, and return its name. One that starts with _ is hidden."""
        name, number = self.free_name(prefix), next(self._document.bookmark_ids)
        self.starts[name] = word_element("bookmarkStart", id=number, name=name)
        first.addprevious(self.starts[name])
        last.addnext(word_element("bookmarkEnd", id=number))
        return name


def bookmarked(document: WordFile, names: set[str], tag: str = "r") -> dict[str, list[Element]]:
    """Return the runs, or the paragraphs, that start in each of these bookmarks."""
    marks = document.everywhere(f"{W}bookmarkStart", f"{W}bookmarkEnd", f"{W}{tag}") if names else []
    begun: dict[str, tuple[str, list[Element]]] = {}
    whole: dict[str, list[Element]] = {}
    for mark in marks:
        if mark.tag == f"{W}{tag}":
            for _, inside in begun.values():
                inside.append(mark)
        elif mark.get(f"{W}name") in names:
            begun[mark.get(f"{W}id")] = mark.get(f"{W}name"), []
        elif mark.tag == f"{W}bookmarkEnd" and mark.get(f"{W}id") in begun:
            whole.update([begun.pop(mark.get(f"{W}id"))])
    return whole


def paragraphs_of(one: Field) -> Iterator[Element]:
    """Yield the paragraphs that a field spans."""
    yield from dict.fromkeys(enclosing(run, "p") for run in (one.start, *one.runs))
