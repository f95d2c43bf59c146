"""Word files, decks, PDFs and workbooks that write_file makes."""

import io
import zipfile

import docx
import openpyxl
import pptx
import pypdf
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from buddy.office import create, libreoffice
from buddy.office.errors import DocumentError
from buddy.office.pdf.create import fonts
from buddy.office.xlsx import create as excel

WORD, DECK, PDF = WRITERS = "docx", "pptx", "pdf"
CHART = "```chart\ncolumn: 收入\n区域,金额\n=1+1,30\n南区,25.5\n```\n"
REPORT = (
    f"# 回顾\n销售部\n\n## 收入\n- 增长 <b>12%\nNotes: 慢一点\n\n{CHART}\n"
    "## 门店\n![门面](my shop.png)\n\n## 表\n|a|b|\n|-|-|\n|南区|25|\n"
)


def saved(thing, *arguments):
    thing.save(data := io.BytesIO(), *arguments)
    return data.getvalue()


PICTURE = saved(Image.new("RGB", (3000, 1000), "red"), "PNG")


def made(writer, text, files=None):
    return io.BytesIO(create(writer, text, {"my shop.png": PICTURE, **(files or {})}).data)


def pdf_text(data):
    with pypdfium2.PdfDocument(data) as pages:
        return "\n".join(page.get_textpage().get_text_range() for page in pages)


def test_a_deck_has_its_cover_notes_chart_picture_and_table():
    cover, income, shop, table = pptx.Presentation(made(DECK, REPORT)).slides
    assert [shape.text for shape in cover.placeholders] == ["回顾", "销售部"]
    assert income.placeholders[1].text == "增长 <b>12%" and income.notes_slide.notes_text_frame.text == "慢一点"
    [chart] = [shape.chart for shape in income.shapes if shape.has_chart]
    assert chart.plots[0].series[0].values == (30, 25.5)
    label = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active["A2"]
    assert (label.value, label.data_type) == ("=1+1", "s")
    assert shop.shapes[1].image.blob == PICTURE and table.shapes[1].table.cell(1, 1).text == "25"


def test_long_text_and_tables_run_on_and_stay_on_their_slides():
    text = "## 清单\n" + "".join(f"- 要点{n}号{'很长的句子，' * 12}\n" for n in range(20)) + f"\n{'长' * 2000}\n"
    data = made(DECK, text + "\n|head|\n|-|\n" + "|row|\n" * 40)
    with pypdfium2.PdfDocument(libreoffice.convert(data.getvalue(), ".pptx", "pdf")) as pages:
        texts = [page.get_textpage() for page in pages]
        assert min(text.get_rect(n)[1] for text in texts for n in range(text.count_rects())) > 10
        whole = "".join(text.get_text_range() for text in texts)
    assert (whole.count("长"), whole.count("row")) == (2240, 40) and whole.count("head") > 1


def test_a_deck_takes_the_layouts_of_a_template_but_not_its_slides():
    template = pptx.Presentation()
    template.slides.add_slide(template.slide_layouts[0]).shapes.title.text = "secret"
    data = made(DECK, "---\ntemplate: t.pptx\n---\n## One\n- a", {"t.pptx": saved(template)})
    deck, package = pptx.Presentation(data), zipfile.ZipFile(data)
    assert deck.slide_width == template.slide_width and len(deck.slides) == 1
    assert not any(b"secret" in package.read(name) for name in package.namelist())


def test_word_fits_a_picture_to_the_page_and_draws_a_chart():
    data = made(WORD, REPORT)
    assert [round(shape.width.cm) for shape in docx.Document(data).inline_shapes] == [16, 16]
    assert "25.5" in pdf_text(libreoffice.convert(data.getvalue(), ".docx", "pdf"))


@pytest.mark.parametrize(
    "middle, kept", [("{{content}}", ["Dear", "Title", "one", "Yours"]), ("old", ["Title", "one"])]
)
def test_a_word_template_keeps_its_header_and_lends_its_styles(middle, kept):
    template = docx.Document()
    template.sections[0].header.paragraphs[0].text = "Acme"
    template.styles["Heading 1"].style_id = "1"
    template.styles["List Bullet"].delete()
    for text in ("Dear", middle, "Yours"):
        template.add_paragraph(text)
    template.paragraphs[0].add_run().add_picture(io.BytesIO(PICTURE))
    data = made(WORD, "---\ntemplate: t.docx\n---\n# Title\n- one", {"t.docx": saved(template)})
    document = docx.Document(data)
    styles = {paragraph.text: paragraph.style for paragraph in document.paragraphs}
    assert list(styles) == kept and styles["Title"].style_id == "1" and styles["one"].name == "List Bullet"
    assert document.sections[0].header.paragraphs[0].text == "Acme"
    assert any("media" in name for name in zipfile.ZipFile(data).namelist()) == ("Dear" in kept)


