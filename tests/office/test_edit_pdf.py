"""Changing PDFs in place."""

import io

import pypdfium2
import pytest
from pypdf import PdfReader, PdfWriter
from pypdf.annotations import Link
from pypdf.generic import ArrayObject, NameObject

from buddy.office.errors import DocumentError
from buddy.office.pdf.create import fonts
from buddy.office.pdf.objects import saved
from buddy.office.text import direction
from tests.office.edited_files import edited, op
from tests.office.prose_files import pdf, read, shown

FIELDS = {
    "Name": "/FT/Tx/DA(/Helv 12 Tf 0 g)",
    "Code": "/FT/Tx/MaxLen 3/Ff 16777216",
    "Agreed": "/FT/Btn/AP<</N<</Ja null/Off null>>>>",
    "Size": "/FT/Ch/Opt[[(s)(Small)][(l)(Large)]]",
    "Total": "/FT/Tx/Ff 1",
}


def edit(data, *edits, **files):
    return edited("pdf", data, *edits, **files).data


def opened(data):
    return PdfReader(io.BytesIO(data))


def texts(data):
    return [page.extract_text().strip() for page in opened(data).pages]


def book():
    writer = PdfWriter(clone_from=opened(pdf(*(shown(word, 50, 700) for word in ("alpha", "secret", "gamma")))))
    for number, title in enumerate(("A", "Hidden", "C")):
        writer.add_outline_item(title=title, page_number=number)
    writer.add_annotation(0, Link(rect=(0, 0, 9, 9), target_page_index=1))
    writer.add_attachment("invoice.xml", b"<a/>")
    writer.add_metadata({"/Title": "Report"})
    return saved(writer)


def form():
    boxes = enumerate(FIELDS.items())
    widgets = "".join(
        f"<</Subtype/Widget/F 4/T({name}){rest}/Rect[50 {700 - 30 * n} 250 {720 - 30 * n}]>>"
        for n, (name, rest) in boxes
    )
    writer = PdfWriter(clone_from=opened(pdf(shown("Form", 50, 750), annotations=widgets)))
    fields = ArrayObject(writer._add_object(widget) for widget in writer.pages[0]["/Annots"])
    writer.pages[0][NameObject("/Annots")] = fields
    writer.set_need_appearances_writer(False)
    writer.root_object["/AcroForm"][NameObject("/Fields")] = fields
    return saved(writer)


def answers(data):
    return {name: field["/V"] for name, field in opened(data).get_fields().items() if "/V" in field}


def test_kept_pages_take_the_order_given_and_the_others_leave_the_file():
    after = edit(book(), op("keep_pages", pages="3,1"))
    reader = opened(after)
    assert texts(after) == ["gamma", "alpha"] and b"secret" not in after and b"Hidden" not in after
    assert [(mark.title, reader.get_destination_page_number(mark)) for mark in reader.outline] == [("A", 1), ("C", 0)]
    assert reader.metadata.title == "Report" and reader.attachments["invoice.xml"] == [b"<a/>"]


def test_pages_are_deleted_added_and_turned():
    edits = (
        op("delete_pages", pages=2),
        op("append", path="b", pages="2", after=1),
        op("rotate", degrees=-90, pages="3"),
    )
    result = edited("pdf", book(), *edits, b=book())
    assert texts(result.data) == ["alpha", "secret", "gamma"]
    assert [page.rotation for page in opened(result.data).pages] == [0, 0, 270]
    assert result.after.split("\n") == ["Page 1", "b: Page 2", "Page 3 ↻ 270°"]


def test_a_form_is_filled_and_its_answers_are_drawn():
    after = edit(form(), op("fill", values={"Name": "张三 (Ann)", "Code": 12, "Agreed": True, "Size": "Large"}))
    assert answers(after) == {"Name": "张三 (Ann)", "Code": "12", "Agreed": "/Ja", "Size": "l"}
    assert "[field Size: Large]" in read(after)
    document = pypdfium2.PdfDocument(after)
    document.init_forms()
    pypdfium2.raw.FPDFPage_Flatten(document[0], 0)
    assert "张三 (Ann)" in document.get_page(0).get_textpage().get_text_bounded()


