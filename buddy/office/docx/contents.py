"""The entries of a table of contents or a list of figures: what they should be, and making them so."""

import copy
import difflib
import itertools
import re
from typing import NamedTuple

from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import Bookmarks, Field, bookmarked, field_runs, fields_in, paragraphs_of
from buddy.office.docx.outline import Outline
from buddy.office.docx.sections import text_width
from buddy.office.docx.stylesheet import key_of, name_of
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.markup import W, contents, enclosing, remove, shell, word_element
from buddy.office.ooxml.text.paragraphs import is_empty
from buddy.office.ooxml.text.runs import look_of, new_runs, original_text, text_of
from buddy.office.ooxml.text.schema import drop, ensure, measure
from buddy.office.ooxml.text.tracking import Tracker, end_look

_PAGE = re.compile(r"\t([\s\dIVXLCivxlc\-–—]*)$")


class Source(NamedTuple):
    """A heading or a caption that a table lists."""

    paragraph: Element
    level: int
    """It is 0 for a caption."""
    label: str
    text: str
    original: str
    """Its text with the tracked changes rejected."""


def levels_of(switch: str | None) -> range:
    """Return the levels that a switch such as `\\o "1-3"` names. Without numbers, it means all."""
    if switch is None:
        return range(0)
    numbers = [int(digit) for digit in re.findall("[1-9]", switch)] or [1, 9]
    return range(numbers[0], numbers[-1] + 1)


def sources(document: WordFile, table: Field, outline: Outline, fields: list[Field]) -> list[Source]:
    """Return what a TOC field lists, in order."""
    if sequence := table.switch("c"):
        captions = (one for one in fields if one.kind == "SEQ" and one.target.lower() == sequence.lower())
        shown = (enclosing(one.start, "p") for one in captions if enclosing(one.start, "Fallback") is None)
        levels = dict.fromkeys(shown, 0)
    else:
        levels = _headings(table, outline)
    if scope := table.switch("b"):
        inside = set(bookmarked(document, {scope}, "p").get(scope, ()))
        levels = {one: level for one, level in levels.items() if one in inside}
    found = (
        Source(one, level, outline.labels.get(one, ""), _line(text_of(one)), _line(original_text(one)))
        for one, level in levels.items()
    )
    return [source for source in found if source.text or source.original]


def _headings(table: Field, outline: Outline) -> dict[Element, int]:
    names = re.split("[,;，]", table.switch("t") or "")
    by_style = {key_of(name): levels_of(level)[0] for name, level in zip(names[::2], names[1::2], strict=False)}
    wanted = levels_of(table.switch("o")) or range(0 if by_style else 10)
    own, found = {enclosing(run, "p") for run in table.runs if text_of(run).strip()}, {}
    for paragraph in (one for one in outline.paragraphs if one not in own):
        name, level = key_of(name_of(outline.styles.of(paragraph))), outline.headings.get(paragraph, 0)
        counts = name.startswith("heading") or (table.switch("u") is not None and enclosing(paragraph, "tc") is None)
        if level := by_style.get(name) or (level if counts and level in wanted else 0):
            found[paragraph] = level
    return found


def _line(text: str) -> str:
    return re.sub(r"[\t\n]+", " ", text).strip()


def _key(text: str) -> str:
    return "".join(text.split())


