"""Pictures and charts for a new Word file."""

import io
import itertools
from typing import Any

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.ns import nsdecls, nsmap
from docx.oxml.parser import parse_xml
from docx.oxml.shape import CT_Inline
from docx.shared import Cm, Emu

from buddy.office.markdown.charts import ChartBlock

_TALLEST, _CHART_HEIGHT = Cm(18), Cm(8)


class Drawings:
    """Each method gives what a run's `w:drawing` holds."""

    def __init__(self, document: Any, *, own_colours: bool) -> None:
        self._part, self._own_colours = document.part, own_colours
        self._ids = itertools.count(document.part.next_id + 1000)  # clear of those in a template's header

    def picture(self, data: bytes, description: str, room: int) -> Any:
        link, image = self._part.get_or_add_image(io.BytesIO(data))
        scale = min(1, room / image.width, _TALLEST / image.height)
        width, height = Emu(round(image.width * scale)), Emu(round(image.height * scale))
        inline = CT_Inline.new_pic_inline(next(self._ids), link, image.filename, width, height)
        inline.docPr.set("descr", description)
        return inline

    def chart(self, chart: ChartBlock, room: int) -> Any:
        from buddy.office.markdown import office_charts

        number, package = next(self._ids), self._part.package
        figures = PackURI(f"/word/embeddings/figures{number}.xlsx")
        xml = office_charts.chart_part(chart, 10, own_colours=self._own_colours, workbook_link="rId1")
        part = Part(PackURI(f"/word/charts/chart{number}.xml"), CONTENT_TYPE.DML_CHART, xml, package)
        workbook = Part(figures, CONTENT_TYPE.SML_SHEET, office_charts.workbook(chart), package)
        part.rels.add_relationship(RELATIONSHIP_TYPE.PACKAGE, workbook, "rId1")
        self._part.rels.add_relationship(RELATIONSHIP_TYPE.CHART, part, link := f"rIdChart{number}")
        return parse_xml(
            f'<wp:inline {nsdecls("wp", "a", "c", "r")}><wp:extent cx="{room}" cy="{_CHART_HEIGHT}"/>'
            f'<wp:docPr id="{number}" name="Chart {number}"/><a:graphic><a:graphicData uri="{nsmap["c"]}">'
            f'<c:chart r:id="{link}"/></a:graphicData></a:graphic></wp:inline>'
        )
