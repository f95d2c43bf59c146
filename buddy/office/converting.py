"""A document as a PDF, or one of an older format in the current one, by LibreOffice. This runs in the worker."""

from buddy.office import libreoffice
from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.kinds import SHEETS, SLIDES, TEXTS, kind_of
from buddy.office.limits import checked_package
from buddy.office.pictures.pages import pdf_pages
from buddy.office.types import Made
from buddy.office.xlsx.results import as_values

_SOURCES = {".pdf": (*SHEETS, *SLIDES, *TEXTS), ".xlsx": SHEETS, ".pptx": SLIDES, ".docx": TEXTS}


def convert(name: str, data: bytes, suffix: str) -> Made:
    with explaining_damage():
        if (kind := kind_of(name, data)) not in _SOURCES.get(suffix, ()):
            advice = "Read it, and make the new file with write_file."
            raise DocumentError(
                f"This kind of file ({kind}) cannot be converted to {suffix}. {advice}", "bad_arguments"
            )
        if data.startswith(b"PK"):
            checked_package(data)
        notes = []
        if kind == "xlsx" and suffix == ".pdf":
            data, missing = as_values(data)
            notes = [f"{missing} formula(s) have no result, and their cells print empty. Tell the user."] * bool(
                missing
            )
        converted = libreoffice.convert(data, f".{kind}", suffix.removeprefix("."))
        if suffix != ".pdf":
            return Made(converted, ["LibreOffice converted it. It has no macros, and its layout may differ a little."])
        with pdf_pages(converted) as pages:
            return Made(converted, [f"LibreOffice printed it on {len(pages)} page(s).", *notes])