class Entries:
    """Brings the entries of one TOC field into line with what it lists. Those that are right stay as they are."""

    def __init__(self, document: WordFile, table: Field, tracker: Tracker | None) -> None:
        self._document, self._table = document, table
        section = next(iter(table.start.xpath("following::*[local-name()='sectPr'][1]")), word_element("sectPr"))
        self._width = text_width(section) // max(measure(section.find(f"{W}cols"), "num"), 1)
        if (pending := enclosing(table.start, "ins")) is not None:
            tracker = Tracker(pending.get(f"{W}author"))
        self._tracker, self._is_pending = tracker, pending is not None
        self._bookmarks, self._styles = Bookmarks(document), document.stylesheet()
        self._paragraphs = list(paragraphs_of(table))
        listing = dict.fromkeys(enclosing(run, "p") for run in table.runs if text_of(run).strip())
        self._old: list[Element] = [entry for entry in listing if text_of(entry).strip()]
        self._models = {self._level(entry): copy.deepcopy(entry) for entry in reversed(self._old)}
        self._pages = {one.target: one.text for one in fields_in(self._old) if one.kind == "PAGEREF"}
        self._style_ids: dict[int, str] = {}

    def update(self, wanted: list[Source], *, anew: bool = False) -> None:
        shown = [_key(_PAGE.sub("", text_of(entry))) for entry in self._old]
        known = set(shown)
        # While a tracked change to a heading waits, its entry stays.
        waiting = {one for one in wanted if one.original and _key(one.label + one.original) in known and not anew}
        wanted = [one for one in wanted if one.text or one in waiting]
        keys = [_key(one.label + (one.original if one in waiting else one.text)) for one in wanted]
        kept = {}
        for old, new, size in () if anew else difflib.SequenceMatcher(None, shown, keys, False).get_matching_blocks():
            for entry, number in zip(self._old[old : old + size], itertools.count(new)):
                if not wanted[number].level or self._level(entry) in (0, wanted[number].level):
                    kept[number] = entry
        if len(kept) == len(wanted) == len(self._old):
            return
        entries = [kept[number] if number in kept else self._entry(one) for number, one in enumerate(wanted)]
        self._document.pages_are_due |= len(kept) < len(wanted)
        self._arrange(entries)

    def _level(self, entry: Element) -> int:
        named = re.fullmatch("toc([1-9])", key_of(name_of(self._styles.of(entry))))
        return int(named[1]) if named else 0

    def _entry(self, source: Source) -> Element:
        entry, name = word_element("p"), self._bookmark(source.paragraph)
        gap, look = "" if source.label.endswith(("、", "）")) else " ", None
        if (model := self._models.get(source.level)) is not None:
            entry.extend(shell(model))
            drop(entry.find(f"{W}pPr"), "sectPr", "rPr", "pPrChange", "pageBreakBefore")
            gap = "\t" if text_of(model).count("\t") > 1 else gap
            look = look_of(model, next((run for run in model.iter(f"{W}r") if text_of(run).strip()), None))
        else:
            if source.level not in self._style_ids:
                style = self._document.style(f"toc {source.level}" if source.level else "table of figures")
                self._style_ids[source.level] = style.get(f"{W}styleId")
            ensure(entry, "pPr/pStyle", val=self._style_ids[source.level])
            ensure(entry, "pPr/tabs/tab", val="right", leader="dot", pos=self._width)
        holder = entry
        if self._table.switch("h") is not None:
            entry.append(holder := word_element("hyperlink", anchor=name, history=1))
        holder.extend(new_runs(entry, f"{source.label}{gap}{source.text or source.original}".strip(), look))
        if (source.level or 1) not in levels_of(self._table.switch("n")):
            holder.extend([*new_runs(entry, "\t", None), *field_runs(f"PAGEREF {name} \\h", self._pages.get(name, ""))])
        if self._tracker:
            self._tracker.block(entry, "ins")
        return entry

    def _bookmark(self, heading: Element) -> str:
        names = (start.get(f"{W}name", "") for start in heading.iterchildren(f"{W}bookmarkStart"))
        if own := [name for name in names if name.startswith("_Toc")]:
            return str(next((name for name in own if name in self._pages), own[-1]))
        inside = contents(heading)
        # A heading that starts with a page break would seem to be on the page before.
        first = next((one for one in inside if text_of([one]).strip()), inside[0])
        return self._bookmarks.add("_Toc", first, inside[-1])

    def _arrange(self, entries: list[Element]) -> None:
        """Put the entries in place of the old ones. The field begins in the first paragraph, and ends in the last."""
        table, first, old = self._table, self._paragraphs[0], set(self._old)
        opening = _up_to(_child_of(first, table.separator))
        last = enclosing(table.end, "p")
        closing = [one for one in _from(_child_of(last, table.end)) if one not in opening]
        ends_apart = last not in old and last is not first
        remove(*opening, *(() if ends_apart else closing))
        previous = None
        for entry in entries:
            if entry not in old:
                (first.addprevious if previous is None else previous.addnext)(entry)
            previous = entry
        left = list(entries)
        for entry in (old | {first}) - set(entries):
            if self._tracker and not self._is_pending and entry in old:
                self._tracker.block(entry, "del")
                left.append(entry)
            elif entry.find(f"{W}pPr/{W}sectPr") is not None or (entry is first and not entries):
                remove(*contents(entry))
                left.append(entry)
            elif entry in old or is_empty(entry):
                remove(entry)
        order = {one: number for number, one in enumerate(left[0].getparent())}
        left.sort(key=lambda one: order.get(one, 0))
        start = len(left[0].findall(f"{W}pPr"))
        left[0][start:start] = opening
        if not ends_apart:
            left[-1].extend(closing)
            _keep_last_mark(left)


def _keep_last_mark(entries: list[Element]) -> None:
    """Track an earlier paragraph's end in place of the last one's, or the field could end in the text after it."""
    path = f"{W}pPr/{W}rPr/*[@{W}author]"
    steady = next((one for one in reversed(entries) if one.find(path) is None), None)
    if steady is not None and (mark := entries[-1].find(path)) is not None:
        end_look(steady).insert(0, mark)


def _child_of(paragraph: Element, run: Element) -> Element:
    """Return a run as a child of its paragraph, in a tracked insertion of its own if it is in one."""
    while (parent := run.getparent()) is not paragraph:
        before, after = list(run.itersiblings(preceding=True))[::-1], list(run.itersiblings())
        for others, add in ((before, parent.addprevious), (after, parent.addnext)):
            if others:
                add(twin := shell(parent))
                twin.extend(others)
        run = parent
    return run


def _up_to(child: Element) -> list[Element]:
    return [child, *(one for one in child.itersiblings(preceding=True) if one.tag != f"{W}pPr")][::-1]


def _from(child: Element) -> list[Element]:
    return [child, *child.itersiblings()]


def can_update(table: Field, fields: list[Field]) -> bool:
    """Tell whether we can work out a TOC field's entries, which excludes those marked by hand with TC fields."""
    if (
        table.separator is None
        or table.end is None
        or enclosing(table.separator, "p") is not enclosing(table.start, "p")
    ):
        return False
    by_hand = any(table.switch(letter) is not None for letter in "fl") and any(one.kind == "TC" for one in fields)
    return not by_hand and all(table.switch(letter) is None for letter in "as")
