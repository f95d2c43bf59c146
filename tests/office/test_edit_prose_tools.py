"""Word files, decks and PDFs through `edit_file` and `edit_document`, and in LibreOffice afterwards."""

import re

import docx
import pptx
import pytest

from buddy.office import libreoffice
from tests.office.edited_files import edited, op, picture, saved
from tests.office.prose_files import para, pdf, read, shown, word


async def test_edit_file_changes_a_word_file_that_was_read_and_undo_takes_it_back(rig):
    (path := rig.work / "a.docx").write_bytes(original := word(para("Pay in thirty days.")))
    change = {"path": "a.docx", "old_text": "thirty", "new_text": "sixty"}
    assert (await rig.use("edit_file", **change)).error and path.read_bytes() == original
    await rig.use("read_file", path="a.docx")
    result = await rig.use("edit_file", **change)
    assert (
        "-Pay in thirty days.\n+Pay in sixty days." in result.diff and read(path.read_bytes()) == "Pay in sixty days."
    )
    await rig.command("/undo")
    assert path.read_bytes() == original


async def test_edit_file_points_to_edit_document_for_a_pdf(rig):
    (rig.work / "a.pdf").write_bytes(pdf(shown("a", 9, 9)))
    assert "pdf-guide" in (await rig.use("edit_file", path="a.pdf", old_text="a", new_text="b")).content


@pytest.mark.parametrize(
    ("name", "change"), [("a.docx", op("picture")), ("a.pptx", op("picture", slide=1)), ("a.pdf", op("append"))]
)
async def test_policy_judges_the_files_that_an_edit_takes_in(rig, name, change):
    rig.configure(permissions={"deny": ["read_file(private/*)"]})
    (rig.work / "private").mkdir()
    (rig.work / "private/x").write_bytes(picture())
    (rig.work / name).write_bytes(b"never opened")

    def use(path):
        return rig.use("edit_document", path=name, edits=[change | {"path": path}], save_as=f"new-{name}")

    assert "private/*" in (await use("private/x")).content
    assert "never fetches" in (await use("http://pictures.invalid/x.png")).content
    assert not (rig.work / f"new-{name}").exists()


@pytest.mark.skipif(not libreoffice.program(), reason="needs LibreOffice")
def test_libreoffice_opens_what_the_edits_make():
    document, deck = docx.Document(), pptx.Presentation()
    document.add_paragraph("Pay in thirty days.")
    changes = (
        op("replace", old="thirty", new="sixty", track=True),
        op("comment", on="sixty", text="By phone"),
        op("insert", markdown="## Goods\n\n1. first\n\n| Item |\n|---|\n| tea |"),
        op("insert_rows", on="tea", values=[["rice"]], track=True),
        op("picture", path="p"),
    )
    text = libreoffice.convert(edited("docx", saved(document), *changes, p=picture()).data, ".docx", "fodt").decode()
    assert re.search(r"(?s)<text:deletion>.*thirty.*By phone.*Goods.*<text:list.*tea.*rice.*<draw:image", text)
    changes = (
        op("add_slide", markdown="## Plan\n- hire\n\nNotes: Be brief"),
        op("copy_slide", slide=1),
        op("replace", old="hire", new="launch", slide=2),
        op("comment", on="launch", text="When?"),
        op("picture", slide=2, path="p", box=[0, 0, 9, 9]),
    )
    text = libreoffice.convert(edited("pptx", saved(deck), *changes, p=picture()).data, ".pptx", "fodp").decode()
    assert re.search(r"(?s)hire.*Be brief.*launch.*Be brief", text) and "When?" in text and "<draw:image" in text
