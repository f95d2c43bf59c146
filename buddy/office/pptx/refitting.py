"""After the last edit: fitting what the edits made too large, and telling of what they left wrong."""

from functools import cached_property

from buddy.office.ooxml import paint
from buddy.office.ooxml.package import Package, relations_part
from buddy.office.ooxml.paint import DRAW, POINT
from buddy.office.ooxml.parts import whole
from buddy.office.ooxml.strict import transitional
from buddy.office.ooxml.text.markup import A, P
from buddy.office.pptx.deck import Deck
from buddy.office.pptx.layout_check import SLACK, Finding, findings, told
from buddy.office.pptx.measuring import TextFrame, needed_heights, table_box
from buddy.office.pptx.scaling import scale_text
from buddy.office.pptx.slide import Shape, Slide
from buddy.text.i18n import tr

_SCALES = (1, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7, 0.65, 0.6)
_SMALLEST = 10
_MARGIN, _GAP = 0.05, 6
_BODY_ORDER = "prstTxWarp noAutofit normAutofit spAutoFit scene3d sp3d flatTx extLst"


class Refit:
    def __init__(self, deck: Deck, data: bytes) -> None:
        self._deck, self._data = deck, data
        self._notes: list[str] = []

    @cached_property
    def _original(self) -> Package:
        return Package(transitional(self._data))

    def run(self) -> str:
        """Fit what can be fitted, and return a note of that and of the findings that the edits caused."""
        caused = {}
        for number, part in self._deck.slides().items():
            slide = Slide(self._deck.package, part)
            if self._has_changed(slide):
                caused[number] = self._mend(number, slide, self._origin(part))
                self._deck.looks += (f"[{self._deck.name_of(part)}] {one.for_user()}" for one in caused[number])
        return "\n".join(filter(None, [*self._notes, told(caused)]))

    def _origin(self, part: str) -> Slide | None:
        """Return a slide as it was before the edits, or the slide that it is a copy of."""
        origin = self._deck.origins.get(part, part)
        if isinstance(origin, Slide):
            return origin
        return Slide(self._original, origin) if origin in self._original else None

    def _has_changed(self, slide: Slide) -> bool:
        package = self._deck.package
        parts = (one for one in (slide.part, relations_part(slide.part)) if one in package)
        return self._deck.is_redesigned or any(package.read(one) != package.parts.original(one) for one in parts)

    def _mend(self, number: int, slide: Slide, origin: Slide | None) -> list[Finding]:
        old = {shape.id: shape for shape in origin.all_shapes()} if origin else {}
        scale = slide.size.height / origin.size.height if origin else 1
        is_restyled = self._deck.is_redesigned or bool(origin and origin.package is not self._original)
        for shape in slide.all_shapes():
            was = old.get(shape.id)
            if shape.kind == "table" and was and _fit_table(shape, was):
                self._say(number, shape, "its rows were made lower, so that it fits")
            # Where the model only chose a size or a box, it hears of the overflow instead.
            elif was and shape.text and (is_restyled or shape.text != was.text) and (share := _fit_text(shape, was)):
                self._say(number, shape, f"its text was shrunk to {share:.0%}, so that it fits")
        found = findings(slide)
        known = {one.key: one.amount * scale for one in findings(origin)} if found and origin else {}
        return [one for one in found if one.amount > known.get(one.key, 0) + SLACK]

    def _say(self, number: int, shape: Shape, what: str) -> None:
        self._notes.append(f"Slide {number}, {shape}: {what}.")
        self._deck.record_look(self._deck.subject(shape), {tr("set smaller, so that it fits"): True})


def _floor(shape: Shape, bottom: float) -> float:
    """Return how far down a shape may grow from its old `bottom`: to the next one below it, or the slide's margin."""
    slide, box = shape.slide, shape.box
    decoration = [one for page in (slide.base, slide.master) if page for one in page.shapes() if not one.role]
    others = (one.bounds for one in (*slide.shapes(), *decoration) if one.element is not shape.element)
    tops = [
        one.top - _GAP for one in others if one.top >= bottom - SLACK and one.left < box.right and one.right > box.left
    ]
    return max(min([slide.size.height * (1 - _MARGIN), *tops]), min(bottom, slide.size.height))


def _fit_table(table: Shape, was: Shape) -> bool:
    """Keep a table that has grown in its room: by lower rows, and then by smaller text."""
    box, old = table_box(table), table_box(was)
    if box.height <= old.height + 1:
        return False
    room = _floor(table, box.top + min(old.height, box.height)) - box.top
    if box.height <= room:
        return False
    frame, runs = TextFrame(table), table.element.iter(f"{A}r")
    smallest = min((frame.size_of(run.getparent(), run.find(f"{A}rPr")) for run in runs), default=18)
    scales = (scale for scale in (*_SCALES, 0.55) if scale == 1 or smallest * scale >= _SMALLEST - 0.5)
    if not (scale := next((scale for scale in scales if sum(needed_heights(table, scale)) <= room), 0)):
        return False
    scale_text(table, scale)
    rows, least = list(table.element.iter(f"{A}tr")), needed_heights(table)
    spare = [max(whole(row.get("h")) / POINT - needed, 0) for row, needed in zip(rows, least, strict=True)]
    share = max(min((room - sum(least)) / (sum(spare) or 1), 1), 0)
    for row, needed, extra in zip(rows, least, spare, strict=True):
        row.set("h", str(int((needed + extra * share) * POINT)))
    table.move(table_box(table))
    return True


def _fit_text(shape: Shape, was: Shape) -> float:
    """Fit text that has outgrown its shape, and return the share of its size to which it was shrunk, if it was."""
    frame, box, before = TextFrame(shape), shape.box, TextFrame(was)
    if (overflow := frame.overflow()) <= SLACK or overflow <= (allowed := before.overflow() + SLACK):
        return 0
    if frame.autofit is not None and frame.autofit.tag == f"{A}spAutoFit" and not shape.rotation:
        grown = box._replace(height=frame.ink().height + box.height - frame.room.height)
        if grown.bottom <= _floor(shape, box.bottom):
            shape.move(grown)
            return 0
    legible = [scale for scale in _SCALES if min(frame.sizes, default=0) * scale >= _SMALLEST]
    fitting = (scale for scale in legible if frame.ink(scale).height <= frame.room.height + before.overflow())
    if not (scale := next(fitting, 0) or next((one for one in legible if frame.overflow(one) <= allowed), 0)):
        return 0
    body = shape.element.find(f"{P}txBody/{A}bodyPr")
    paint.drop(body, "noAutofit", "spAutoFit")
    paint.put(body, DRAW.normAutofit(fontScale=str(round(scale * 100_000))), _BODY_ORDER)
    return scale
