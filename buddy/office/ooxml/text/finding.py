"""Finding the text that an edit names, across runs and paragraphs."""

import bisect
import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.index import fold
from buddy.office.ooxml.text.markup import MC, W, enclosing
from buddy.office.ooxml.text.operations import Searching
from buddy.office.ooxml.text.paragraphs import END, following, preceding
from buddy.office.ooxml.text.runs import PARAGRAPHS, text_of
from buddy.office.ooxml.text.story import Story
from buddy.text.secrets import redact

BREAK = r"[ \t]*\n\s*"
_LISTED = 8


class Passage:
    """Paragraphs that follow each other with nothing in between, as one text."""

    def __init__(self, story: Story, paragraphs: list[Element]) -> None:
        self.story, self.paragraphs = story, paragraphs
        self.texts = [text_of(paragraph).replace(END, "\n") for paragraph in paragraphs]
        self.text = END.join(self.texts)
        self._starts = [0]
        for text in self.texts[:-1]:
            self._starts.append(self._starts[-1] + len(text) + 1)
        # Office keeps a second copy of text boxes and SmartArt for older programs. It must change with the first.
        self.is_copy = story.kind == "diagramDrawing" or enclosing(paragraphs[0], "Fallback") is not None
        self.shared = next(paragraphs[0].iterancestors(f"{MC}AlternateContent"), None)
        if story.kind.startswith("diagram"):
            self.shared = story.owner

    def spans(self, start: int, end: int) -> list[tuple[Element, int, int]]:
        """Return each paragraph from one position to another, with the part of it that lies between them."""
        first, last = (bisect.bisect_right(self._starts, position) - 1 for position in (start, end))
        return [
            (self.paragraphs[n], max(start - self._starts[n], 0), min(end - self._starts[n], len(self.texts[n])))
            for n in range(first, last + 1)
        ]


@dataclass(frozen=True)
class Match:
    passage: Passage
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @property
    def spans(self) -> list[tuple[Element, int, int]]:
        return self.passage.spans(self.start, self.end)

    @property
    def paragraph(self) -> Element:
        return self.spans[0][0]

    @property
    def around(self) -> tuple[str, str]:
        """Return the rest of its paragraph, before and after."""
        text = self.passage.text
        end = text.find(END, self.end)
        return text[text.rfind(END, 0, self.start) + 1 : self.start], text[self.end : end if end >= 0 else None]


def search(document: Document, stories: Iterable[Story], pattern: re.Pattern[str], lines: Sequence[str]) -> list[Match]:
    """Return the pattern's matches in reading order. `lines` has a text that each line of a match must hold."""
    matches, longest = [], max(lines, key=len)
    for story in stories:
        if not (candidates := document.index.paragraphs_with(story.root, longest)):
            continue
        passages = _passages(story, candidates, len(lines) - 1)
        found = [Match(one, *match.span()) for one in passages for match in pattern.finditer(fold(one.text))]
        if len(candidates) > 1:
            order = {paragraph: number for number, paragraph in enumerate(story.root.iter(*PARAGRAPHS))}
            found.sort(key=lambda match: order[match.paragraph])
        matches += found
    return matches


def _passages(story: Story, candidates: list[Element], breaks: int) -> Iterator[Passage]:
    """Yield the candidates with as many neighbours as a match with so many breaks could reach, and one more."""
    near = set(candidates)
    for candidate in candidates:
        for step in (preceding, following):
            paragraph, left = candidate, breaks + 1
            while left and (paragraph := step(paragraph)) is not None:
                near.add(paragraph)
                left -= not breaks or bool(text_of(paragraph).strip())  # a break takes in empty paragraphs
    for first in near:
        if preceding(first) not in near:
            chain = [first]
            while (after := following(chain[-1])) in near:
                chain.append(after)
            yield Passage(story, chain)


def pattern_for(text: str) -> re.Pattern[str]:
    """Return the pattern that finds what a model quoted, in folded text."""
    *lines, last = map(re.escape, re.split(BREAK, fold(text)))
    return re.compile(BREAK.join([*lines, last]) if last else BREAK.join(lines) + r"[ \t]*\n")


