"""A Word file or a deck that is open for editing."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, Package, local_name
from buddy.office.ooxml.strict import transitional
from buddy.office.ooxml.text.index import TextIndex
from buddy.office.ooxml.text.labels import ChartData, Label, labels_in
from buddy.office.ooxml.text.numbers import TAGS, condense, expand, numbered_in
from buddy.office.ooxml.text.operations import Trackable
from buddy.office.ooxml.text.story import Story
from buddy.office.ooxml.text.tracking import Tracker
from buddy.office.ooxml.text.wording import in_words
from buddy.text.i18n import tr

_NUMBERED = ("body", "header", "footer", "footnotes", "endnotes", "slide", "notes")
_PLACEHOLDERS = {"title": ("title", "ctrTitle"), "subtitle": ("subTitle",), "body": ("body", "obj")}


class Document(ABC):
    def __init__(self, data: bytes, files: Mapping[str, bytes], root_name: str) -> None:
        self.files = files
        """The other files that the edits read, by name."""
        self.package = Package(transitional(data))
        if not self.package.related("", "officeDocument") or local_name(self.root) != root_name:
            raise DocumentError("The file is not what its name says. Ask the user to save it again in this format.")
        self.index = TextIndex()
        self.relabelled: list[tuple[str, str, str]] = []
        """The place, the old text and the new text of each label that has changed."""
        self.looks: list[str] = []
        """A line of the preview for each change of look."""
        self.has_untracked_looks = False
        self._at_first: dict[Element, dict[str, list[Element]]] = {}
        self._stories: dict[int | None, list[Story]] = {}
        self._side_stories: dict[int | None, list[Story]] = {}
        self._chart_data: dict[str, ChartData] = {}
        self._touched: list[tuple[Element, Element]] | None = None

    @cached_property
    def main(self) -> str:
        return self.package.related("", "officeDocument")[0]

    @property
    def root(self) -> Element:
        return self.package.xml(self.main)

    @property
    def is_signed(self) -> bool:
        return bool(self.package.related("", "origin"))

    def stories(self, slide: int | None = None) -> list[Story]:
        """Return the stories in which an edit finds its place, in reading order."""
        if slide not in self._stories:
            self._stories[slide] = self._read_stories(slide)
        return self._stories[slide]

    def side_stories(self, slide: int | None = None) -> list[Story]:
        """Return the comments, their authors and the properties, which only `replace` and `fill` reach."""
        if slide not in self._side_stories:
            properties = () if slide else self.linked("", "core-properties", "extended-properties", "custom-properties")
            self._side_stories[slide] = [*self._read_side_stories(slide), *properties]
        return self._side_stories[slide]

    @abstractmethod
    def _read_stories(self, slide: int | None) -> list[Story]: ...

    @abstractmethod
    def _read_side_stories(self, slide: int | None) -> list[Story]: ...

    @abstractmethod
    def tracker(self, edit: Trackable) -> Tracker | None: ...

    @abstractmethod
    def place(self, story: Story) -> str:
        """Return what a preview calls the story, or "" for the main text."""

    def style(self, name: str) -> Element:
        """Return the style of this name."""
        raise DocumentError("A deck has no styles. Give the formats themselves.", "bad_arguments")

    def in_style(self, paragraphs: Iterable[Element], name: str) -> list[Element]:
        """Return those of the paragraphs that have a style. In a deck, that is the kind of their placeholder."""
        if not (kinds := _PLACEHOLDERS.get(name.lower())):
            raise DocumentError(f"In a deck, in_style is one of: {', '.join(_PLACEHOLDERS)}.", "bad_arguments")
        path = "ancestor::*[local-name()='sp']/*/*/*[local-name()='ph']"
        shown = (one for one in paragraphs if local_name(one.getroottree().getroot()) == "sld")
        return [one for one in shown if any(holder.get("type", "body") in kinds for holder in one.xpath(path))]

    def generated(self) -> set[Element]:
        """Return the paragraphs of tables of contents."""
        return set()

    def fit_pictures(self, paragraphs: Iterable[Element], tracker: Tracker | None) -> None:  # noqa: B027 - only in Word
        """Let a line grow where its exact height would cut off a picture."""

    def record_look(self, subject: str, settings: Mapping[str, object], tracker: Tracker | None = None) -> None:
        """Record a change of look for the preview, which otherwise shows only text."""
        self.touch()
        self.looks.append(f"[{tr('Look')}] {subject} → {in_words(settings)}")
        self.has_untracked_looks |= tracker is None

    def fix_numbers(self) -> None:
        """Note the numbers that a reading shows now, so that an edit does not shift those of the next."""
        roots = (story.root for story in self.stories() if story.kind in _NUMBERED)
        self._at_first = {root: {kind: numbered_in(root, kind) for kind in TAGS} for root in roots}

    def numbered(self, kind: str, slide: int | None = None) -> list[Element]:
        """Return each "paragraph", "table" or "picture" in the order of their numbers. On a slide they start anew."""
        roots = [story.root for story in self.stories(slide) if story.kind in _NUMBERED]
        known = self._at_first
        return [
            element
            for root in (roots if slide else known or roots)
            for element in (known[root][kind] if root in known else numbered_in(root, kind))
        ]

    def by_number(self, kind: str, numbers: str, slide: int | None = None) -> list[Element]:
        """Return the paragraphs, tables or pictures that have these numbers, and that no edit has removed."""
        if not slide and numbers != "1-" and local_name(self.root) == "presentation":
            raise DocumentError(f"Give slide too: each slide numbers its own {kind}s.", "bad_arguments")
        elements, roots = self.numbered(kind, slide), {story.root for story in self.stories(slide)}
        chosen = (elements[number - 1] for number in expand(numbers, len(elements), kind))
        if not (found := [element for element in chosen if not roots.isdisjoint(element.iterancestors())]):
            raise DocumentError(f"An earlier edit removed or joined the {kind} {numbers}. Put this edit before it.")
        return found

    def numbers_of(self, paragraphs: Iterable[Element], slide: int | None = None) -> str:
        """Return the numbers of paragraphs as a text such as "3,7-12"."""
        if not slide and local_name(self.root) == "presentation":
            return ""
        wanted = set(paragraphs)
        return condense(number for number, one in enumerate(self.numbered("paragraph", slide), 1) if one in wanted)

    def remarks(self) -> Iterator[tuple[str, str]]:
        """Yield the lines of a preview that no story holds, each with its place."""
        yield from ()

    def linked(self, owner: str, *kinds: str, slide: int | None = None) -> list[Story]:
        """Return a story for each part of these kinds that `owner` leads to."""
        found = {link.part: link.kind for link in self.package.relations(owner) if link.kind in kinds}
        return [Story(part, self.package.xml(part), kind, owner, slide) for part, kind in found.items()]

    def with_graphics(self, story: Story) -> Iterator[Story]:
        """Yield the story, and the SmartArt and charts that it shows."""
        yield story
        for graphic in self.linked(story.part, "diagramData", "diagramDrawing", "chart", "chartEx", slide=story.slide):
            yield graphic
            yield from self.linked(graphic.part, "chartUserShapes", slide=story.slide)

    def parts_by_root(self, slide: int | None = None) -> dict[Element, str]:
        """Return the name of each part that has a story, by the root of its XML."""
        return {story.root.getroottree().getroot(): story.part for story in self.stories(slide)}

    def labels(self, stories: Iterable[Story]) -> list[Label]:
        return [label for story in stories for label in self.index.labels(story.root, partial(self._labels, story))]

    def _labels(self, story: Story) -> Iterator[Label]:
        yield from labels_in(story)
        for part in self.package.related(story.part, "package") if story.kind in ("chart", "chartEx") else ():
            if part.endswith((".xlsx", ".xlsm")) and self.package.read(part).startswith(b"PK"):
                if part not in self._chart_data:
                    self._chart_data[part] = ChartData(story, self.package.read(part))
                yield from self._chart_data[part].labels

    def relabel(self, label: Label, text: str) -> None:
        self.touch()
        if text != label.text:
            self.relabelled.append((label.place, label.text, text))
            label.write(text)

    def touch(self, *blocks: Element) -> None:
        """Record paragraphs, rows or tables that the current edit changes, adds or is about to remove.

        After an edit that never calls this, the whole document is read again."""
        self._touched = self._touched or []
        self._touched += ((root, block) for block in blocks if (root := self.index.root_of(block)) is not None)

    def forget_stories(self) -> None:
        """Record that the current edit adds, moves or removes whole stories."""
        self._stories.clear()
        self.forget_side_stories()

    def forget_side_stories(self) -> None:
        self.touch()
        self._side_stories.clear()

    def settle(self) -> None:
        """Bring the index, and whatever depends on the text, up to date after an edit."""
        touched = self._touched
        if touched is None:
            self.index = TextIndex()
            self.forget_stories()
        for root, block in dict.fromkeys(touched or ()):
            self.index.reread(root, block)
        self._follow(None if touched is None else {root for root, _ in touched})
        self._touched = None

    def _follow(self, roots: set[Element] | None) -> None:  # noqa: B027 - a Word file has nothing to do
        """Update what points into the changed stories. None stands for all of them."""

    def store_chart_data(self) -> None:
        """Write the changed workbooks of charts back into their parts."""
        for part, data in self._chart_data.items():
            if file := data.changed_file():
                self.package.parts[part] = file

    def sweep(self) -> None:
        """Remove the parts that the edits have left unused."""
        self.store_chart_data()
        self.package.sweep({})
        self.forget_stories()

    def save(self) -> bytes:
        return self.package.zipped()
