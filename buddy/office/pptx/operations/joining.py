"""Taking slides from another deck, or its look."""

import copy
from typing import ClassVar

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Package, ensure_child, relative
from buddy.office.ooxml.text.markup import A, P, R, remove
from buddy.office.ooxml.text.numbers import Numbers, expand
from buddy.office.operation import Example, Operation
from buddy.office.pptx import themes
from buddy.office.pptx.create.design import own_design
from buddy.office.pptx.deck import ORDER, Deck
from buddy.office.pptx.importing import Import, open_other
from buddy.office.pptx.operations.arranging import Position, put
from buddy.office.pptx.relayout import adopt_title, layout_for, relayout
from buddy.office.pptx.slide import Shape, Slide
from buddy.text.i18n import tr


class Append(Operation):
    """Adds another deck's slides with their notes, on this deck's layouts and in its look."""

    op = "append"
    example: ClassVar[Example] = {"path": "other.pptx"}
    path: str
    slides: Numbers = Field(default="1-", description='only these, as "2-5,8"')
    after: Position = None

    def reads(self) -> list[str]:
        return [self.path]


class Restyle(Operation):
    """Puts all slides on the masters of the deck or template `like`, with its size, colours and fonts."""

    op = "restyle"
    example: ClassVar[Example] = {"like": "company.potx"}
    like: str | None = None
    preset: themes.ThemeName | None = Field(default=None, description="one of these instead")

    def reads(self) -> list[str]:
        return [self.like] if self.like else []


def append(deck: Deck, edit: Append) -> str:
    source = open_other(deck, edit.path)
    parts = [source.slide(number) for number in expand(edit.slides, len(source.entries), "slide")]
    if not parts:
        raise DocumentError(f"{edit.path} has no slides. For its look, use restyle.", "bad_arguments")
    bringing, layouts, chosen = Import(source, deck), _layouts(deck), {}
    source.stories()  # so that the animations of what is left out go with it
    for part in parts:
        bringing.clean(part)
        _drop_links_to_others(source.package, part, set(parts))
        adopt_title(slide := Slide(source.package, part))
        chosen[part] = layout_for(slide, layouts)
        if slide.base:
            bringing.copies[slide.base.part] = chosen[part].part
    source.settle()
    after = len(deck.entries) if edit.after is None else edit.after
    is_numbered = any(
        one.role == "sldNum" for part in deck.slides().values() for one in Slide(deck.package, part).shapes()
    )
    for position, part in enumerate(parts, after):
        twin = bringing.part(part)
        put(deck, deck.enter(twin), position)
        deck.origins[twin] = old = Slide(source.package, part)
        relayout(old, _relinked(deck.package, twin, chosen[part]), position + 1 if is_numbered else None)
    bringing.table_styles({one.text for part in parts for one in source.package.xml(part).iter(f"{A}tableStyleId")})
    deck.record_look(tr("{count} slides from {file}", count=len(parts), file=edit.path), {tr("this deck's look"): True})
    _tell(deck, bringing)
    return f"Added {len(parts)} slide(s), from slide {after + 1} on. {bringing.note()}".strip()


def restyle(deck: Deck, edit: Restyle) -> str:
    if bool(edit.like) == bool(edit.preset):
        raise DocumentError("Give either like or preset.", "bad_arguments")
    source = open_other(deck, edit.like) if edit.like else Deck(own_design(themes.THEMES[str(edit.preset)]))
    for number in deck.slides():
        adopt_title(deck.open(number))
    left_over = _note_on_repeated_shapes(deck)
    before, bringing = Package(deck.package.zipped(compressed=False)), Import(source, deck)
    for page in source.designs():
        bringing.clean(page.part)
        _drop_links_to_others(source.package, page.part, set())
    _replace_masters(deck, source, bringing)
    layouts = _layouts(deck)
    for number, part in deck.slides().items():
        old = Slide(before, part)
        is_numbered = any(shape.role == "sldNum" for shape in old.shapes())
        relayout(old, _relinked(deck.package, part, layout_for(old, layouts)), number if is_numbered else None)
    deck.record_look(tr("All slides"), {tr("masters, colours and fonts from"): edit.like or edit.preset})
    _tell(deck, bringing)
    deck.touch(*(deck.package.xml(part) for part in deck.slides().values()))
    deck.forget_stories()
    return " ".join(filter(None, ["Shapes with colours of their own keep them.", left_over, bringing.note()]))


def _note_on_repeated_shapes(deck: Deck) -> str:
    """Name the pictures and bands that most slides have in one place, since they probably belong to the old look."""
    alike: dict[tuple[object, ...], dict[int, Shape]] = {}
    slides = deck.slides()
    for number, part in slides.items():
        for shape in Slide(deck.package, part).shapes():
            if not shape.role and shape.kind not in ("chart", "table"):
                alike.setdefault((shape.kind, shape.text, *map(round, shape.box)), {})[number] = shape
    repeated = [group for group in alike.values() if len(group) >= max(2, len(slides) / 2)]
    named = (f"{group[min(group)]} on slide {min(group)}, and on {len(group) - 1} more" for group in repeated[:10])
    advice = "If they are the old logo or bands, remove them with delete_shapes, or else tell the user."
    return f"These are drawn on the slides themselves, and stay: {'; '.join(named)}. {advice}" if repeated else ""


def _replace_masters(deck: Deck, source: Deck, bringing: Import) -> None:
    remove(*(link.element for link in deck.package.relations(deck.main) if link.kind in ("slideMaster", "theme")))
    listing = ensure_child(deck.root, "sldMasterIdLst", ORDER)
    listing.clear()
    for entry in source.root.iterfind(f"{P}sldMasterIdLst/{P}sldMasterId"):
        master = bringing.part(source.package.links(source.main)[entry.get(f"{R}id")].target)
        listing.append(twin := copy.deepcopy(entry))
        twin.set(f"{R}id", deck.package.relate(deck.main, "slideMaster", master))
    for theme in deck.package.related(deck.masters()[0].part, "theme"):
        deck.package.relate(deck.main, "theme", theme)
    deck.set_size(source.masters()[0].size)


def _layouts(deck: Deck) -> list[Slide]:
    """Return the layouts, those of the master that most slides use first."""
    used = [Slide(deck.package, part).master.part for part in deck.slides().values()]
    masters = sorted(deck.masters(), key=lambda master: -used.count(master.part))
    if not (layouts := next(filter(None, (master.layouts() for master in masters)), [])):
        raise DocumentError("The deck has no layouts to put slides on.")
    return layouts


def _relinked(package: Package, part: str, layout: Slide) -> Slide:
    links = [link for link in package.relations(part) if link.kind == "slideLayout"]
    for link in links:
        link.element.set("Target", relative(part, layout.part))
    if not links:
        package.relate(part, "slideLayout", layout.part)
    return Slide(package, part)


def _drop_links_to_others(package: Package, part: str, coming: set[str]) -> None:
    """Remove a part's links to slides that do not come along, or those slides would come hidden in the file."""
    for owner in (part, *package.related(part, "notesSlide", "diagramData", "diagramDrawing")):
        for link in package.relations(owner):
            if link.kind == "slide" and link.part not in coming:
                remove(*package.xml(owner).xpath("//*[@r:id=$id]", namespaces={"r": R[1:-1]}, id=link.id))
                package.unrelate(link)


def _tell(deck: Deck, bringing: Import) -> None:
    if bringing.left_out:
        deck.looks.append(tr("The other file's comments, embedded objects and links to files are left out."))
