"""An edit finds whatever a reading shows."""

import docx
import pptx
import pytest
from docx.oxml.parser import parse_xml

from tests.office.edited_files import edited, op, saved
from tests.office.prose_files import read, run, xml

RAISED, WINGDINGS = '<w:vertAlign w:val="superscript"/>', '<w:rFonts w:ascii="Wingdings 2"/>'


def replaced(kind, data, old, new):
    return read(edited(kind, data, op("replace", old=old, new=new), validate=False).data)


@pytest.mark.parametrize(
    ("runs", "old", "new", "after"),
    [
        (run("10") + run("6", RAISED), "⁶", "⁷", "10⁷"),
        (run("RRR", WINGDINGS) + run(" Yes"), "☑ Yes", "☐ Yes", "☑☑☐ Yes"),
        (run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "5 μg", "5 mg", "5 mg"),
        ("<w:r><w:t>a</w:t><w:tab/><w:t>b</w:t><w:noBreakHyphen/><w:t>c</w:t></w:r>", "a\tb-c", "a\tb-d", "a\tb-d"),
    ],
)
def test_in_word(runs, old, new, after):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(xml("w:p", runs)))
    assert old in read(saved(document))
    assert replaced("docx", saved(document), old, new) == after


def test_in_a_deck():
    deck = pptx.Presentation()
    line = deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text_frame.paragraphs[0]
    runs = ('<a:rPr><a:sym typeface="Wingdings"/></a:rPr>', "Done \uf0fe")
    line._p.append(parse_xml(xml("a:r", "{}<a:t>{}</a:t>".format(*runs))))
    assert read(saved(deck)) == "## Slide 1: Done ☑"
    assert replaced("pptx", saved(deck), "Done ☑", "Open ☐") == "## Slide 1: Open ☐"
