"""Reading and patching the XML of Office files."""

import io
import random
import re

import openpyxl
import pytest
from lxml import etree

from buddy import office
from buddy.office.errors import DocumentError
from buddy.office.ooxml.archive import zipped
from buddy.office.ooxml.patching import update_in_place
from buddy.office.types import View
from tests.office.edited_files import edited, op, parts, saved

BODY, SHEET = "word/document.xml", "xl/worksheets/sheet1.xml"


def small_word_file():
    """The validator takes seconds over Word's hundreds of table styles."""
    files = parts(office.create("docx", "Pay within thirty days.", {}).data)
    return zipped({name: re.sub(rb'(?s)<w:style w:type="table".*?</w:style>', b"", xml) for name, xml in files.items()})


WORD = small_word_file()


def patch(part, old, new):
    return op("xml", part=part, old=old, new=new)


def stored(data, part):
    return office.read("file", data, View(part=part)).text


def with_setting(setting):
    files = parts(WORD)
    files["word/settings.xml"] = files["word/settings.xml"].replace(
        b"<w:defaultTabStop", setting + b"<w:defaultTabStop"
    )
    return zipped(files)


def workbook(protected=False):
    book = openpyxl.Workbook()
    book.active.append([20, "Marlowe", "=A1*2"])
    book.active.protection.sheet = protected
    return edited("xlsx", saved(book), op("calculate"), validate=False).data


def test_parts_are_listed_and_a_long_one_is_read_whole_in_lines():
    styles = parts(WORD)["word/styles.xml"].decode()
    assert "word/styles.xml (" in stored(WORD, "/")
    lines = stored(WORD, "/word/STYLES.xml").splitlines()
    assert "".join(lines) == "".join(styles.splitlines()) and max(map(len, lines)) < 3000
    with pytest.raises(DocumentError, match="lists them"):
        stored(WORD, "word/nothing.xml")


def test_a_slide_gets_a_transition_which_the_preview_shows():
    deck, slide = office.create("pptx", "## One\n\n- a", {}).data, "ppt/slides/slide1.xml"
    result = edited(
        "pptx", deck, patch(slide, "</p:clrMapOvr>", "</p:clrMapOvr><p:transition><p:fade/></p:transition>")
    )
    assert "<p:fade/>" in stored(result.data, slide) and "<p:fade/>" in result.after and not result.question


@pytest.mark.parametrize(
    ("piece", "reason"),
    [
        ("<w:p>", "not well-formed"),
        ("<w:nonsense/>", "Office would refuse"),
        ("<w:p><w:r/><w:pPr/></w:p>", "Office would refuse"),
        ('<w:p><w:fldSimple w:instr="DDEAUTO cmd /c"/></w:p>', "runs or fetches"),
        ("<w:p><w:r><w:instrText>INCLUDE</w:instrText><w:instrText>PICTURE x</w:instrText></w:r></w:p>", "fetches"),
        ('<w:p><w:fldSimple w:instr="HYPERLINK &quot;a.exe&quot;"/></w:p>', "runs or fetches"),
    ],
)
def test_what_is_invalid_or_reaches_outside_is_refused(piece, reason):
    with pytest.raises(DocumentError, match=reason):
        edited("docx", WORD, patch(BODY, "<w:body>", f"<w:body>{piece}"))


@pytest.mark.parametrize(
    ("part", "old", "reason"),
    [("_rels/.rels", "<R", "Relationships"), ("[Content_Types].xml", "<T", "content types"), (BODY, "w:", "once")],
)
def test_the_place_must_be_one_and_not_the_packages_own(part, old, reason):
    with pytest.raises(DocumentError, match=reason):
        edited("docx", WORD, patch(part, old, old))


def test_with_tracking_on_a_look_may_change_but_no_text():
    tracked = with_setting(b"<w:trackRevisions/>")
    edited("docx", tracked, patch(BODY, "<w:body>", '<w:background w:color="EEEEEE"/><w:body>'), validate=False)
    with pytest.raises(DocumentError, match="Track Changes is on"):
        edited("docx", tracked, patch(BODY, "thirty", "sixty"))


def test_lifting_a_protection_asks():
    setting = '<w:documentProtection w:edit="readOnly" w:enforcement="1"/>'
    lifted = edited("docx", with_setting(setting.encode()), patch("word/settings.xml", setting, ""), validate=False)
    assert "protected" in lifted.question
    assert (
        "protected" in edited("xlsx", workbook(True), patch(SHEET, 'sheet="1"', 'sheet="0"'), validate=False).question
    )


def test_a_patched_cell_is_calculated_and_swept():
    data = workbook()
    cell = stored(data, SHEET).partition('<c r="B1"')[2].partition("</c>")[0]
    result = edited("xlsx", data, patch(SHEET, "<v>20</v>", "<v>21</v>"), patch(SHEET, f'<c r="B1"{cell}</c>', ""))
    assert openpyxl.load_workbook(io.BytesIO(result.data), data_only=True).active["C1"].value == 42
    assert not any(b"Marlowe" in part for part in parts(result.data).values())
    assert "A1: 21" in result.after and not result.question


def test_a_formula_is_judged_as_if_typed_and_stripping_one_asks():
    data = workbook()
    assert "formulas (1)" in edited("xlsx", data, patch(SHEET, "<f>A1*2</f>", ""), validate=False).question
    for formula in ('WEBSERVICE("x")', "SUM(A1"):
        with pytest.raises(DocumentError):
            edited("xlsx", data, patch(SHEET, "A1*2", formula))


def test_an_update_in_place_makes_any_tree_like_any_other():
    chance = random.Random(1)

    def tree(depth):
        inside = "".join(
            tree(depth - 1) + chance.choice(["", "", "t"]) for _ in range(chance.randrange(4) * bool(depth))
        )
        return "<{0}{1}>{2}</{0}>".format(chance.choice("ab"), chance.choice(["", "", ' k="1"']), inside)

    for _ in range(500):
        old, new = (f"<r>{tree(2)}{tree(1)}</r>" for _ in range(2))
        update_in_place(root := etree.fromstring(old), etree.fromstring(new))
        assert etree.tostring(root) == etree.tostring(etree.fromstring(new))
