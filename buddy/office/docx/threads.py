"""Which comments answer which, and which are resolved. Word keeps both in a part beside the comments."""

import copy
import itertools
import posixpath
from collections.abc import Iterator
from functools import cached_property

from lxml import etree

from buddy.office.docx.document import WordFile, thread_id
from buddy.office.docx.merge_body import BodyMerger
from buddy.office.ooxml.package import Element, relations_part
from buddy.office.ooxml.text.markup import CONTENT_TYPE, MC, W, attribute, remove, word_element
from buddy.office.ooxml.text.runs import text_of

COMMENT_MARKS = tuple(f"{W}comment{name}" for name in ("RangeStart", "RangeEnd", "Reference"))
_W14 = "http://schemas.microsoft.com/office/word/2010/wordml"
_W15 = "{http://schemas.microsoft.com/office/word/2012/wordml}"
_RELATIONSHIP = "http://schemas.microsoft.com/office/2011/relationships/commentsExtended"


def comments_of(document: WordFile) -> list[Element]:
    return [comment for root in document.existing("comments") for comment in root.iter(f"{W}comment")]


class Threads:
    def __init__(self, document: WordFile) -> None:
        self._document = document
        states = (state for root in document.existing("commentsExtended") for state in root)
        self._states = {attribute(state, "paraId"): state for state in states}
        self._comments = {key: comment for comment in comments_of(document) if (key := thread_id(comment))}

    def first_of(self, comment: Element) -> Element:
        """Return the comment that starts this one's thread."""
        state = self._states.get(thread_id(comment))
        return comment if state is None else self._comments.get(attribute(state, "paraIdParent"), comment)

    def thread(self, comment: Element) -> list[Element]:
        first = self.first_of(comment)
        return [one for one in comments_of(self._document) if self.first_of(one) is first]

    def is_resolved(self, comment: Element) -> bool:
        state = self._states.get(thread_id(comment))
        return state is not None and attribute(state, "done") in ("1", "true")

    def set_resolved(self, comment: Element, resolved: bool) -> None:
        self._state(comment).set(f"{_W15}done", str(int(resolved)))

    def attach(self, reply: Element, first: Element) -> None:
        parent = attribute(self._state(first), "paraId")
        self._state(reply).set(f"{_W15}paraIdParent", parent)

    def _state(self, comment: Element) -> Element:
        if not thread_id(comment):
            self._identify(comment)
        if (key := thread_id(comment)) not in self._states:
            settings = {f"{_W15}paraId": key, f"{_W15}done": "0"}
            self._states[key] = etree.SubElement(self._root, f"{_W15}commentEx", settings)
        return self._states[key]

    def _identify(self, comment: Element) -> None:
        root = comment.getparent()
        if _W14 not in root.nsmap.values():
            etree.cleanup_namespaces(root, {"w14": _W14, "mc": MC[1:-1]}, [*filter(None, root.nsmap), "w14", "mc"])
            root.set(f"{MC}Ignorable", f"{root.get(f'{MC}Ignorable', '')} w14".strip())
        if comment.find(f"{W}p") is None:
            comment.append(word_element("p"))
        comment.findall(f"{W}p")[-1].set(f"{{{_W14}}}paraId", key := next(self._free_ids))
        self._comments[key] = comment

    @cached_property
    def _free_ids(self) -> Iterator[str]:
        paragraphs = (*self._document.everywhere(f"{W}p", f"{W}tr"), *self._document.ensure("comments").iter(f"{W}p"))
        taken = {attribute(paragraph, "paraId").upper() for paragraph in paragraphs}
        return filter(lambda key: key not in taken, (f"{number:08X}" for number in itertools.count(0x1B000001)))

    @cached_property
    def _root(self) -> Element:
        document, package = self._document, self._document.package
        if not document.existing("commentsExtended"):
            name = posixpath.join(posixpath.dirname(document.main), "commentsExtended.xml")
            empty = f'<w15:commentsEx xmlns:w15="{_W15[1:-1]}"/>'.encode()
            add = package.add_like if name in package else package.add
            part = add(name, empty, CONTENT_TYPE.format("wordprocessingml.commentsExtended"))
            package.relate(document.main, "commentsExtended", part)
            package.xml(relations_part(document.main))[-1].set("Type", _RELATIONSHIP)
        return document.existing("commentsExtended")[0]


def bring_comments(source: WordFile, target: WordFile, merger: BodyMerger, *, shared: bool = False) -> None:
    """Copy the source's comments with their threads, and renumber their marks in the source.

    With `shared`, a comment that the target has too is not copied, and loses its marks."""
    marks, theirs, ours = source.everywhere(*COMMENT_MARKS), Threads(source), Threads(target)
    known: dict[tuple[str, str], list[Element]] = {}
    for comment in comments_of(target) if shared else ():
        known.setdefault((comment.get(f"{W}author"), text_of(comment)), []).append(comment)
    marked = {mark.get(f"{W}id") for mark in marks}
    twins, copies = {}, {}
    for comment in (one for one in comments_of(source) if one.get(f"{W}id") in marked):
        if same := known.get((comment.get(f"{W}author"), text_of(comment))):
            twins[comment] = same.pop(0)
            continue
        twins[comment] = copies[comment.get(f"{W}id")] = twin = copy.deepcopy(comment)
        twin.set(f"{W}id", str(next(target.comment_ids)))
        target.ensure("comments").append(twin)
        merger.adopt(twin, *(side.package.related(side.main, "comments")[0] for side in (source, target)))
    for comment, twin in twins.items():
        if (first := twins.get(theirs.first_of(comment), twin)) is not twin:
            ours.attach(twin, first)
        if theirs.is_resolved(comment):
            ours.set_resolved(twin, True)
    for mark in marks:
        if (made := copies.get(mark.get(f"{W}id"))) is None:
            remove(mark)
        else:
            mark.set(f"{W}id", made.get(f"{W}id"))
