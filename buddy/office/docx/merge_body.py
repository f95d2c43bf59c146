"""Bringing text from one Word file into another, with the styles, lists, pictures and notes that it needs."""

import copy
import re
from functools import cache, cached_property

from buddy.office.docx.document import WordFile
from buddy.office.docx.merge_lists import ListMap
from buddy.office.docx.merge_parts import PartCopier, declare_namespaces, link_names
from buddy.office.docx.merge_styles import StyleMap
from buddy.office.docx.notes import Notes, notes_by_id
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.markup import W, drop_identity, enclosing, remove, value
from buddy.office.ooxml.text.runs import NOTE_MARKS
from buddy.office.ooxml.text.schema import ensure, insert

_STYLE_USES = tuple(f"{W}{name}" for name in ("pStyle", "rStyle", "tblStyle"))
_THEME_COLOR = re.compile(r"\}theme(?:Color|Tint|Shade|Fill\w*)$")


class BodyMerger:
    """Makes blocks of one Word file fit into another, with the styles, lists, notes and parts that they use."""

    def __init__(self, source: WordFile, target: WordFile, part: str, *, own_look: bool = False) -> None:
        """`part` is the one that takes the blocks. Where both files have a style of one name, the target's wins,
        unless the text is to keep its `own_look`."""
        self._source, self._target, self._part, self._own_look = source, target, part, own_look
        self.styles, self.lists = StyleMap(source, target, own_look), ListMap(source, target)
        self._parts, self._notes = PartCopier(source.package, target.package), Notes(target)
        self._source_links = cache(source.package.links)
        self._adopted: set[str] = set()
        self._declared: set[tuple[str, str]] = set()
        self.notes: list[Element] = []
        """The footnotes and endnotes that it has added to the target."""

    def adopt(self, element: Element, owner: str = "", part: str = "") -> None:
        """Make an element from the source's part `owner` fit for the target's `part`. Both default to the main ones."""
        owner, part = owner or self._source.main, part or self._part
        if (owner, part) not in self._declared:
            self._declared.add((owner, part))
            declare_namespaces(self._source.package.xml(owner), self._target.package.xml(part))
        self.restyle(element)
        for user in element.iter("{*}*"):
            drop_identity(user)
            for name in link_names(user):
                user.set(name, self._link(user.get(name), owner, part))
        for mark in list(element.iter(*NOTE_MARKS)):
            self._note(mark)

    def restyle(self, element: Element) -> None:
        """Change the ids of the styles and lists that an element uses to the target's."""
        for paragraph in element.iter(f"{W}p"):
            self._spell_out(paragraph)
        for use in list(element.iter(*_STYLE_USES)):
            if key := self.styles[use.get(f"{W}val", "")]:
                use.set(f"{W}val", key)
            else:
                remove(use)
        for use in element.iter(f"{W}numId"):
            use.set(f"{W}val", self.lists[use.get(f"{W}val", "")])
        if self._own_look and self.styles.source.theme_fonts != self.styles.target.theme_fonts:
            self.styles.source.spell_out_fonts(element)
        for user in element.iter("{*}*") if self._own_look and self._colors_differ else ():
            for name in filter(_THEME_COLOR.search, user.keys()):  # the colour's own value stands beside it
                del user.attrib[name]

    def part(self, name: str) -> str:
        """Copy a header or a footer, and return the copy's name."""
        if (made := self._parts.part(name)) not in self._adopted:
            self._adopted.add(made)
            self.restyle(self._target.package.xml(made))
        return made

    @cached_property
    def _colors_differ(self) -> bool:
        ours, theirs = (
            [one.get("val") for root in side.existing("theme") for one in root.iterfind(".//{*}clrScheme/*/*")]
            for side in (self._source, self._target)
        )
        return ours != theirs

    def _spell_out(self, paragraph: Element) -> None:
        """Give a paragraph what it had from its file's default style, and from its style's list."""
        source, target = self.styles.source, self.styles.target
        key = value(paragraph, "pPr/pStyle")
        if (
            self._own_look
            and key not in source.by_id
            and (key := source.default_id)
            and self.styles[key] != target.default_id
        ):
            ensure(paragraph, "pPr/pStyle", val=key)
            self._keep_table_spacing(paragraph, key)
        listed = source.setting(key, "pPr/numPr/numId")
        if not key or listed in (None, "0") or value(paragraph, "pPr/numPr/numId") is not None:
            return
        if not self._own_look and target.setting(self.styles[key], "pPr/numPr/numId") not in (None, "0"):
            return  # it counts on in the target's list
        level = value(paragraph, "pPr/numPr/ilvl") or source.setting(key, "pPr/numPr/ilvl")
        properties = ensure(paragraph, "pPr")
        ensure(properties, "numPr/ilvl", val=level or self.lists.level_of(listed or "", key) or 0)
        ensure(properties, "numPr/numId", val=listed)
        if properties.find(f"{W}ind") is None and (indent := source.by_id[key].find(f"{W}pPr/{W}ind")) is not None:
            insert(properties, copy.deepcopy(indent))  # a paragraph's own list would override its style's indent

    def _keep_table_spacing(self, paragraph: Element, key: str) -> None:
        """Repeat a table style's spacing, which overrode the file's defaults and would not override a style."""
        table, source = enclosing(paragraph, "tbl"), self.styles.source
        if table is None or any(one.find(f"{W}pPr/{W}spacing") is not None for one in (paragraph, source.by_id[key])):
            return
        for style in source.lineage(value(table, "tblPr/tblStyle")):
            if (spacing := style.find(f"{W}pPr/{W}spacing")) is not None:
                insert(paragraph.find(f"{W}pPr"), copy.deepcopy(spacing))
                return

    def _link(self, key: str, owner: str, part: str) -> str:
        kind, name = self._source_links(owner).get(key, ("", ""))
        new_key = self._parts.link(owner, key, part)
        if new_key and kind in ("header", "footer"):
            self.part(name)
        elif new_key and kind == "diagramData":  # SmartArt's data names its drawing by an id of the text's part
            for model in self._target.package.xml(self._parts.part(name)).iter("{*}dataModelExt"):
                model.set("relId", self._parts.link(owner, model.get("relId", ""), part))
        return new_key

    def _note(self, mark: Element) -> None:
        kind = local_name(mark).removesuffix("Reference")
        if (original := self._source_notes.get((kind, mark.get(f"{W}id")))) is None:
            remove(mark)
            return
        note = self._notes.add(kind, [copy.deepcopy(block) for block in original])
        self.adopt(note, *(side.package.related(side.main, f"{kind}s")[0] for side in (self._source, self._target)))
        mark.set(f"{W}id", note.get(f"{W}id"))
        self.notes.append(note)

    @cached_property
    def _source_notes(self) -> dict[tuple[str, str], Element]:
        return notes_by_id(self._source)