def occurrences(document: Document, stories: Iterable[Story], text: str) -> list[Match]:
    """Return the text's matches and their copies, or nothing if there are only copies."""
    matches = search(document, stories, pattern_for(text), re.split(BREAK, fold(text)))
    return [] if all(match.passage.is_copy for match in matches) else matches


def one_of(matches: list[Match], text: str, edit: Searching) -> list[Match]:
    """Return the one match that is meant, and its copies."""
    chosen = _choose(matches, text, edit, ", or set all (replace_all in edit_file)")
    copies = (match for match in matches if match.passage.is_copy and match.passage.shared == chosen.passage.shared)
    return [chosen, *(match for match in copies if match.around == chosen.around)]


def not_found(document: Document, text: str, edit: Searching) -> DocumentError:
    advice = "Give the words alone, from one cell or text box, without list numbers or the marks of read_file."
    nearest = _nearest(document.stories(edit.slide), text)
    return DocumentError(f"{text[:200]!r} is not in the document. {advice}{nearest}", "not_found")


def anchor(document: Document, text: str, edit: Searching, *, in_table: bool = False) -> Match:
    """Return the place that a text points to. A paragraph that says just that wins over longer ones."""
    if not (matches := occurrences(document, document.stories(edit.slide), text.strip())):
        raise not_found(document, text.strip(), edit)
    matches = [match for match in matches if not match.passage.is_copy]
    if in_table and not (matches := [match for match in matches if enclosing(match.paragraph, "tc") is not None]):
        raise DocumentError(f"{text!r} is not in a table. Give the text of one cell.", "bad_arguments")
    whole = [match for match in matches if not "".join(match.around).strip() and not _is_entry(match.paragraph)]
    return whole[0] if len(whole) == 1 and not edit.occurrence else _choose(matches, text, edit, "")


def match_at(document: Document, place: int | str, edit: Searching) -> Match:
    """Return the place that a text points to, or all of the paragraph that has a number."""
    if isinstance(place, str):
        return anchor(document, place, edit)
    [paragraph] = document.by_number("paragraph", str(place), edit.slide)
    ancestors = set(paragraph.iterancestors())
    passage = Passage(next(story for story in document.stories(edit.slide) if story.root in ancestors), [paragraph])
    return Match(passage, 0, len(passage.text))


def _choose(matches: list[Match], text: str, edit: Searching, other_way: str) -> Match:
    matches = [match for match in matches if not match.passage.is_copy]
    if not edit.occurrence and len(own := [match for match in matches if not _is_entry(match.paragraph)]) == 1:
        return own[0]
    if (edit.occurrence or 1) <= len(matches) and (edit.occurrence or len(matches) == 1):
        return matches[(edit.occurrence or 1) - 1]
    listed = "".join(f"\n{number}. {_context(match)}" for number, match in enumerate(matches[:_LISTED], 1))
    advice = f"Give more of the text, or its number as edit_document's occurrence{other_way}"
    raise DocumentError(f"{text[:200]!r} occurs {len(matches)} times. {advice}:{redact(listed)}\n", "bad_arguments")


def _is_entry(paragraph: Element) -> bool:
    """Tell whether a paragraph only repeats a heading, in a table of contents."""
    return any(link.get(f"{W}anchor", "").startswith("_Toc") for link in paragraph.iter(f"{W}hyperlink"))


def _context(match: Match) -> str:
    story, (before, after) = match.passage.story, match.around
    place = f"slide {story.slide}" if story.slide else story.kind
    return f"({place}) {before[-40:]}{match.text[:80]}{after[:40]}".replace(END, " ")


def _nearest(stories: list[Story], wanted: str) -> str:
    wanted = max(wanted.split("\n"), key=len)[:200]
    pairs = {wanted[n : n + 2] for n in range(len(wanted) - 1)}
    texts = [text_of(paragraph) for story in stories for paragraph in story.root.iter(*PARAGRAPHS)]
    best = max(texts, key=lambda text: (sum(pair in text for pair in pairs), -len(text)), default="")
    blocks = difflib.SequenceMatcher(None, wanted, best, False).get_matching_blocks()
    if sum(block.size for block in blocks) * 2 < len(wanted):
        return ""
    start = max(max(blocks, key=lambda block: block.size).b - 200, 0)
    return f" The nearest text is:\n{redact(best)[start : start + 500]}\n"
