"""Word files with fields, tables and comments, for the tests of long documents and forms."""

from buddy import office
from tests.office.edited_files import edited
from tests.office.prose_files import para, run


def made(markdown, **files):
    return office.create("docx", markdown, files).data


def change(data, *edits, **files):
    return edited("docx", data, *edits, validate=False, **files).data


def field(code, shown="", settings=""):
    def mark(kind, inside=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{inside}</w:fldChar></w:r>'

    begin = mark("begin", settings and f"<w:ffData>{settings}</w:ffData>")
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{mark('separate')}{run(shown)}{mark('end')}"


def table(*rows):
    cells = ("".join(f"<w:tc>{para(cell)}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl><w:tblPr/><w:tblGrid/>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"
