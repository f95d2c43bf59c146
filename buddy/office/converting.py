"""Saves a document under another suffix: as a PDF, in the current format, or as a template or ordinary file."""

from buddy.office import libreoffice
from buddy.office.creating import create
from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.kinds import SHEETS, SLIDES, TEXTS, is_document, is_export, kind_of
from buddy.office.ooxml.archive import Archive
from buddy.office.ooxml.templates import saved_as
from buddy.office.types import EDITABLE, HEAD, Made
from buddy.text.decoding import decode

_SOURCES = {"pdf": (*SHEETS, *SLIDES, *TEXTS), "xlsx": SHEETS, "pptx": SLIDES, "docx": TEXTS}


def convert(name: str, data: bytes, suffix: str) -> Made:
    with explaining_damage():
        if name.lower().endswith(".xls") and not is_document(name, data[:HEAD]) and (text := decode(data)):
            data = create("xlsx", text, {}).data  # some programs export tab-separated text under this name
        kind, wanted = kind_of(name, data), EDITABLE.get(suffix, "")
        if (kind, wanted) == ("image", "pdf"):
            from buddy.office.pdf.create.from_pictures import as_pdf

            return Made(as_pdf(data))
        if kind not in _SOURCES.get(wanted, ()):
            advice = "Read it, and make the new file with write_file."
            raise DocumentError(
                f"This kind of file ({kind}) cannot be converted to {suffix}. {advice}", "bad_arguments"
            )
        if kind == wanted:
            return Made(saved_as(data, suffix))
        if data.startswith(b"PK"):
            Archive(data).check()
        if wanted == "pdf":
            return _printed(kind, data)
        if wanted == "xlsx" and (is_export(data[:HEAD]) or not libreoffice.program()):  # it would make 007 a number
            from buddy.office.xlsx.conversion import as_xlsx

            made = as_xlsx(data)
            return Made(saved_as(made.data, suffix), made.notes)
        converted = saved_as(libreoffice.convert(data, f".{kind}", wanted), suffix)
        return Made(converted, ["LibreOffice converted it. It has no macros, and its layout may differ a little."])


def _printed(kind: str, data: bytes) -> Made:
    from buddy.office.ooxml import printing
    from buddy.office.pictures.pages import pdf_pages
    from buddy.office.xlsx.read.xlsx import Xlsx
    from buddy.office.xlsx.results import as_values

    notes = []
    if kind == "xlsx":
        if stale := Xlsx(data).stale_pivots():
            notes.append(f"{stale} Tell the user.")
        data, missing = as_values(data)
        if missing:
            notes.append(f"{missing} formula(s) have no result, and their cells print empty. Tell the user.")
    at_risk: list[tuple[str, str]] = []
    if kind in ("docx", "pptx"):
        data, at_risk, notes = printing.prepared(data)
    printed = libreoffice.convert(data, f".{kind}", "pdf")
    with pdf_pages(printed) as pages:
        if at_risk:
            printing.check_printed(at_risk, "".join(page.get_textpage().get_text_range() for page in pages))
        return Made(printed, [f"LibreOffice printed it on {len(pages)} page(s).", *notes])