def test_a_dotx_is_a_template_and_another_kind_of_file_is_not():
    with zipfile.ZipFile(made(WORD, "old")) as old, zipfile.ZipFile(dotx := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"document.main+xml", b"template.main+xml"))
    text = "---\ntemplate: t\n---\nnew"
    assert [paragraph.text for paragraph in docx.Document(made(WORD, text, {"t": dotx.getvalue()})).paragraphs] == [
        "new"
    ]
    with pytest.raises(DocumentError, match="pptx file or template"):
        made(DECK, text, {"t": dotx.getvalue()})


@pytest.mark.parametrize("has_fonts", [True, False])
def test_a_pdf_holds_chinese_with_or_without_fonts(monkeypatch, has_fonts):
    if not has_fonts:
        monkeypatch.setattr(fonts, "FOLDERS", ())
    result = create(PDF, REPORT + "\n\U0010fffd", {"my shop.png": PICTURE})
    assert "增长 <b>12%" in pdf_text(result.data) and "question mark" in result.notes[-1]
    assert (b"STSong" in result.data) == ("no Chinese font" in result.notes[1]) == (not has_fonts)
    assert sum(len(page.images) for page in pypdf.PdfReader(io.BytesIO(result.data)).pages) == 1


def test_a_pdf_table_runs_over_pages_and_loses_no_row():
    text = pdf_text(made(PDF, "|head|b|\n|-|-|\n" + "|row|x|\n" * 90 + f"|{'tall ' * 2500}|x|\n|row|x|"))
    assert (text.count("row"), text.count("tall")) == (91, 2500) and text.count("head") > 3


def test_a_workbook_freezes_its_header_below_a_title():
    text = f"{'标题' * 20}\nRegion,2025,2026\nNorth,1.50,2\n"
    sheet = openpyxl.load_workbook(io.BytesIO(excel.write(text))).active
    assert (sheet.freeze_panes, sheet["B2"].font.bold, sheet["B3"].number_format) == ("A3", True, "0.00")
    assert sheet.column_dimensions["A"].width < 15


@pytest.mark.parametrize("chart", ["", "radar: x\na,b\nc,1", "bar\na,b\nc,1,200", "bar\na,b\nc,many", "pie\na,b\nc,-1"])
def test_a_wrong_chart_is_refused_with_the_right_form(chart):
    with pytest.raises(DocumentError, match="Region,2025"):
        create(DECK, f"```chart\n{chart}\n```", {})


PIECES = [*"*_`[]|#>-\n\n 中a<&\0", "\n- ", "\n1. ", "<br>", "\n|-|\n", "\n---\n", "![](my shop.png)", "\nNotes:"]


@pytest.mark.parametrize("writer", WRITERS)
@settings(max_examples=10, deadline=None, derandomize=True)
@given(pieces=st.lists(st.sampled_from(PIECES), min_size=40))
def test_any_markdown_makes_a_document(writer, pieces):
    assert made(writer, "start\n\n" + "".join(pieces)).read(2) in (b"PK", b"%P")


async def test_pictures_are_found_beside_the_document_and_urls_are_left(rig):
    rig.write("out/a.png", PICTURE)
    result = await rig.use(
        "write_file", path="out/r.docx", content="![](a.png) ![](b.png) ![](https://x.invalid/c.png)"
    )
    assert "b.png is left out" in result.content and "never fetched" in result.content
    assert len(docx.Document(rig.work / "out/r.docx").inline_shapes) == 1
    missing = await rig.use("write_file", path="t.docx", content="---\ntemplate: no.docx\n---\nx")
    assert missing.error == "not_found" and not (rig.work / "t.docx").exists()


@pytest.mark.parametrize("content", ["![]({})", "---\ntemplate: {}\n---\nx"])
async def test_policy_judges_pictures_and_templates(rig, content):
    rig.configure(permissions={"deny": ["read_file(private/*)"]})
    rig.write("private/a.png", PICTURE)
    assert (await rig.use("write_file", path="a.pptx", content=content.format("private/a.png"))).error == "denied"
    assert (await rig.use("write_file", path="a.pptx", content=content.format("../a.png"))).type == "approval/asked"


def test_a_few_points_or_rows_spread_over_their_slide():
    text = "## A\n- one\n- two\n  - under\n\n## B\n" + "- point\n" * 9 + "\n## C\n|a|\n|-|\n" + "|1|\n" * 4
    deck = pptx.Presentation(made(DECK, text))
    few, many, table = (slide.shapes[1] for slide in deck.slides)
    _, main, under = (paragraph.space_before.pt for paragraph in few.text_frame.paragraphs)
    assert main > 2 * many.text_frame.paragraphs[1].space_before.pt > under
    assert 0.7 < (table.top + table.height) / deck.slide_height < 0.92


def test_headings_stand_over_their_values_and_text_keeps_clear_of_figures():
    sheet = openpyxl.load_workbook(io.BytesIO(excel.write("day,who,sum,later\n2026-03-01,Ann\n,Bo,5"))).active
    assert [cell.alignment.horizontal for cell in sheet[1]] == ["right", "left", "right", "center"]
    assert [cell.alignment.indent for cell in sheet["B"]] == [1, 1, 1]
