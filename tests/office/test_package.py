"""Zipped documents as other programs save them: odd zips, Strict files and templates."""

import io
import re
import struct

import openpyxl
import pytest

from buddy import office
from buddy.office import limits
from buddy.office.errors import DocumentError
from buddy.office.ooxml.archive import Archive
from buddy.office.ooxml.package import Package
from buddy.office.ooxml.strict import transitional
from tests.office.edited_files import op, parts
from tests.office.prose_files import read, zipped

TEXTS = {"docx": "你好 old", "pptx": "## 你好 old\n\n- a", "xlsx": "你好 old,1"}
STRICT = "http://purl.oclc.org/ooxml"


def made(kind):
    return parts(office.create(kind, TEXTS[kind], {}).data)


def changed(kind, data):
    edit = op("set", at="A2", values=[["new"]]) if kind == "xlsx" else op("replace", old="old", new="new")
    return office.edit(kind, data, [edit], {}).data


def declared(xml, encoding, before=""):
    body = re.sub(r"^<\?xml.*?>", "", xml.decode())
    return f'{before}<?xml version="1.0" encoding="{encoding}"?>{body}'.encode(
        "gb18030" if "G" in encoding else "utf-8"
    )


def strict(xml):
    usual = rb"http://schemas.openxmlformats.org/(officeDocument|\w+ml)/2006/"
    return re.sub(usual, STRICT.encode() + rb"/\1/", xml)


ODDITIES = {
    "backslashes": lambda name, xml: (name.replace("/", "\\"), xml),
    "capitals": lambda name, xml: (name.upper(), xml),
    "newline": lambda name, xml: (name, declared(xml, "UTF-8", "\r\n")),
    "gbk": lambda name, xml: (name, declared(xml, "GBK")),
    "false utf-16": lambda name, xml: (name, declared(xml, "utf-16")),
    "strict": lambda name, xml: (name, strict(xml)),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_whatever_reads_also_edits(kind):
    members = made(kind)
    for oddity, change in ODDITIES.items():
        data = zipped(dict(change(*one) if one[0].endswith((".xml", ".rels")) else one for one in members.items()))
        assert "你好 old" in read(data), oddity
        assert "你好" in (text := read(after := changed(kind, data))) and "new" in text, oddity
        assert not any(STRICT.encode() in part or "\\" in name for name, part in parts(after).items()), oddity


def test_a_member_is_unpacked_only_when_it_is_asked_for():
    data = bytearray(zipped({"good": "a", "bad": "b" * 100}))
    data[data.index(b"bad") + 4] ^= 0xFF
    archive = Archive(bytes(data))
    assert archive["GOOD"] == b"a" and list(archive) == ["good", "bad"]
    with pytest.raises(Exception, match=r"CRC|decompress"):
        archive.check()


def test_a_member_that_understates_its_size_does_not_unpack(monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_UNPACKED", 2_000_000)
    data = bytearray(zipped({"a": b"\0" * 9_000_000}))
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, 10)
    with pytest.raises(Exception, match="CRC"):
        Archive(bytes(data))["a"]
    with pytest.raises(DocumentError, match="unpacks to over"):
        Archive(bytes(data)).check()


@pytest.mark.parametrize(
    ("space", "before", "after"),
    [
        ("wordprocessingml/main", '<x:pgSz x:w="595.30pt" x:h="1in"/>', '<x:pgSz x:w="11906" x:h="1440"/>'),
        ("wordprocessingml/main", '<x:tblW x:w="100%"/><x:sz x:val="9pt"/>', '<x:tblW x:w="5000"/><x:sz x:val="18"/>'),
        ("wordprocessingml/main", '<x:alias x:val="12pt"/>', '<x:alias x:val="12pt"/>'),
        ("drawingml/main", '<x:tint val="12.5%"/><x:cNvPr name="5%"/>', '<x:tint val="12500"/><x:cNvPr name="5%"/>'),
        ("drawingml/chart", '<x:gapWidth val="150%"/>', '<x:gapWidth val="150"/>'),
        ("spreadsheetml/main", '<x:c t="d"><x:v>2024-01-01T12:00:00</x:v></x:c>', "<x:c><x:v>45292.5</x:v></x:c>"),
        ("spreadsheetml/main", '<x:c t="d"><x:v>06:00:00</x:v></x:c>', "<x:c><x:v>0.25</x:v></x:c>"),
    ],
)
def test_strict_values_become_transitional(space, before, after):
    links = f'<Relationships><Relationship Type="{STRICT}/officeDocument/relationships/officeDocument" Target="a.xml"/>'
    members = {"_rels/.rels": f"{links}</Relationships>", "a.xml": f'<x:a xmlns:x="{STRICT}/{space}">{before}</x:a>'}
    assert after in parts(transitional(zipped(members)))["a.xml"].decode()


@pytest.mark.parametrize(("kind", "template"), [("docx", ".dotx"), ("xlsx", ".xltx"), ("pptx", ".potx")])
async def test_the_saved_content_type_matches_the_suffix(rig, kind, template):
    def is_template(name):
        return b"template.main" in parts((rig.work / name).read_bytes())["[Content_Types].xml"]

    rig.write(f"a.{kind}", zipped(made(kind)))
    assert (await rig.use("edit_document", path=f"a.{kind}", save_as=f"b{template}")).error is None
    assert (await rig.use("edit_document", path=f"b{template}", save_as=f"c.{kind}")).error is None
    assert is_template(f"b{template}") and not is_template(f"c.{kind}")
    rig.write(misnamed := f"d.{kind}", (rig.work / f"b{template}").read_bytes())
    await rig.use("read_file", path=misnamed)
    edit = op("set", at="A2", values=[[1]]) if kind == "xlsx" else op("replace", old="old", new="new")
    assert (await rig.use("edit_document", path=misnamed, edits=[edit])).error is None and not is_template(misnamed)


def test_macros_are_not_dropped_to_suit_a_suffix():
    package = Package(office.convert("a.xlsx", zipped(made("xlsx")), ".xlsm").data)
    assert openpyxl.load_workbook(io.BytesIO(package.zipped())).active["B1"].value == 1
    package.relate("xl/workbook.xml", "vbaProject", package.add("xl/vbaProject.bin", b"code", None))
    with pytest.raises(DocumentError, match=r"has macros.*\.xlsm"):
        office.convert("a.xlsm", package.zipped(), ".xlsx")
