"""A deck that is open for editing."""

import itertools
from collections.abc import Iterator, Mapping

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, ensure_child
from buddy.office.ooxml.paint import POINT
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.markup import P, R
from buddy.office.ooxml.text.operations import Trackable
from buddy.office.ooxml.text.story import Story
from buddy.office.pptx.animations import Animations
from buddy.office.pptx.box import Box
from buddy.office.pptx.slide import Shape, Slide
from buddy.text.i18n import tr

_SLIDE_IDS = range(256, 2**31)
ORDER = "sldMasterIdLst notesMasterIdLst handoutMasterIdLst sldIdLst sldSz notesSz defaultTextStyle extLst"


class Deck(Document):
    def __init__(self, data: bytes, files: Mapping[str, bytes] | None = None) -> None:
        super().__init__(data, files or {}, "presentation")
        self.numbers_at_first = {entry.get("id"): number for number, entry in enumerate(self.entries, 1)}
        """By slide id. A preview keeps to these, or adding one slide would seem to change all that follow."""
        self.animations: dict[Element, Animations] = {}
        """By the root of their slide."""
        self.origins: dict[str, str | Slide] = {}
        """By its part, what each copied slide is a copy of: a part of this deck, or a slide of another."""
        self.is_redesigned = False
        """An edit has changed the fonts, the masters or the size, which bears on every slide."""
        self.obstacles: dict[str, dict[Element, Box]] = {}
        """What connectors go round, by the slide's part. It lasts for as long as each edit sets `keeps_obstacles`."""
        self.keeps_obstacles = False
        self._parts = {link.id: link.part for link in self.package.relations(self.main)}
        self._ids = {link: entry.get("id") for entry in self.entries if (link := self._parts.get(entry.get(f"{R}id")))}
        """Slide ids, by part."""
        taken = set(map(int, self.numbers_at_first))  # never reused, even after an earlier edit has deleted the slide
        later = range(max([_SLIDE_IDS.start - 1, *taken]) + 1, _SLIDE_IDS.stop)
        self._free_ids = (number for number in itertools.chain(later, _SLIDE_IDS) if number not in taken)

    @property
    def entries(self) -> list[Element]:
        """The list that puts the slides in order."""
        return list(self.root.iterfind(f"{P}sldIdLst/{P}sldId"))

    def entry(self, number: int) -> Element:
        if number > len(entries := self.entries):
            raise DocumentError(f"There is no slide {number}: the last is {len(entries)}.", "bad_arguments")
        return entries[number - 1]

    def enter(self, part: str) -> Element:
        """Put a new slide's part at the end of the deck, and return its entry."""
        link = self.package.relate(self.main, "slide", part)
        self._parts[link], self._ids[part] = part, str(next(self._free_ids))
        self.forget_stories()
        listing = ensure_child(self.root, "sldIdLst", ORDER)
        listing.append(entry := listing.makeelement(f"{P}sldId", {"id": self._ids[part], f"{R}id": link}))
        return entry

    def slides(self) -> dict[int, str]:
        """Return each slide's part, by its number."""
        links = enumerate((entry.get(f"{R}id") for entry in self.entries), 1)
        return {number: self._parts[link] for number, link in links if link in self._parts}

    def slide(self, number: int) -> str:
        """Return a slide's part."""
        if not (part := self._parts.get(self.entry(number).get(f"{R}id"))):
            raise DocumentError(
                f"Slide {number} is missing from the file. Delete it, or choose another.", "bad_arguments"
            )
        return part

    def open(self, number: int) -> Slide:
        """Return a slide whose shapes the current edit changes."""
        self.stories(number)  # so that its animations are known as they were
        slide = Slide(self.package, self.slide(number))
        self.touch(slide.root)
        return slide

    def masters(self) -> list[Slide]:
        return [Slide(self.package, part) for part in self.package.related(self.main, "slideMaster")]

    def designs(self) -> list[Slide]:
        """Return the masters and their layouts."""
        return [page for master in self.masters() for page in (master, *master.layouts())]

    def set_size(self, size: Box) -> None:
        stated = ensure_child(self.root, "sldSz", ORDER)
        stated.attrib.clear()
        stated.attrib.update({"cx": str(round(size.width * POINT)), "cy": str(round(size.height * POINT))})
        self.is_redesigned = True

    def _read_stories(self, slide: int | None) -> list[Story]:
        stories: list[Story] = []
        for number, part in ({slide: self.slide(slide)} if slide else self.slides()).items():
            root = self.package.xml(part)
            stories += self.with_graphics(Story(part, root, "slide", self.main, number))
            stories += (notes._replace(kind="notes") for notes in self.linked(part, "notesSlide", slide=number))
            if root not in self.animations and next(root.iter(f"{P}timing"), None) is not None:
                self.animations[root] = Animations(root)
        for master in () if slide else self.package.related(self.main, "slideMaster", "notesMaster", "handoutMaster"):
            for part in (master, *self.package.related(master, "slideLayout")):
                shapes = filter(_shows_on_slides, self.package.xml(part).iter(f"{P}sp", f"{P}graphicFrame", f"{P}pic"))
                stories += (Story(part, shape, "master", self.main) for shape in shapes)
        return stories

    def _read_side_stories(self, slide: int | None) -> list[Story]:
        if slide:
            return self.linked(self.slide(slide), "comments", slide=slide)
        comments = (
            one for number, part in self.slides().items() for one in self.linked(part, "comments", slide=number)
        )
        own = Story(self.main, self.root, "presentation", "")
        return [*comments, *self.linked(self.main, "commentAuthors", "authors"), own]

    def _follow(self, roots: set[Element] | None) -> None:
        self.obstacles, self.keeps_obstacles = self.obstacles if self.keeps_obstacles else {}, False
        for root in self.animations.keys() if roots is None else self.animations.keys() & roots:
            self.animations[root].follow()

    def protections(self) -> list[str]:
        """Return a sentence for the user if any edit goes against the deck's protection."""
        if self.root.find(f"{P}modifyVerifier") is None:
            return []
        return [tr("Changing this file needs a password in Office, and this change goes around it.")]

    def tracker(self, edit: Trackable) -> None:
        if edit.track:
            raise DocumentError("PowerPoint has no tracked changes. Use comment, or save_as a copy.", "bad_arguments")

    def place(self, story: Story) -> str:
        if not story.slide:
            return tr("Slide master")
        name = self.name_of(story.part if story.part in self._ids else story.owner)
        return f"{name}, {tr('notes')}" if story.kind == "notes" else name

    def subject(self, shape: Shape) -> str:
        """Return what a preview calls a shape."""
        return f"{self.name_of(shape.slide.part)}, “{shape.label}”"

    def name_of(self, part: str) -> str:
        if part not in self._ids:  # a text box in a chart
            return tr("Chart")
        at_first = self.numbers_at_first.get(self._ids[part])
        return tr("Slide {number}", number=at_first) if at_first else tr("New slide")

    def remarks(self) -> Iterator[tuple[str, str]]:
        for comments in (story for story in self.side_stories() if story.kind == "comments"):
            for text in comments.root.iter(f"{P}text", "{*}t"):
                yield f"{self.name_of(comments.owner)}, {tr('Comment')}", " ".join((text.text or "").split())
        order = (str(self.numbers_at_first.get(entry.get("id"), "+")) for entry in self.entries)
        yield tr("Order of slides"), " ".join(order)


def _shows_on_slides(shape: Element) -> bool:
    """Tell whether a layout's shape shows on its slides, unlike a prompt such as "Click to add a title"."""
    placeholder = shape.find(f"*/{P}nvPr/{P}ph")
    return placeholder is None or placeholder.get("type") in ("ftr", "hdr", "dt")
