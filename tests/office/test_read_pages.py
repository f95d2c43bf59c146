"""PDF and OFD, which say only where each character is drawn."""

import io
import zlib

import pypdf
import pytest

from buddy.office.errors import DocumentError
from buddy.office.layout.layout import Page
from buddy.office.layout.lines import Glyph
from buddy.office.pdf.content import searchable
from buddy.office.render import text_of
from tests.office.prose_files import pdf, read, shown, zipped


def body(data, **view):
    return read(data, **view).removeprefix("## Page 1\n\n")


def cells(rows, top=700):
    """Drawn from the right, as many report writers do."""
    placed = ((text, 60 + 100 * x, top - 20 * y) for y, row in enumerate(rows) for x, text in enumerate(row) if text)
    return "".join(shown(*cell) for cell in reversed(list(placed)))


def rules(xs, ys):
    across = "".join(f"{xs[0]} {y} m {xs[-1]} {y} l S\n" for y in ys)
    return across + "".join(f"{x} {ys[0]} m {x} {ys[-1]} l S\n" for x in xs)


def cid_font(ordering):
    facts = f"/CIDSystemInfo<</Registry(Adobe)/Ordering({ordering})/Supplement 2>>/FontDescriptor<</Flags 4>>"
    inner = f"<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light{facts}>>"
    return f"/Subtype/Type0/BaseFont/STSong-Light/Encoding/Identity-H/DescendantFonts[{inner}]"


ROWS = [["Item", "Debit", "Credit"], ["Bolts", "120", "75"], ["Nuts", "", "9"], ["Pins", "4", "1"]]
TABLE = "| Item | Debit | Credit |\n| --- | --- | --- |\n| Bolts | 120 | 75 |\n| Nuts | | 9 |\n| Pins | 4 | 1 |"


@pytest.mark.parametrize("ys", [(), (715, 695, 675, 655, 635), (715, 695, 635)], ids=["no", "all", "some"])
@pytest.mark.parametrize("turn", ["", "0 1 -1 0 790 0 cm "], ids=["upright", "sideways"])
def test_a_table_is_a_table_whatever_lines_it_has(ys, turn):
    data = pdf(turn + shown("Stock", 60, 740) + cells(ROWS) + (rules((50, 150, 250, 350), ys) if ys else ""))
    assert body(data).replace("|  |", "| |") == f"Stock\n\n{TABLE}"
    assert body(data, plain=True) == "Stock\nItem Debit Credit\nBolts 120 75\nNuts 9\nPins 4 1"


def test_columns_of_prose_are_read_one_after_the_other_and_a_table_below_them_stays_whole():
    sides = (("first", 60), ("other", 245))
    lines = [(f"the {side} column goes on in its line {n}", x, 700 - 12 * n) for n in range(5) for side, x in sides]
    prose, table = body(pdf("".join(shown(*line) for line in lines) + cells(ROWS, top=620))).split("\n\n")
    assert prose.split("\n") == sorted(text for text, _, _ in lines) and table.replace("|  |", "| |") == TABLE


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("".join(shown("all 2011", 60 + x, 700 + y) for x in (0, 0.3) for y in (0, 0.3)), "all 2011"),
        (shown("10", 60, 700) + shown("6", 71.2, 704, 6), "10⁶"),
        (shown("30 45", 60, 700) + "60 703 m 71 703 l S 74 698 m 85 698 l S", "~~30~~ 45"),
        (shown("Pay", 60, 700) + "BT /F 40 Tf .7 .7 -.7 .7 50 680 Tm (DRAFT) Tj ET", "Pay\n\n[slanted text: DRAFT]"),
    ],
    ids=["overprinted", "raised", "struck", "watermark"],
)
def test_how_text_is_drawn_does_not_garble_it(content, text):
    assert body(pdf(content)) == text


def test_chinese_in_a_cid_font_is_read_and_a_font_without_meanings_is_named():
    content = "BT /F 12 Tf 60 700 Td <11cf0ed3> Tj ET"
    assert body(pdf(content, font=cid_font("GB1"))) == "中文"
    assert "2 characters are left out" in body(pdf(content, font=cid_font("Identity")))
    assert searchable("\u2f64\u2f3e \u2ed3\u2eda \ufb01le") == "用户 长页 file"


