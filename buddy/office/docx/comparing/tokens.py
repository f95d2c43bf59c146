"""A paragraph as the words, objects and fields that a comparison treats as wholes."""

import itertools
import re
from collections.abc import Hashable, Iterator
from functools import cache
from typing import NamedTuple

from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import field_runs
from buddy.office.docx.merge_parts import link_names
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.markup import W, attribute, contents, enclosing, remove, split_after
from buddy.office.ooxml.text.runs import text_of

WORD = re.compile(
    r"\d+(?:[.,]\d+)+|[^\W_\u2e80-\ud7ff]+|[〇零一二三四五六七八九十百千万亿两壹贰叁肆伍陆柒捌玖拾佰仟]+|.", re.DOTALL
)
"""A number, a word, or one character of a script that has no spaces."""
WRAPPERS = ("hyperlink", "sdt", "smartTag", "customXml", "dir", "bdo")
_MARKS = re.compile(r"(?:bookmark|commentRange|perm)(?:Start|End)|commentReference")
_RANGES = tuple(f"{W}{kind}{end}" for kind in ("bookmark", "commentRange") for end in ("Start", "End"))
_SETTINGS = ("sdtPr", "sdtEndPr")
_OWN_NAME = re.compile(r"_Toc\d+")


class Atom(NamedTuple):
    """One character of a run, or any other child of a paragraph."""

    element: Element
    character: str
    marks: tuple[Element, ...]
    """The bookmarks and comment marks before it, which are not compared."""


class Token(NamedTuple):
    key: Hashable
    atoms: list[Atom]

    @property
    def text(self) -> str:
        return "".join(atom.character or _shown(atom.element) for atom in self.atoms)


def _shown(element: Element) -> str:
    return text_of([element]) or "[picture]" * (
        next(element.iter(f"{W}drawing", f"{W}pict", f"{W}object"), None) is not None
    )


def normalise(root: Element) -> None:
    """Give every run one child, and every field the complex form, which alone can be tracked."""
    remove(*root.iter(f"{W}proofErr", f"{W}lastRenderedPageBreak"))
    for simple in list(root.iter(f"{W}fldSimple")):
        *opening, end = field_runs(simple.get(f"{W}instr", ""), "", simple.find(f"{W}r/{W}rPr"))
        for run in (*opening, *(one for one in simple if local_name(one) != "fldData"), end):
            simple.addprevious(run)
        remove(simple)
    for run in list(root.iter(f"{W}r")):
        for child in contents(run)[-2::-1]:
            split_after(child)


def is_mark(element: Element) -> bool:
    inside = contents(element)[:1] if element.tag == f"{W}r" else [element]
    return not inside or not isinstance(element.tag, str) or _MARKS.fullmatch(local_name(inside[0])) is not None


def inside(wrapper: Element) -> Element:
    """Return the element that holds a wrapper's runs or blocks."""
    content = wrapper.find(f"{W}sdtContent")
    return wrapper if content is None else content


def field_depth(element: Element) -> int:
    """Return how many more fields begin in an element than end there."""
    kinds = [mark.get(f"{W}fldCharType") for mark in element.iter(f"{W}fldChar")]
    return kinds.count("begin") - kinds.count("end")


