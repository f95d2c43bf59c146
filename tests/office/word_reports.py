"""A Word file as people type it: no styles, headings faked in bold, and formats set by hand."""

import io

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Cm, Pt

from buddy import office
from buddy.office.types import View
from tests.office.edited_files import picture, saved

PROSE = "各单位要高度重视，认真组织，确保各项工作落到实处，并将有关情况及时报送办公室。"


def typed_report():
    """Paragraphs: 1 the title, 2 the recipients, 3 and 14 headings, 5 a subheading, 7-12 a table, 13 a picture."""
    document = docx.Document(io.BytesIO(office.create("docx", "", {}).data))

    def add(*texts, size=12, bold=False, align=None):
        paragraph = document.add_paragraph()
        paragraph.alignment = align
        for number, text in enumerate(texts):
            font = paragraph.add_run(text).font
            font.size, font.name, font.bold = Pt(size), "Arial", bold or number == 1 or None

    add("关于年度检查的通知", size=20, bold=True, align=WD_ALIGN_PARAGRAPH.CENTER)
    add("各部门：")
    add("一、总体要求", size=14, bold=True)
    add("\u3000\u3000请于", "三十日", "内完成自查。")
    add("（一）检查范围")
    add(PROSE)
    table = document.add_table(2, 3, "Table Grid")
    for cell, text in zip(table._cells, ("项目", "数量", "金额", "茶叶", "2", "40"), strict=True):
        cell.text = text
    document.add_picture(io.BytesIO(picture()), width=Cm(6))
    add("二、时间安排", size=14, bold=True)
    add(PROSE)
    add("办公室", align=WD_ALIGN_PARAGRAPH.RIGHT)
    return saved(document)


def formats(data, numbers=None):
    return office.read("a.docx", data, View(formats=True, range=numbers)).text