def test_answers_stand_beside_their_labels_and_comments_follow_the_page():
    annotations = (
        "<</Subtype/Widget/Parent<</FT/Tx/T(sum)/V(48.20)>>/Rect[200 695 300 712]>>"
        "<</Subtype/Widget/FT/Btn/T(paid)/V/Yes/AS/Yes/Rect[200 597 210 607]>>"
        "<</Subtype/StrikeOut/T(Ann)/Contents(Not yet)/Rect[60 597 82 610]/QuadPoints[60 610 82 610 60 597 82 597]>>"
    )
    data = pdf(shown("Amount", 60, 700) + shown("Paid", 60, 600), annotations=annotations)
    assert body(data) == 'Amount  [field sum: 48.20]\nPaid  [field paid: ☑]\n\n[struck out by Ann on "Paid": Not yet]'
    assert body(data, plain=True) == "Amount 48.20\nPaid ☑"


def test_pages_are_chosen_and_a_program_is_refused_a_pdf_without_text():
    data = pdf(shown("one", 60, 700), "", shown("three", 60, 700))
    assert read(data, pages="2-3") == "## Page 2\n\n[No text: this page is blank.]\n\n## Page 3\n\nthree"
    with pytest.raises(DocumentError, match="scanned or blank"):
        read(pdf(""), plain=True)


def test_a_pdf_that_only_forbids_copying_is_read():
    writer, file = pypdf.PdfWriter(io.BytesIO(pdf(shown("hello", 60, 700)))), io.BytesIO()
    writer.encrypt("", "the owner's", algorithm="AES-128")
    writer.write(file)
    assert body(file.getvalue()) == "hello"


def test_a_page_that_unpacks_without_bound_is_refused():
    packed = zlib.compress(b" " * 101_000_000, 1).decode("latin-1")
    data = pdf(packed + " " * 19).replace(b">>stream\n", b"/Filter/FlateDecode>>stream\n").replace(b" " * 19, b"", 1)
    with pytest.raises(DocumentError, match="too big"):
        read(data)


def test_an_ofd_invoice_puts_its_answers_into_its_template():
    def text(words, x, y):
        code = f'<TextCode X="0" Y="3" DeltaX="g {len(words) - 1} 3">{words}</TextCode>'
        return f'<TextObject Boundary="{x} {y} 30 5" Size="3">{code}</TextObject>'

    def page(objects, more=""):
        return f'<Page xmlns="http://www.ofdspec.org/2016">{more}<Content><Layer>{objects}</Layer></Content></Page>'

    lines = "M 0 0 L 80 0 L 80 20 L 0 20 C M 0 10 L 80 10 M 40 0 L 40 20"
    grid = f'<PathObject Boundary="10 10 80 20"><AbbreviatedData>{lines}</AbbreviatedData></PathObject>'
    files = {
        "OFD.xml": "<OFD><DocBody><DocRoot>Doc_0/Document.xml</DocRoot><Signatures>s</Signatures></DocBody></OFD>",
        "Doc_0/Document.xml": '<Document><CommonData><TemplatePage ID="7" BaseLoc="Tpl.xml"/></CommonData>'
        '<Pages><Page ID="1" BaseLoc="/Doc_0/Page.xml"/></Pages></Document>',
        "Doc_0/Tpl.xml": page(grid + text("名称", 12, 12) + text("金额", 52, 12)),
        "Doc_0/Page.xml": page(
            text("86.50", 52, 22) + text("餐饮服务", 12, 22) + '<Novelty Boundary="10 50 5 5"/>',
            '<Template TemplateID="7"/>',
        ),
    }
    assert body(zipped(files)).split("\n\n") == [
        "| 名称 | 金额 |\n| --- | --- |\n| 餐饮服务 | 86.50 |",
        "[unknown element <Novelty>]",
        "[The file has a seal or signature, which is not checked.]",
    ]


def test_a_ligature_keeps_its_doubled_letter():
    font = "/Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[65/ff/ffi]>>"
    assert body(pdf(shown("staA oBce", 60, 700), font=font)) == "staff office"