class Tokenizer:
    """Reads the paragraphs of one part. Pictures and links are known by what they lead to, and not by their ids."""

    def __init__(self, document: WordFile, part: str) -> None:
        self.part, self._package, self._links = part, document.package, document.package.links(part)
        self.tokens, self._target = cache(self._tokens), cache(self._read_target)

    def _tokens(self, parent: Element) -> tuple[list[Token], tuple[Element, ...]]:
        """Return the tokens of a paragraph or a wrapper, and the marks after the last."""
        atoms, marks = [], list[Element]()
        for child in (one for one in contents(parent) if local_name(one) not in _SETTINGS):
            piece = child.find(f"{W}t") if child.tag == f"{W}r" else None
            if is_mark(child) or (piece is not None and not piece.text):
                marks.append(child)
                continue
            for character in [""] if piece is None else piece.text:
                atoms.append(Atom(child, character, tuple(marks)))
                marks = []
        return list(self._grouped(atoms)), tuple(marks)

    def _grouped(self, atoms: list[Atom]) -> Iterator[Token]:
        for depth, group in itertools.groupby(_by_field(atoms), lambda pair: pair[0]):
            members = [atom for _, atom in group]
            if depth:  # Word cannot track half of a field
                code = "".join(atom.element.findtext(f"{W}instrText") or "" for atom in members if not atom.character)
                shown = (one for one in members if one.character or one.element.find(f"{W}instrText") is None)
                keys = (one.character or self._key(one.element) for one in shown)
                yield Token(("field", _OWN_NAME.sub("", " ".join(code.split())), *keys), members)
                continue
            for is_text, alike in itertools.groupby(members, lambda atom: bool(atom.character)):
                stretch = list(alike)
                if is_text:
                    words = WORD.finditer("".join(atom.character for atom in stretch))
                    yield from (Token(word[0], stretch[word.start() : word.end()]) for word in words)
                else:
                    yield from (Token(self._key(atom.element), [atom]) for atom in stretch)

    def _key(self, element: Element) -> Hashable:
        """Return what two elements share if one can stand for the other, once the text in them has been compared."""
        if local_name(element) in WRAPPERS:
            targets = [self._target(element.get(name)) for name in link_names(element)]
            ticked = [attribute(state, "val") for state in element.iterfind(f"{W}sdtPr/{{*}}checkbox/{{*}}checked")]
            return element.tag, _OWN_NAME.sub("", element.get(f"{W}anchor", "")), *targets, *ticked
        held = contents(element)[0] if element.tag == f"{W}r" else element
        own = [one for one in held.iter("{*}*") if enclosing(one, "txbxContent") is enclosing(held, "txbxContent")]
        shown = [one for one in own if local_name(one) in ("blip", "imagedata", "chart", "relIds")]
        names = ((one, name) for one in shown for name in link_names(one) if not name.endswith(("}lo", "}qs", "}cs")))
        settings = [
            _OWN_NAME.sub("", text) for name, text in held.items() if not name.endswith(("}id", "Id", "dirty", "Orig"))
        ]
        states = [
            (one.tag, *one.values()) for one in own if local_name(one) in ("checked", "result", "extent", "default")
        ]
        words = "".join(one.text or "" for one in own if local_name(one) in ("t", "instrText"))
        boxes = sum(local_name(one) == "txbxContent" for one in own)
        return held.tag, *settings, *states, words, boxes, *(self._target(one.get(name)) for one, name in names)

    def _read_target(self, key: str) -> Hashable:
        target = self._links[key].target if key in self._links else ""
        if target not in self._package:
            return target
        if target.endswith(".xml"):  # a chart is saved anew each time, so only its words and figures count
            return tuple(one.text for one in self._package.xml(target).iter("{*}v", "{*}t"))
        return self._package.read(target)


def _by_field(atoms: list[Atom]) -> Iterator[tuple[int, Atom]]:
    """Yield each atom with the number of the outermost field that it is in, or 0."""
    depth = count = 0
    for atom in atoms:
        change = 0 if atom.character else field_depth(atom.element)
        count += not depth and change > 0
        yield count if depth or change > 0 else 0, atom
        depth = max(depth + change, 0)


def move_marks_into_paragraphs(root: Element) -> None:
    """Move each bookmark or comment mark that stands between blocks into the paragraph that it borders on."""
    previous, waiting = None, list[Element]()
    for element in list(root.iter(f"{W}p", *_RANGES)):
        if element.tag == f"{W}p":
            at = len(element.findall(f"{W}pPr"))
            element[at:at], previous, waiting = waiting, element, []
        elif enclosing(element, "p") is None:
            (waiting if previous is None or local_name(element).endswith("Start") else previous).append(element)