@pytest.mark.parametrize("answer", ["Łomża", "Москва, Αθήνα", "שלום 12", "محمد"])
def test_an_answer_in_another_alphabet_embeds_its_font(answer):
    if not fonts.font_for(answer):
        pytest.skip("This computer has no font for it")
    writer = PdfWriter(clone_from=opened(edit(form(), op("fill", values={"Name": "earlier"}))))
    writer.set_need_appearances_writer(True)
    reader = opened(after := edit(saved(writer), op("fill", values={"Name": answer})))
    used = reader.pages[0]["/Annots"][0]["/AP"]["/N"]["/Resources"]["/Font"].values()
    assert any("/FontFile2" in font.get_object().get("/FontDescriptor", {}) for font in used)
    assert "/NeedAppearances" not in reader.root_object["/AcroForm"] and b"earlier" not in after


def test_an_answer_that_no_font_can_show_is_refused():
    with pytest.raises(DocumentError, match="No font on this computer has \U0010fffd"):
        edit(form(), op("fill", values={"Name": "a\U0010fffd"}))


@pytest.mark.parametrize(
    ("line", "levels"), [("ab אב 12.5 ג c", "00011122221100"), ("אב ab 12 ג!", "11122222111"), ("a (b)", "00000")]
)
def test_right_to_left_text_has_its_numbers_and_latin_words_left_to_right(line, levels):
    assert "".join(map(str, direction.levels(line, direction.is_right_to_left(line)))) == levels


def test_answers_that_were_left_for_the_viewer_to_draw_still_show_once_appended():
    widgets = "".join(
        f"<</Subtype/Widget/F 4/T(f{n}){answer}/Rect[9 {9 + 30 * n} 99 {29 + 30 * n}]>>"
        for n, answer in enumerate(("/FT/Tx/V(Leeds)", "/FT/Btn/V/Yes/AS/Yes"))
    )
    undrawn = PdfWriter(clone_from=opened(pdf("", annotations=widgets)))
    undrawn.set_need_appearances_writer(True)
    document = pypdfium2.PdfDocument(edit(form(), op("append", path="b"), b=saved(undrawn)))
    document.init_forms()
    pypdfium2.raw.FPDFPage_Flatten(document[1], 0)
    assert set(document.get_page(1).get_textpage().get_text_bounded().split()) == {"Leeds", "X"}


def test_two_copies_of_a_form_keep_their_own_answers():
    ann, bo = (edit(form(), op("fill", values={"Name": name})) for name in ("Ann", "Bo"))
    both = edit(ann, op("append", path="bo"), bo=bo)
    assert answers(both) == {"Name": "Ann", "form2.Name": "Bo"}
    assert b"Ann)" not in (second := edit(both, op("keep_pages", pages=2))) and answers(second) == {"form2.Name": "Bo"}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (op("fill", values={"Nome": "x"}), "Choose from: 'Name'"),
        (op("fill", values={"Size": "Huge"}), "'Small', 'Large'"),
        (op("fill", values={"Agreed": "maybe"}), "false or one of: 'Ja'"),
        (op("fill", values={"Code": "1234"}), "at most 3"),
        (op("fill", values={"Total": "1"}), "read-only"),
        (op("keep_pages", pages="2"), "the last is 1"),
        (op("delete_pages", pages="1"), "every page"),
        (op("append", path="text"), "not a PDF"),
        (op("rotate", degrees=45), "multiple of 90"),
    ],
)
def test_a_wrong_edit_says_what_would_be_right(change, reason):
    with pytest.raises(DocumentError, match=reason):
        edit(form(), change, text=b"words")


@pytest.mark.parametrize(("password", "reason"), [("", "protected"), ("docx", "copy without a password")])
def test_protection_is_never_removed(password, reason):
    writer = PdfWriter(clone_from=opened(book()))
    writer.encrypt(password, "owner")
    with pytest.raises(DocumentError, match=reason):
        edit(saved(writer), op("rotate", degrees=90))
