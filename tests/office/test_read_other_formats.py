"""Older and open formats read as their Word or PowerPoint original does. LibreOffice makes them."""

import contextlib
import io
import random

import docx
import pptx
import pytest
from docx.oxml.parser import parse_xml

from buddy.office import libreoffice
from buddy.office.errors import DocumentError
from tests.office.prose_files import read, run, xml, zipped

needs_libreoffice = pytest.mark.skipif(not libreoffice.program(), reason="LibreOffice is not installed")


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def contract():
    document = docx.Document()
    document.add_heading("采购合同", 1)
    limit = document.add_paragraph("Limit 😀 10")
    limit.add_run("6").font.superscript = True
    limit.add_run(" in ")
    limit.add_run("30").font.strike = True
    changes = (
        '<w:del w:id="8" w:author="Ann"><w:r><w:delText>60</w:delText></w:r></w:del>'
        f'<w:ins w:id="9" w:author="王五">{run("90")}</w:ins><w:r><w:sym w:font="Wingdings 2" w:char="F052"/></w:r>'
    )
    document.add_paragraph("Pay ")._p.extend(parse_xml(xml("w:p", changes)))
    for text, style in (("First", "List Number"), ("Second", "List Number"), ("Point", "List Bullet")):
        document.add_paragraph(text, style)
    table = document.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Wide"
    table.cell(1, 0).merge(table.cell(2, 0)).text = "Tall"
    table.cell(0, 2).text, table.cell(2, 2).text = "Sum", "9\n5"
    document.add_comment(document.add_paragraph("End").runs, "Too long?", "Cy")
    document.sections[0].header.paragraphs[0].text = "Draft"
    return saved(document)


def deck():
    made = pptx.Presentation()
    first, second = (made.slides.add_slide(made.slide_layouts[layout]) for layout in (1, 5))
    first.shapes.title.text, first.placeholders[1].text = "季度回顾", "Sales\n10"
    power = first.placeholders[1].text_frame.paragraphs[1].add_run()
    power.text = "6"
    power.font._element.set("baseline", "30000")
    first.notes_slide.notes_text_frame.text = "Speak slowly"
    second.shapes.title.text = "Figures"
    second.element.set("show", "0")
    table = second.shapes.add_table(2, 2, 900_000, 2_000_000, 4_000_000, 900_000).table
    table.cell(0, 0).text, table.cell(0, 1).text, table.cell(1, 1).text = "a", "b", "7"
    return saved(made)


def survives_damage(data):
    """It reads, or is refused with a reason: no other error, and no endless loop."""
    chance = random.Random(1)
    for _ in range(15):
        damaged = bytearray(data)
        for _ in range(20):
            damaged[chance.randrange(len(data))] = chance.randrange(256)
        with contextlib.suppress(DocumentError):
            read(bytes(damaged))


@needs_libreoffice
@pytest.mark.parametrize("kind", ["doc", "rtf", "odt"])
def test_a_text_reads_as_its_original(kind):
    data = libreoffice.convert(contract(), ".docx", kind)
    text = read(data, "renamed.wps")
    assert text.split("\n\n")[:7] == read(contract()).split("\n\n")[:7]
    assert "Pay [deleted by Ann: 60][inserted by 王五: 90]☑" in text and "[Header: Draft]" in text
    assert "(Cy) Too long?" in text or "[comment by Cy: Too long?]" in text
    assert "Pay 90☑" in read(data, plain=True)
    survives_damage(data)


@needs_libreoffice
@pytest.mark.parametrize("kind", ["ppt", "odp"])
def test_slides_read_as_their_original(kind):
    data = libreoffice.convert(deck(), ".pptx", kind)
    assert read(data, "renamed.dps").replace("\n- ", "\n") == read(deck())
    assert read(data, pages="2").startswith("## Slide 2 (hidden): Figures")
    survives_damage(data)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (r"\ansicpg936 \'d6\'d0\'ce\'c4}", "中文"),
        (r"{\fonttbl{\f1\fcharset134 SimSun;}}\f1\'d6" + "\r\n" + r"\'d0\uc2\u25991\'ce\'c4!}", "中文!"),
        (r"a{\pict\bin2 }}}b}", "a[image]b"),
        (r"{\mmath{\*\moMath{\mf{\mfPr{\mctrlPr}}{\mnum{\mr 1}}{\mden{\mr 2}}}}}}", "$1/2$"),
        (r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}}}", "☑"),
        (r"a{\footnote b}}", "a[^1]\n\n[^1]: b"),
        (r"half{\b way", "halfway\n\n[The file is cut off here.]"),
    ],
)
def test_rtf_as_word_and_wordpad_write_it(markup, text):
    assert read(rb"{\rtf1\ansi " + markup.encode()) == text


def test_an_unknown_element_of_open_document_leaves_a_marker_and_a_password_is_named():
    content = "<content><body><text><p>1<gadget>2</gadget>3</p></text></body></content>"
    files = {"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content}
    assert read(zipped(files)) == "1[unknown element <gadget>: 2]3"
    with pytest.raises(DocumentError, match="encrypted"):
        read(zipped(files | {"META-INF/manifest.xml": "<encryption-data/>"}))
