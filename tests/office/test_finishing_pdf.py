"""Redacting, marking and compressing PDFs, and making them from pictures."""

import io
import json
import random
import re

import pypdfium2
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from PIL import Image, ImageChops
from pypdf import PdfWriter
from pypdf.annotations import Link, Text
from pypdf.generic import RectangleObject, StreamObject

from buddy import office
from buddy.office.errors import DocumentError
from buddy.office.pdf.create import fonts
from buddy.office.pdf.objects import reachable, saved
from buddy.office.types import View
from tests.office.edited_files import edited, op, picture
from tests.office.prose_files import pdf, shown
from tests.office.test_edit_pdf import edit, form, opened

POINTS_PER_CM = 72 / 2.54


def drawn(data, index=0):
    return pypdfium2.PdfDocument(data)[index].render().to_pil().convert("RGB")


def text(data):
    return office.read("a.pdf", data, View(quick=True)).text


def everything(data):
    """All the bytes of a file, and of its streams and strings once they are decoded."""
    things = list(reachable(opened(data).trailer))
    return data + b"".join(one.get_data() for one in things if isinstance(one, StreamObject)) + repr(things).encode()


def noise(width, height, kind="PNG", **options):
    small = Image.frombytes("RGB", (width // 4, height // 4), random.Random(1).randbytes(width * height * 3 // 16))
    small.resize((width, height)).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def test_redacted_words_leave_every_place_and_the_rest_stays():
    pages = shown("Salary of MARLOWE is 4471", 60, 700) + shown("Signed in Leeds", 60, 660), shown("Annex", 60, 700)
    writer = PdfWriter(clone_from=opened(pdf(*pages)))
    writer.add_outline_item(title="About Marlowe", page_number=0)
    writer.add_metadata({"/Author": "Ann Marlowe", "/Title": "Pay"})
    writer.add_annotation(1, Text(rect=(9, 9, 30, 30), text="Ask Marlowe first"))
    writer.add_annotation(0, Link(rect=(9, 9, 30, 30), url="mailto:ann%20marlowe@example.com"))
    writer.add_attachment("pay.xml", b"<name>Marlowe</name>")
    writer.add_attachment("terms.xml", b"<terms/>")
    result = edited("pdf", saved(writer), op("redact", text="Marlowe"))
    reader = opened(result.data)
    assert b"arlowe" not in everything(result.data).lower() and "MARLOWE" in result.after and not result.question
    assert all(words in text(result.data) for words in ("Salary of", "is 4471", "Signed in Leeds", "Ask █ first"))
    assert (reader.outline[0].title, reader.get_destination_page_number(reader.outline[0])) == ("About █", 0)
    assert list(reader.attachments) == ["terms.xml"] and reader.metadata.title == "Pay" and not reader.pages[1].images


def test_a_planted_word_goes_however_it_is_drawn():
    chance = random.Random(3)
    for _ in range(4):
        word, cut = "".join(chance.choices("bcdfghjkqxz", k=9)), chance.randint(1, 8)
        ways = [f"[({word[:cut]}) 15 ({word[cut:]})] TJ", f"({word[:cut]}-) Tj 0 -14 Td ({word[cut:]}) Tj"]
        turn = chance.choice(["1 0 0 1", "0 1 -1 0", "-1 0 0 -1"])
        content = f"BT /F1 12 Tf {turn} 300 400 Tm {chance.choice([0, 3])} Tr {chance.choice(ways)} ET "
        after = edit(pdf(content + shown("Kept", 60, 700)), op("redact", text=word))
        letters = "".join(filter(str.isalpha, text(after)))
        assert "Kept" in letters and word[:3] not in letters and word[-3:] not in letters


def test_a_longer_word_stays_and_is_named_and_a_pattern_finds_numbers():
    data = pdf(shown("Ann is planning 13800138000", 60, 700))
    result = edited("pdf", data, op("redact", text="Ann", pattern=r"1\d{10}"))
    assert "is planning" in text(result.data) and "138" not in text(result.data) and "planning" in result.summary
    with pytest.raises(DocumentError, match="does not hold"):
        edit(data, op("redact", text="Bob"))


def test_an_answer_in_a_form_is_redacted():
    filled = edit(form(), op("fill", values={"Name": "Ann Marlowe", "Code": "417"}))
    after = edit(filled, op("redact", text="Marlowe"))
    assert b"Marlowe" not in everything(after) and "Ann" in text(after)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_box_is_where_a_person_sees_it_on_a_turned_and_cropped_page(degrees):
    writer = PdfWriter(clone_from=opened(pdf(shown("Marlowe", 200, 500) + shown("Leeds", 200, 300))))
    writer.pages[0].cropbox, writer.pages[0].rotation = RectangleObject((100, 200, 400, 600)), degrees
    data = saved(writer)
    [line] = [one for one in office.read("a.pdf", data, View(formats=True)).text.splitlines() if "Marlowe" in one]
    left, top, width, height = map(float, line[1 : line.index("]")].split(","))
    box = [left - 0.2, top - 0.2, width + 0.4, height + 0.4]
    middle = ((left + width / 2) * POINTS_PER_CM, (top + height / 2) * POINTS_PER_CM)
    after = edit(data, op("redact", box=box, pages="1"))
    assert "Marlowe" not in text(after) and "Leeds" in text(after) and drawn(after).getpixel(middle) == (0, 0, 0)
    stamped = edit(data, op("stamp", path="seal", box=[1, 2, 2, 1], pages="1"), seal=picture())
    sides = ImageChops.difference(drawn(stamped), drawn(data)).getbbox()
    assert [round(side / POINTS_PER_CM) for side in sides] == [1, 2, 3, 3]


def test_a_scan_that_was_not_searched_asks_until_it_gets_a_box():
    data = edit(pdf(shown("Marlowe", 60, 700)), op("append", path="scan"), scan=picture(210, 297))
    assert "Page 2 could not be searched" in edited("pdf", data, op("redact", text="Marlowe")).question
    assert not edited("pdf", data, op("redact", text="Marlowe"), op("redact", box=[1, 1, 5, 2], pages="2")).question


def test_watermark_and_page_numbers_are_drawn_whatever_state_a_page_leaves():
    data = pdf(*[shown("Body", 60, 700) + " 0 0 0 0 0 0 cm"] * 3)
    result = edited("pdf", data, op("watermark", text="内部资料"), op("footer", text="{page} / {pages}", pages="2-3"))
    first, second, third = text(result.data).split("## Page")[1:]
    assert "内部资料" in first and "/" not in first and "1 / 2" in second and "2 / 2" in third and "Body" in third
    assert "Page 3 · watermark “内部资料” · Footer “2 / 2”" in result.after


def test_pictures_become_upright_pages_without_the_cameras_data():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Marlowe's phone"})
    first = office.convert("a.jpg", noise(400, 200, "JPEG", exif=exif), ".pdf").data
    data = edit(first, op("append", path="b"), b=picture(60, 30))
    assert [page.mediabox.width > page.mediabox.height for page in opened(data).pages] == [False, True]
    assert b"Marlowe" not in everything(data)


def test_compressing_shrinks_pictures_and_never_grows_a_file():
    data = edit(pdf(shown("Body", 60, 700)), op("append", path="photo"), photo=noise(800, 1200))
    after = edit(data, op("compress", quality="low"))
    assert len(after) < len(data) / 3 and "Body" in text(after)
    before, now = (drawn(one, 1).resize((20, 30)) for one in (data, after))
    assert ImageChops.difference(before, now).convert("L").getextrema()[1] < 12
    assert len(edit(after, op("compress", quality="high"))) <= len(after)


def test_compressing_loses_nothing_of_a_page_in_black_and_white():
    lines = "".join(shown(f"Line {top} of many words " * 4, 9, top) for top in range(30, 700, 20))
    data = edit(pdf(shown("Marlowe", 9, 9) + lines), op("redact", text="Marlowe"))
    [page], [after] = opened(data).pages, opened(edit(data, op("compress"))).pages
    assert page.images[0].image.convert("1").tobytes() == after.images[0].image.tobytes()


def test_a_chinese_font_with_postscript_outlines_is_embedded_whatever_its_name(tmp_path, monkeypatch):
    pen = T2CharStringPen(1000, None)
    pen.moveTo((100, 0))
    pen.curveTo((100, 900), (900, 900), (900, 0))
    pen.closePath()
    builder, names = FontBuilder(1000, isTTF=False), [".notdef", "dome"]
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap({ord("密"): "dome"})
    builder.setupCFF(
        "Dome", {}, {".notdef": T2CharStringPen(1000, None).getCharString(), "dome": pen.getCharString()}, {}
    )
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 100)))
    builder.setupHorizontalHeader(ascent=880, descent=-120)
    builder.setupNameTable({"familyName": "Dome", "psName": "Dome"})
    builder.setupOS2(fsType=0)
    builder.save(file := io.BytesIO())
    (tmp_path / "dome.otf").write_bytes(file.getvalue().ljust(1_100_000, b"\0"))
    monkeypatch.setattr(fonts, "FOLDERS", (tmp_path,))
    made = office.create("pdf", "# 密", {})
    assert "密" in text(made.data) and b"/FontFile2" in made.data and fonts.NO_CHINESE_FONT not in made.notes
    assert ImageChops.invert(drawn(made.data)).getbbox()


