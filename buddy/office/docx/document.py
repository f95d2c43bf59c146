"""A Word file that is open for editing."""

import itertools
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.markup import CONTENT_TYPE, OFF, W
from buddy.office.ooxml.text.operations import Trackable
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.story import Story
from buddy.office.ooxml.text.tracking import Tracker
from buddy.text.i18n import tr


class WordFile(Document):
    def __init__(self, data: bytes, files: Mapping[str, bytes] | None = None) -> None:
        super().__init__(data, files or {}, "document")
        self.is_reviewed = False
        """An edit has accepted or rejected tracked changes."""

    def _read_stories(self, slide: int | None) -> list[Story]:
        if slide:
            raise DocumentError("A Word file has no slides.", "bad_arguments")
        stories = [Story(self.main, self.root, "body", "")]
        for kind in ("header", "footer", "footnotes", "endnotes"):
            stories += self.linked(self.main, kind)
        return [one for story in stories for one in self.with_graphics(story)]

    def _read_side_stories(self, slide: int | None) -> list[Story]:
        return self.linked(self.main, "comments", "people", "settings")

    @cached_property
    def restriction(self) -> str:
        """The only editing that the file allows: "readOnly", "comments", "trackedChanges" or "forms". "" is any."""
        rules = (rule for root in self.existing("settings") for rule in root.iterfind(f"{W}documentProtection"))
        modes = (rule.get(f"{W}edit", "none") for rule in rules if rule.get(f"{W}enforcement", "0") not in OFF)
        return next((mode for mode in modes if mode != "none"), "")

    @cached_property
    def _tracks(self) -> bool:
        switches = (switch for root in self.existing("settings") for switch in root.iterfind(f"{W}trackRevisions"))
        return self.restriction == "trackedChanges" or any(switch.get(f"{W}val") not in OFF for switch in switches)

    def tracker(self, edit: Trackable) -> Tracker | None:
        return Tracker(edit.author) if (self._tracks if edit.track is None else edit.track) else None

    def place(self, story: Story) -> str:
        names = {"header": tr("Header"), "footer": tr("Footer"), "footnotes": tr("Footnote"), "endnotes": tr("Endnote")}
        return names.get(story.kind, "")

    def remarks(self) -> Iterator[tuple[str, str]]:
        for comment in (comment for root in self.existing("comments") for comment in root.iter(f"{W}comment")):
            yield tr("Comment"), f"{comment.get(f'{W}author')}: {' '.join(map(text_of, comment.iter(f'{W}p')))}"
        if count := len(self.everywhere(f"{W}rPrChange", f"{W}pPrChange")):
            yield tr("Tracked formatting"), str(count)

    def existing(self, kind: str) -> list[Element]:
        return [self.package.xml(part) for part in self.package.related(self.main, kind)]

    def ensure(self, kind: str) -> Element:
        """Return the root of the "styles", "numbering" or "comments", making the part if the file has none."""
        if not self.existing(kind):
            name = posixpath.join(posixpath.dirname(self.main), kind)
            name += "{}.xml" if f"{name}.xml" in self.package.parts else ".xml"
            empty = f'<w:{kind} xmlns:w="{W[1:-1]}"/>'.encode()
            part = self.package.add(name, empty, CONTENT_TYPE.format(f"wordprocessingml.{kind}"))
            self.package.relate(self.main, kind, part)
            self.forget_stories()
        return self.existing(kind)[0]

    @cached_property
    def comment_ids(self) -> Iterator[int]:
        """Ids for new comments. None is that of a deleted comment, whose marks stay until the sweep."""
        comments = (comment for root in self.existing("comments") for comment in root)
        return itertools.count(next_id([*comments, *self.everywhere(f"{W}commentReference")], f"{W}id"))

    def everywhere(self, *tags: str) -> list[Element]:
        """Return the elements with these tags in all the stories, in order."""
        return [element for story in self.stories() for element in story.root.iter(*tags)]


def next_id(elements: Iterable[Element], attribute: str) -> int:
    taken = (element.get(attribute, "") for element in elements)
    return 1 + max((int(number) for number in taken if number.isdecimal()), default=0)
