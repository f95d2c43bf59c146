"""Keeping a slide's animations on their bullets and shapes. An effect names a bullet only by its position."""

import copy
import difflib
import itertools
from collections.abc import Iterator

from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.markup import A, P, enclosing, remove
from buddy.office.ooxml.text.runs import text_of

_EFFECTS = ("clickEffect", "withEffect", "afterEffect")


class Animations:
    def __init__(self, slide: Element) -> None:
        self._slide = slide
        self._bullets = self._read()

    def _read(self) -> dict[str, list[str]]:
        """Return the text of each paragraph, by the id of its shape."""
        shapes = ((names.get("id"), names.getparent().getparent()) for names in self._slide.iter(f"{P}cNvPr"))
        return {number: [text_of(one) for one in shape.iterfind(f"{P}txBody/{A}p")] for number, shape in shapes}

    def follow(self) -> None:
        """Bring the effects up to date with the slide, as it has changed since the last call."""
        before, self._bullets = self._bullets, self._read()
        for shape, old in before.items():
            if shape not in self._bullets:
                for target in self._targets(shape):
                    _remove_effect(target)
                remove(*self._builds(shape))
            elif old != self._bullets[shape] and self._targets(shape):
                self._follow_bullets(shape, old, self._bullets[shape])
        self._tidy()

    def _targets(self, shape: str) -> list[Element]:
        return [target for target in self._slide.iter(f"{P}spTgt") if target.get("spid") == shape]

    def _builds(self, shape: str) -> list[Element]:
        return [build for builds in self._slide.iter(f"{P}bldLst") for build in builds if build.get("spid") == shape]

    def _ranges(self, shape: str) -> list[Element]:
        return [one for target in self._targets(shape) for one in target.iter(f"{P}pRg")]

    def _follow_bullets(self, shape: str, old: list[str], new: list[str]) -> None:
        moved = {was: now for was, now in _pairs(old, new) if new[now] or not old[was]}
        for bullets in self._ranges(shape):
            first, last = int(bullets.get("st")), int(bullets.get("end"))
            if left := [now for was, now in moved.items() if first <= was <= last]:
                bullets.attrib.update({"st": str(min(left)), "end": str(max(left))})
            else:
                _remove_effect(bullets)
        if not self._targets(shape):
            remove(*self._builds(shape))
        elif any(build.get("build") == "p" for build in self._builds(shape)):
            for number in sorted({*range(len(new))} - {*moved.values()}):
                if new[number].strip():
                    self._animate(shape, number)

    def _animate(self, shape: str, number: int) -> None:
        """Give a new bullet its neighbour's effects, or it would show before the bullets above it."""
        ranges = [(int(one.get("st")), int(one.get("end")), one) for one in self._ranges(shape)]
        if not ranges or any(first <= number <= last for first, last, _ in ranges):
            return
        model = max((first for first, _, _ in ranges if first < number), default=min(one[0] for one in ranges))
        for step in dict.fromkeys(_own_step(_effect(one)) for first, _, one in ranges if first == model):
            (step.addnext if model < number else step.addprevious)(twin := copy.deepcopy(step))
            for bullets in twin.iter(f"{P}pRg"):
                bullets.attrib.update({"st": str(number), "end": str(number)})
            free = itertools.count(1 + max(int(node.get("id", 0)) for node in self._slide.iter(f"{P}cTn")))
            ids = {node.get("id"): str(next(free)) for node in twin.iter(f"{P}cTn")}
            for tag, name in ((f"{P}cTn", "id"), (f"{P}tn", "val")):
                for node in twin.iter(tag):
                    node.set(name, ids.get(node.get(name), node.get(name)))

    def _tidy(self) -> None:
        nodes = {node.get("id") for node in self._slide.iter(f"{P}cTn")}
        for awaited in [one for one in self._slide.iter(f"{P}tn") if one.get("val") not in nodes]:
            awaited.getparent().attrib.pop("evt", None)
            remove(awaited)
        remove(*(builds for builds in self._slide.iter(f"{P}bldLst") if not len(builds)))


def _pairs(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the old and the new position of each paragraph that has stayed, even if it was reworded."""
    for _, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
        yield from _by_likeness(old, new, range(start, end), range(new_start, new_end))


def _by_likeness(old: list[str], new: list[str], were: range, are: range) -> Iterator[tuple[int, int]]:
    if len(were) == len(are) or not (were and are):
        yield from zip(were, are, strict=False)
        return
    was, now = max(itertools.product(were, are), key=lambda pair: _likeness(old[pair[0]], new[pair[1]]))
    yield from _by_likeness(old, new, range(were.start, was), range(are.start, now))
    yield was, now
    yield from _by_likeness(old, new, range(was + 1, were.stop), range(now + 1, are.stop))


def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one, other).ratio()


def _effect(target: Element) -> Element:
    """Return the effect that the target is part of, or else the nearest time node, such as a trigger's sequence."""
    nodes = [one for one in target.iterancestors() if _is_time_node(one)]
    effects = (one for one in nodes if any(own.get("nodeType") in _EFFECTS for own in one.iterchildren(f"{P}cTn")))
    return next(effects, nodes[0] if nodes else target)


def _is_time_node(element: Element) -> bool:
    return (parent := element.getparent()) is not None and local_name(parent) in ("childTnLst", "subTnLst", "tnLst")


def _own_step(node: Element) -> Element:
    """Return the effect with the groups, up to its click, that hold nothing else."""
    while len(node.getparent()) == 1 and (group := enclosing(node, "par", "seq")) is not None:
        if group.tag != f"{P}par" or group.getparent().tag == f"{P}tnLst":
            break
        node = group
    return node


def _remove_effect(target: Element) -> None:
    """Remove the target's effect, and each group that this leaves empty, which PowerPoint would take for damage."""
    node = _effect(target)
    while (listing := node.getparent()) is not None:
        remove(node)
        if len(listing) or listing.getparent() is None:
            return
        if listing.tag == f"{P}subTnLst":
            node = listing
            remove(node)
        else:
            node = (
                listing.getparent()
                if listing.tag == f"{P}tnLst"
                else next(filter(_is_time_node, listing.iterancestors()), listing)
            )
            if node.tag == f"{P}timing":
                remove(node)
