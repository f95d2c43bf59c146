"""Makes an Office file ready for the drawing library, which is stricter than our readers and calculates nothing."""

from buddy.office.ooxml.archive import Archive, zipped
from buddy.office.ooxml.strict import transitional

DRAWN = ("docx", "pptx", "xlsx")
"""The kinds that the library draws."""


def drawable(kind: str, data: bytes) -> bytes:
    Archive(data).check()
    if kind == "xlsx":
        from buddy.office.xlsx.results import with_results

        data = with_results(data)
    return zipped(Archive(transitional(data)))