def test_one_redaction_does_not_cut_up_what_the_next_looks_for():
    data = pdf(shown("ID 110101198571419391 phone 13848526638 end", 60, 700))
    edits = op("redact", pattern=r"1[3-9]\d{9}"), op("redact", pattern=[r"\d{18}"]), op("redact", text="Bob")
    result = edited("pdf", data, *edits)
    assert not re.search(r"\d\d", text(result.data)) and "phone" in text(result.data)
    assert result.summary.count("now pictures") == 1 and "not searched" not in result.summary
    assert "No page's text held `Bob`" in result.summary


def test_a_scans_lines_have_boxes_even_in_a_table_and_a_box_claims_no_proof():
    rules = "50 640 m 500 640 l 50 680 m 500 680 l 50 720 m 500 720 l 50 640 m 50 720 l 250 640 m 250 720 l S "
    page = pdf(rules + shown("Name", 60, 695, 14) + shown("Marlowe", 260, 695, 14) + shown("Leeds", 60, 655, 14))
    pypdfium2.PdfDocument(page)[0].render(scale=2).to_pil().save(file := io.BytesIO(), "PDF", resolution=144)
    listing = office.read("a.pdf", file.getvalue(), View(formats=True)).text
    lines = [re.findall(r"\[[^]]*\]", one) for one in listing.splitlines() if one.startswith("Line")]
    assert list(map(len, lines)) == [2, 1] and "-0.0" not in listing
    result = edited("pdf", file.getvalue(), op("redact", box=json.loads(lines[0][1]), pages="1"))
    assert "proved" not in result.summary and "Look at page(s) 1" in result.summary
    top = drawn(page).height - 706
    assert drawn(result.data).crop((261, top, 311, top + 11)).convert("L").getextrema()[1] < 60
