"""The XML of new shapes. None has a place yet."""

from lxml.builder import ElementMaker

from buddy.office.ooxml import charts, paint
from buddy.office.ooxml.package import RELATED, RELATION_ID, Element
from buddy.office.ooxml.paint import DRAW, DRAWING_MAIN
from buddy.office.ooxml.text.markup import P

SLIDE = ElementMaker(namespace=P[1:-1], nsmap={"p": P[1:-1], "a": DRAWING_MAIN, "r": RELATED})


def shape(number: int, name: str | None, preset: str) -> Element:
    """Return a shape with centred text, or for the preset "text" a box with no fill and no outline."""
    is_text = preset == "text"
    return SLIDE.sp(
        SLIDE.nvSpPr(_names(number, name, preset), SLIDE.cNvSpPr({"txBox": "1"} if is_text else {}), SLIDE.nvPr()),
        SLIDE.spPr(_geometry("rect" if is_text else preset), paint.fill("none" if is_text else "accent1")),
        SLIDE.txBody(DRAW.bodyPr(wrap="square", anchor="t" if is_text else "ctr"), DRAW.lstStyle(), DRAW.p()),
    )


def connector(number: int, name: str | None) -> Element:
    return SLIDE.cxnSp(
        SLIDE.nvCxnSpPr(_names(number, name, "Connector"), SLIDE.cNvCxnSpPr(), SLIDE.nvPr()),
        SLIDE.spPr(_geometry("line"), DRAW.ln(paint.fill("text"), w="15875")),
    )


def picture(number: int, name: str | None) -> Element:
    locked = SLIDE.cNvPicPr(DRAW.picLocks(noChangeAspect="1"))
    return SLIDE.pic(
        SLIDE.nvPicPr(_names(number, name, "Picture"), locked, SLIDE.nvPr()),
        SLIDE.blipFill(),
        SLIDE.spPr(_geometry("rect")),
    )


def chart(number: int, name: str | None, link: str) -> Element:
    return SLIDE.graphicFrame(
        SLIDE.nvGraphicFramePr(_names(number, name, "Chart"), SLIDE.cNvGraphicFramePr(), SLIDE.nvPr()),
        DRAW.graphic(DRAW.graphicData(charts.CHART.chart({RELATION_ID: link}), uri=charts.SPACES["c"])),
    )


def _names(number: int, name: str | None, kind: str) -> Element:
    return SLIDE.cNvPr(id=str(number), name=name or f"{kind} {number}")


def _geometry(preset: str) -> Element:
    return DRAW.prstGeom(DRAW.avLst(), prst=preset)
