"""A paragraph's text with marks for its emphasis and its objects, which a reading shows and `rewrite` takes back.

Bold is `**so**`, any other emphasis is `<1>so</1>`, and what is no plain text, such as a field, is `<2/>`."""

import itertools
import re
from collections.abc import Iterator

from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.emphasis import Stretch, analyse_runs, listed
from buddy.office.ooxml.text.markup import W, contents, split_after
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.word_formats import has_symbol_font

MARK = re.compile(r"(\\?(?:\*\*|</?\d{1,4}/?>|<br>))")
BOLD = {"bold": True}
_CHARACTERS = ("t", "tab", "cr", "br", "noBreakHyphen", "softHyphen", "lastRenderedPageBreak")
_WRAPPERS = ("hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo")
_UNSEEN = re.compile("proofErr|del|moveFrom|commentReference|.*(Start|End)")
_FIELDS_OF_PROSE = ("HYPERLINK", "FORMTEXT", "TOC")
_OBJECTS = {
    "footnoteReference": "note mark",
    "endnoteReference": "note mark",
    "footnoteRef": "the note's number",
    "ptab": "tab",
    "sym": "symbol",
    "textpath": "watermark or WordArt",
    "txbxContent": "text box",
    "chart": "chart",
    "pic": "picture",
    "imagedata": "picture",
    "oMath": "equation",
    "fldChar": "field",
    "fldSimple": "field",
    "fld": "field",
    "sdt": "content control",
    "br": "page break",
}


class Marked:
    """A paragraph as stretches of text between objects. It may cut runs, which changes nothing that shows."""

    def __init__(self, paragraph: Element) -> None:
        self.paragraph = paragraph
        self.objects: list[list[Element]] = []
        self.segments: list[list[Element]] = [[]]
        """The runs of text before each object, and after the last."""
        self._divide()
        runs = [(run, _text(run)) for segment in self.segments for run in segment]
        self.whole, self.stretches = analyse_runs([(run, text) for run, text in runs if text])
        self.tags: list[Stretch] = []
        """A stretch for each numbered emphasis. The objects have the numbers after these."""
        for stretch in self.stretches:
            if stretch.emphasis not in ({}, BOLD, *(tag.emphasis for tag in self.tags)):
                self.tags.append(stretch)

    def _divide(self) -> None:
        for run in self.paragraph.findall(f"{W}r"):
            for piece in reversed(contents(run)[:-1]) if not _is_text(run) else ():
                split_after(piece)
        depth, code = 0, ""
        for child in contents(self.paragraph):
            if depth:
                self.objects[-1].append(child)
            elif _is_unseen(child):
                continue
            elif _is_text(child):
                self.segments[-1] += _runs(child)
                continue
            else:
                self.objects.append([child])
                self.segments.append([])
                code = ""
            code += "".join(piece.text or "" for piece in child.iter(f"{W}instrText"))
            for kind in (mark.get(f"{W}fldCharType") for mark in child.iter(f"{W}fldChar")):
                opens_prose = kind == "separate" and depth == 1 and code.strip().upper().startswith(_FIELDS_OF_PROSE)
                depth = depth + 1 if kind == "begin" else max(depth - (kind == "end" or opens_prose), 0)

    @property
    def text(self) -> str:
        return "".join(self._parts())

    def _parts(self) -> Iterator[str]:
        ends = itertools.accumulate(sum(len(_text(run)) for run in segment) for segment in self.segments)
        emphases = [tag.emphasis for tag in self.tags]
        for number, (start, end) in enumerate(itertools.pairwise([0, *ends])):
            yield f"<{len(self.tags) + number}/>" if number else ""
            for stretch in (one for one in self.stretches if one.start < end and start < one.end and start < end):
                text = stretch.text[max(start - stretch.start, 0) : end - stretch.start]
                text = MARK.sub(lambda mark: f"\\{mark[0]}", text).replace("\n", "<br>")
                if stretch.emphasis in emphases:
                    yield f"<{(tag := emphases.index(stretch.emphasis) + 1)}>{text}</{tag}>"
                else:
                    yield f"**{text}**" if stretch.emphasis else text

    @property
    def legend(self) -> str:
        """What each numbered mark stands for."""
        tags = (f"<{number}> {listed(tag.emphasis)}" for number, tag in enumerate(self.tags, 1))
        objects = (f"<{number}/> {_name(one)}" for number, one in enumerate(self.objects, len(self.tags) + 1))
        return "; ".join([*tags, *objects])


def marked(paragraph: Element) -> str:
    """Return a paragraph's text with its marks, and then what they stand for."""
    content = Marked(paragraph)
    return f"{content.text}  {{{legend}}}" if (legend := content.legend) else content.text


def _text(run: Element) -> str:
    return "\n" if local_name(run) == "br" else text_of(run)


def _is_unseen(child: Element) -> bool:
    inside = contents(child) if child.tag == f"{W}r" else [child]
    return all(not isinstance(one.tag, str) or _UNSEEN.fullmatch(local_name(one)) for one in inside)


def _is_text(child: Element) -> bool:
    if local_name(child) in _WRAPPERS:
        return all(_is_unseen(one) or _is_text(one) for one in contents(child))
    if child.tag != f"{W}r":
        return local_name(child) in ("r", "br")
    is_plain = (
        local_name(one) in _CHARACTERS and one.get(f"{W}type") not in ("page", "column") for one in contents(child)
    )
    return all(is_plain) and not any(map(has_symbol_font, child.iterfind(f"{W}rPr")))


def _runs(child: Element) -> list[Element]:
    if local_name(child) not in _WRAPPERS:
        return [child]
    return [run for one in contents(child) if not _is_unseen(one) for run in _runs(one)]


def _name(parts: list[Element]) -> str:
    inside = {local_name(one) for part in parts for one in part.iter()}
    name = next((name for tag, name in _OBJECTS.items() if tag in inside), "object")
    codes = (
        one.get(f"{W}instr") or one.text or "" for part in parts for one in part.iter(f"{W}instrText", f"{W}fldSimple")
    )
    name = " ".join([name, *"".join(codes).split()[:1]])
    return f"{name} {shown[:200]!r}" if (shown := "".join(map(text_of, parts))) else name
