"""Finding or making, in one Word file, the lists that text from another one uses."""

import copy
import itertools
from collections.abc import Iterator
from functools import cached_property

from buddy.office.docx.document import WordFile, next_id
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.markup import W, remove, value
from buddy.office.ooxml.text.schema import insert


class ListMap:
    """Maps a source's list ids to a target's, copying each list when it is first asked for."""

    def __init__(self, source: WordFile, target: WordFile) -> None:
        self._target, (self._instances, self._designs) = target, _lists(source)
        self._copied: dict[Element, str] = {}
        self._ids = {"0": "0"}

    def __getitem__(self, key: str) -> str:
        if key not in self._ids:
            self._ids[key] = self._copy(key) if key in self._designs else "0"
        return self._ids[key]

    def level_of(self, key: str, style: str | None) -> str | None:
        """Return the level of a list that is tied to a style."""
        levels = self._designs[key].iterfind(f"{W}lvl") if key in self._designs else ()
        return next((str(level.get(f"{W}ilvl")) for level in levels if value(level, "pStyle") == style), None)

    def equate(self, key: str | None, target_key: str | None) -> None:
        """Take a list for one that the target has, if they count alike and neither is spoken for."""
        if key and target_key and key not in self._ids and target_key not in self._ids.values():
            ours, theirs = self._designs.get(key), self._target_designs.get(target_key)
            if ours is not None and theirs is not None and _formats(ours) == _formats(theirs):
                self._ids[key] = target_key
                self._copied.setdefault(ours, theirs.get(f"{W}abstractNumId"))

    @cached_property
    def _target_designs(self) -> dict[str, Element]:
        return _lists(self._target)[1]

    @cached_property
    def _free(self) -> Iterator[int]:
        numbering = self._target.ensure("numbering")
        remove(numbering.find(f"{W}numIdMacAtCleanup"))  # nothing may come after it
        return itertools.count(max(next_id(numbering, f"{W}abstractNumId"), next_id(numbering, f"{W}numId")))

    def _copy(self, key: str) -> str:
        numbering, number = self._target.ensure("numbering"), str(next(self._free))
        instance, design = copy.deepcopy(self._instances[key]), copy.deepcopy(self._designs[key])
        # Word would count on from a list with the same nsid, and a style can be tied to only one list.
        ties = [f"{W}{name}" for name in ("nsid", "pStyle", "rStyle", "styleLink", "numStyleLink", "lvlPicBulletId")]
        for element in (instance, design):
            remove(*element.iter(*ties))
            element.attrib.clear()
        if self._copied.setdefault(self._designs[key], number) == number:
            design.set(f"{W}abstractNumId", number)
            insert(numbering, design)
        instance.set(f"{W}numId", number)
        instance.find(f"{W}abstractNumId").set(f"{W}val", self._copied[self._designs[key]])
        numbering.append(instance)
        return number


def _lists(document: WordFile) -> tuple[dict[str, Element], dict[str, Element]]:
    """Return each list and its design, both by the list's id."""
    parts = [one for root in document.existing("numbering") for one in root]
    instances = {one.get(f"{W}numId"): one for one in parts if one.tag == f"{W}num"}
    designs = {one.get(f"{W}abstractNumId"): one for one in parts if one.tag == f"{W}abstractNum"}
    by_style = {name: one for one in designs.values() if (name := value(one, "styleLink"))}
    own = {key: designs[number] for key, one in instances.items() if (number := value(one, "abstractNumId")) in designs}
    return instances, {key: by_style.get(value(one, "numStyleLink") or "", one) for key, one in own.items()}


def _formats(design: Element) -> list[tuple[str | None, ...]]:
    names = ("start", "numFmt", "lvlText")
    return [tuple(value(level, name) for name in names) for level in design.iterfind(f"{W}lvl")]