FOUR = "108.4 700 m 108.4 714.3 l 107 714.3 l 100.3 705 l 100.3 703.4 l 110.2 703.4 l 110.2 705 l 100.3 705 l S"


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("100 703 m 131 703 l S 0.8 g 95 693 60 20 re f 0 g " + shown("budget", 100, 700), "budget"),
        ("9 w 100 703 m 131 703 l S " + shown("budget", 100, 700), "budget"),
        (shown("42", 100, 700, 20) + FOUR, "42"),
        (shown("H", 100, 700, 20) + "102 706 10 1 re f", "H"),
        (shown("Total", 60, 700, 30) + shown("due by today", 132, 709, 14), "Total due by today"),
        (shown("T", 60, 700, 30) + shown("10", 82, 700) + shown("6", 93.2, 704, 6), "T 10⁶"),
    ],
    ids=["behind a fill", "highlight", "outline", "stroke of a letter", "small words", "raised beside large"],
)
def test_only_what_looks_struck_out_or_raised_reads_so(content, text):
    assert body(pdf(content)) == text


STATEMENT = [["Date", "Payee", "Debit", "Credit"], ["3 May", "Rent", "920.68", ""], ["9 May", "Refund", "", "907.96"]]


@pytest.mark.parametrize(
    "lines",
    [
        rules((50, 150, 250, 350, 450), (715, 695)) + rules((50, 450), (695, 650)),
        rules((50, 150, 450), (715, 695, 675, 650)),
        rules((50, 150, 250, 350, 450), (715, 695, 650)),
        rules((50, 300, 450), (735, 715)) + rules((50, 450), (715, 650)) + shown("To", 60, 720) + shown("By", 350, 720),
    ],
    ids=["ruled heading", "some columns ruled", "no rules between rows", "items of an invoice"],
)
def test_unruled_columns_in_a_ruled_table_stay_apart(lines):
    rows = [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in body(pdf(cells(STATEMENT) + lines)).split("\n")
    ]
    assert [row for row in rows if "---" not in row][-3:] == STATEMENT


def test_a_stray_line_or_short_headings_do_not_splice_columns():
    prose = [f"the tenant pays the rent on day {n} of the month" for n in range(9)]
    for left, right in (
        (prose, [*prose[:4], "2020.", *prose[5:]]),
        (["Department of Transportation", "Federal Aviation Administration", "Part 39", "Notice"], prose),
        (prose[:2], prose[2:4]),
    ):
        placed = ((text, x, 700 - 12 * n) for side, x in ((left, 50), (right, 310)) for n, text in enumerate(side))
        assert body(pdf("".join(shown(*line) for line in placed))).split("\n") == [*left, *right]


@pytest.mark.parametrize(
    ("marks", "text"),
    [
        ("200 699 10 10 re B", "■ Yes  ☐ No"),
        ("200 699 10 10 re f", "■ Yes  ☐ No"),
        ("200 699 10 10 re S 201 704 m 204 700 l 210 709 l S", "☑ Yes  ☐ No"),
        ("200 699 10 10 re S 203 702 4 4 re f", "☑ Yes  ☐ No"),
        ("1 g 200 699 10 10 re B", "☐ Yes  ☐ No"),
    ],
)
def test_a_drawn_tick_box_is_read(marks, text):
    assert body(pdf(shown("Yes", 215, 700) + shown("No", 275, 700) + "260 699 10 10 re S " + marks)) == text


def test_a_table_on_its_side_is_read_after_the_upright_text():
    upright = "".join(shown("The figures are in the table on this page.", 60, 780 - 12 * n) for n in range(2))
    text = body(pdf(upright + "0 1 -1 0 790 0 cm " + cells(ROWS)))
    assert text.split("\n\n")[1].replace("|  |", "| |") == TABLE


def line_of(characters, x=0, y=0, step=(10, 0)):
    return [Glyph(c, x + n * step[0], x + n * step[0] + 10, y + n * step[1], 10) for n, c in enumerate(characters)]


@pytest.mark.parametrize(
    ("seen", "text"),
    [
        (".םויה ISO 9001 יפל (ללוכ) 1,250.50 ריחמה", "המחיר 1,250.50 (כולל) לפי ISO 9001 היום."),
        ("The words םלוע םולש mean hello", "The words שלום עולם mean hello"),
        ("\ufef2\ufed3 25% رعس", "سعر 25% في"),
    ],
)
def test_hebrew_and_arabic_are_read_from_the_right(seen, text):
    assert text_of([Page(line_of(seen)).blocks()]) == text


def test_vertical_chinese_is_read_downwards_from_the_right():
    glyphs = line_of("疑是地上霜", x=80, step=(0, 11)) + line_of("床前明月光", x=100, step=(0, 11))
    assert text_of([Page(glyphs).blocks()]) == "床前明月光\n疑是地上霜"
