"""Text that runs from the right in new documents, and text that a PDF must not lose."""

import pytest

from buddy import office
from buddy.office.errors import DocumentError
from buddy.office.ooxml import printing
from buddy.office.ooxml.package import Package
from tests.office.prose_files import read
from tests.support.validator import assert_valid

MIXED = "## דוח\n\nהדוח של **Excel מוכן**.\n\nSay مرحبا twice.\n\n| שם | סכום |\n|--|--|\n| דנה | -12.5 |\n"


def test_hebrew_and_arabic_run_from_the_right_in_a_word_file():
    assert_valid(data := office.create("docx", MIXED, {}).data)
    body = Package(data).xml("word/document.xml")
    paragraphs = [
        (
            p.find(".//{*}bidi") is not None,
            [(r.findtext("{*}t"), r.find(".//{*}rtl") is not None) for r in p.iter("{*}r")],
        )
        for p in body.iter("{*}p")
    ]
    assert paragraphs[1] == (True, [("הדוח של ", True), ("Excel", False), (" מוכן", True), (".", True)])
    assert paragraphs[2] == (False, [("Say ", False), ("مرحبا", True), (" twice.", False)])
    assert (False, [("-12.5", False)]) in paragraphs
    assert body.find(".//{*}bidiVisual") is not None and body.find(".//{*}bCs") is not None


def test_hebrew_runs_from_the_right_in_a_deck():
    slide = Package(office.create("pptx", MIXED, {}).data).xml("ppt/slides/slide1.xml")
    sides = {"".join(p.getparent().itertext()): (p.get("rtl"), p.get("algn")) for p in slide.iter("{*}pPr")}
    assert sides["דוח"] == sides["הדוח של Excel מוכן."] == ("1", "r") and sides["Say مرحبا twice."] == (None, None)


@pytest.mark.parametrize(
    ("text", "script"),
    [("חשבונית", "Hebrew"), ("|a|\n|-|\n|مرحبا|", "Arabic"), ("```chart\npie\na,b\nनमस्ते,1\n```", "Devanagari")],
)
def test_a_new_pdf_refuses_a_script_that_it_would_garble(text, script):
    with pytest.raises(DocumentError, match=rf"cannot lay out {script}.*\.docx"):
        office.create("pdf", text, {})


def holding(kind, name, content):
    package = Package(office.create("docx", "Minutes", {}).data)
    package.relate("word/document.xml", kind, package.add(name, content, "text/html"))
    return package.zipped()


def test_an_embedded_web_page_is_printed_or_the_conversion_is_refused():
    copy, at_risk, notes = printing.prepared(holding("aFChunk", "word/a.html", b"<p>The budget was <b>approved</b>"))
    [part] = Package(copy).related("word/document.xml", "aFChunk")
    assert read(Package(copy).read(part), plain=True) == "The budget was approved" and notes
    printing.check_printed(at_risk, "Minutes\nThe bud-\nget was approved")
    with pytest.raises(DocumentError, match="would lack the text of its embedded web page"):
        printing.check_printed(at_risk, "Minutes")


def test_a_chart_that_libreoffice_cannot_draw_refuses_the_conversion():
    with pytest.raises(DocumentError, match="would lack a chart"):
        office.convert("a.docx", holding("chartEx", "word/charts/chartEx1.xml", b"<a/>"), ".pdf")
