"""Removing, after the last edit, whatever belonged to the slides and the text that a deck has lost."""

import re

from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.markup import A, P, R, enclosing, remove
from buddy.office.ooxml.text.runs import text_of
from buddy.office.pptx.deck import Deck


class Sweep:
    """Made before the edits, it notes what is in use. What was unused even then is left alone."""

    def __init__(self, deck: Deck) -> None:
        self._deck, self._package = deck, deck.package
        self._sections = {
            section: {entry.get("id") for entry in section.iter("{*}sldId")} for section in self._all_sections()
        }
        self._shows = [show for show in deck.root.iter(f"{P}custShow") if show.find(f".//{P}sld") is not None]
        self._authors = self._commenters()
        self._shapes = {story.root: _shape_ids(story.root) for story in deck.stories() if story.kind == "slide"}
        self._written = {one for story in deck.stories() for one in story.root.iter(f"{A}p") if text_of(one)}

    def run(self) -> None:
        deck, ids = self._deck, {entry.get("id") for entry in self._deck.entries}
        self._drop_links_to_slides()
        sections = self._drop_section_entries(ids)
        shows = [show for show in self._shows if show.find(f".//{P}sld") is None]
        for show in shows:
            _remove_entry(show)
        for story in deck.stories():
            _drop_previews(story.root, deck.numbers_at_first.keys() - ids, sections)
            self._drop_links_to_shows(story.root, {show.get("id") for show in shows})
        for story in deck.linked(deck.main, "presProps"):
            self._drop_links_to_shows(story.root, {show.get("id") for show in shows})
        for slide, shapes in self._shapes.items():
            lost = shapes - _shape_ids(slide)
            remove(*(end for end in slide.iter(f"{A}stCxn", f"{A}endCxn") if end.get("id") in lost))
        for paragraph in self._written:
            if (link := paragraph.find(f"{A}endParaRPr/{A}hlinkClick")) is not None and not text_of(paragraph):
                remove(link)
        gone = self._authors - self._commenters()
        for authors in deck.linked(deck.main, "commentAuthors", "authors"):
            remove(*(author for author in authors.root if author.get("id") in gone))
        deck.forget_stories()
        for animations in deck.animations.values():
            animations.follow()

    def _all_sections(self) -> list[Element]:
        return list(self._deck.root.iterfind(".//{*}sectionLst/{*}section"))

    def _commenters(self) -> set[str]:
        comments = (story.root for story in self._deck.side_stories() if story.kind == "comments")
        named = (name for root in comments for name in root.xpath("//@authorId | //@assignedTo | //@likes"))
        return {author for name in named for author in name.split()}

    def _drop_links_to_slides(self) -> None:
        """Remove what leads to a deleted slide: links, custom shows' entries and the outline view's."""
        package, staying = self._package, set(self._deck.slides().values())
        for owner in package.reachable():
            for link in package.relations(owner):
                if link.kind == "slide" and link.part not in staying:
                    remove(*package.xml(owner).xpath("//*[@r:id=$id]", namespaces={"r": R[1:-1]}, id=link.id))
                    package.unrelate(link)

    def _drop_section_entries(self, ids: set[str]) -> set[str]:
        """Take deleted slides out of their sections, and return the ids of the sections that went with them."""
        gone = set()
        for section, had in self._sections.items():
            remove(*(entry for entry in section.iter("{*}sldId") if entry.get("id") not in ids))
            if had and had.isdisjoint(ids) and section.find(".//{*}sldId") is None:
                gone.add(section.get("id"))
                _remove_entry(section)
        return gone

    @staticmethod
    def _drop_links_to_shows(root: Element, shows: set[str]) -> None:
        for link in list(root.iter(f"{A}hlinkClick", f"{A}hlinkHover", f"{P}custShow")) if shows else ():
            if shows.intersection([link.get("id"), *re.findall(r"customshow\?id=(\d+)", link.get("action", ""))]):
                remove(link)


def _shape_ids(slide: Element) -> set[str]:
    return {names.get("id") for names in slide.iter(f"{P}cNvPr")}


def _remove_entry(entry: Element) -> None:
    """Remove a section or a custom show, and its list if that is then empty."""
    listing = entry.getparent()
    remove(entry)
    if not len(listing):
        remove(listing.getparent() if listing.getparent().tag == f"{P}ext" else listing)


def _drop_previews(root: Element, slides: set[str], sections: set[str]) -> None:
    """Remove the zooms to deleted slides and sections, each of which holds a picture of its slide."""
    for zoom in list(root.iter("{*}sldZmObj", "{*}sectionZmObj", "{*}summaryZmObj")):
        if zoom.get("sldId") in slides or zoom.get("sectionId") in sections - {None}:
            pictures = {blip.get(f"{R}embed") for blip in zoom.iter(f"{A}blip")}
            both = enclosing(zoom, "AlternateContent")
            if both is not None and len(zoom.getparent().findall(zoom.tag)) > 1:  # a summary shows several
                remove(
                    zoom, *(enclosing(one, "pic") for one in both.iter(f"{A}blip") if one.get(f"{R}embed") in pictures)
                )
            else:
                remove(enclosing(zoom, "graphicFrame") if both is None else both)
