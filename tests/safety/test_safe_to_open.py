import io
import zipfile

import docx
import pptx
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, TextStringObject

from buddy.safety.safe_to_open import why_not_open
from tests.support import workbooks

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def word(part="", content=""):
    file = io.BytesIO(saved(docx.Document().save))
    if part:
        with zipfile.ZipFile(file, "a") as package:
            package.writestr(part, content)
    return file.getvalue()


def outside(kind, target):
    link = f'<Relationship Type="http://x/{kind}" Target="{target}" TargetMode="External"/>'
    return word("word/_rels/more.xml.rels", f"<Relationships>{link}</Relationships>")


def field(*pieces):
    code = "".join(f"<w:instrText>{piece}</w:instrText>" for piece in pieces)
    return word("word/more.xml", f"<w:p {W}>{code}</w:p>")


def pdf(script=""):
    writer = PdfWriter()
    writer.add_blank_page(100, 100)
    if script:
        action = {NameObject("/S"): NameObject("/JavaScript"), NameObject("/JS"): TextStringObject(script)}
        writer.root_object[NameObject("/OpenAction")] = DictionaryObject(action)
    return saved(writer.write)


def test_ordinary_files_open():
    files = {
        "报告.DOCX": word(),
        "linked.docx": outside("hyperlink", "https://example.com"),
        "paged.docx": field("PAGE"),
        "deck.pptx": saved(pptx.Presentation().save),
        "book.xlsx": workbooks.build([[1, ('=A1&"|"', "1|")]]),
        "a.pdf": pdf(),
        "a.csv": "名称,金额\n- 茶,-5\n".encode("gb18030"),
        "notes.md": b"# Notes",
        "empty.txt": b"",
    }
    assert [name for name, data in files.items() if why_not_open(name, data)] == []


def test_no_kind_that_can_run_opens():
    programs = ("bat", "cmd", "exe", "lnk", "url", "desktop", "js", "vbs", "py", "ps1", "sh", "app", "jar")
    for suffix in (*programs, "html", "svg", "xlsm", "docm", "doc", "xls", "rtf"):
        assert "this kind of file" in why_not_open(f"report.pdf.{suffix}", b"text")


def test_nor_does_code_under_a_harmless_name():
    files = {
        "txt": b"text",
        "a.bat.": b"text",
        "a.exe:b.txt": b"text",
        "script.txt": b"#!/bin/sh\n",
        "launcher.txt": b"# a\n[Desktop Entry]\n",
        "program.png": b"\x7fELF",
        "dde.csv": b"a,\"=app|'topic'!A0\"",
        "wide.csv": "=app|'topic'!A0".encode("utf-16"),
        "rtf.docx": b"{\\rtf1}" + word(),
        "macro.docx": word("word/vbaProject.bin", "x"),
        "renamed.docx": word("word/media/a.png", b"\xd0\xcf\x11\xe0"),
        "template.docx": outside("attachedTemplate", "other.dotm"),
        "link.docx": outside("hyperlink", "run.bat"),
        "field.docx": field("DD", "EAUTO app"),
        "dde.xlsx": workbooks.build([[("=app|'topic'!A0", 0)]]),
        "script.pdf": pdf("1"),
        "cut.xlsx": workbooks.build()[:100],
    }
    assert [name for name, data in files.items() if not why_not_open(name, data)] == []
