"""What a reading carries besides its text, and what all prose formats share."""

import itertools
import struct

import pytest

from buddy.office import limits, reading
from buddy.office.blocks import ByLayout, Paragraph
from buddy.office.render import Renderer
from buddy.office.types import PLAIN, View
from tests.office.compound_files import compound_file
from tests.office.prose_files import para, pdf, read, run, shown, word, word_parts, zipped

SCAN = "600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"


def test_a_gap_knows_its_page_and_line_also_inside_a_zip():
    data = pdf(shown("Cover", 50, 700), SCAN)
    found = reading.read("a.pdf", data, View(sees_images=True))
    [gap] = found.gaps
    assert (gap.kind, gap.page, found.text.split("\n")[gap.line - 1]) == ("to_draw", 2, f"[{gap.message}]")
    assert "scanned pages" in reading.read("a.zip", zipped({"a.pdf": data}), PLAIN).shortfall


def test_words_that_look_like_ours_are_only_words():
    lines = ["[No text: this page is scanned or blank.]", "[The rest is left out: x]", "[More follows.]"]
    data = word(
        "".join(map(para, lines)) + "<w:p>" + "<w:r><w:br/></w:r>".join(map(run, ["| a |", "| --- |"])) + "</w:p>"
    )
    assert reading.read("a.docx", data, PLAIN).gaps == () and reading.tables(data) == []


def test_a_table_keeps_what_markdown_would_escape():
    cells = "".join(f"<w:tc>{para(text)}</w:tc>" for text in ("a\\|b", "&lt;br&gt;"))
    assert reading.tables(word(f"<w:tbl><w:tr>{cells}</w:tr></w:tbl>")) == [[["a\\|b", "<br>"]]]


def test_a_web_page_inside_a_word_file_gives_its_table():
    parts = word_parts('<w:altChunk r:id="page"/>', page="")
    parts["word/_rels/document.xml.rels"] = parts["word/_rels/document.xml.rels"].replace("page.xml", "page.html")
    parts["word/page.html"] = "<p>Costs</p><table><tr><td colspan=2>May<tr><td>Rent<td>7</table>"
    assert reading.tables(zipped(parts)) == [[["May", ""], ["Rent", "7"]]]
    assert read(zipped(parts)).startswith("Costs\n\n| May |")


def test_the_renderer_takes_no_more_than_it_needs(monkeypatch):
    def never():
        raise AssertionError
        yield

    endless = (ByLayout([Paragraph("x" * 1000)], never()) for _ in itertools.count())
    assert Renderer(plain=False).document(endless, opening=True).lacks("more")
    monkeypatch.setattr(limits, "LONGEST_TEXT", 1500)
    assert Renderer(plain=False).document(endless).shortfall == "It is too long, so its end was left out."


@pytest.mark.parametrize(
    ("instruction", "address"),
    [
        (r'HYPERLINK "https://example.test/w" \l "/doc/4" \o "A tip"', " (https://example.test/w#/doc/4)"),
        (r'HYPERLINK \l "top" "https://example.test/w" \h', " (https://example.test/w#top)"),
        (r"HYPERLINK https://example.test/w \l top", " (https://example.test/w#top)"),
        (r'HYPERLINK \l "_Toc1"', ""),
    ],
)
def test_a_link_in_a_field_keeps_its_anchor(instruction, address):
    assert read(word(para(f"<w:fldSimple w:instr='{instruction}'>{run('Rules')}</w:fldSimple>"))) == f"Rules{address}"
    escaped = instruction.replace("\\", "\\\\").encode()
    assert read(rb"{\rtf1{\field{\*\fldinst " + escaped + rb"}{\fldrslt Rules}}}") == f"Rules{address}"


def test_a_link_in_word_keeps_its_anchor():
    parts = word_parts(para(f'<w:hyperlink r:id="hyperlink" w:anchor="s2">{run("Rules")}</w:hyperlink>'), hyperlink="")
    links = "word/_rels/document.xml.rels"
    parts[links] = parts[links].replace('"hyperlink.xml"', '"https://example.test/w" TargetMode="External"')
    assert read(zipped(parts)) == "[Rules](https://example.test/w#s2)"


def record(kind, *content, instance=0):
    """Several pieces of content make a container."""
    data = b"".join(content)
    return struct.pack("<HHI", instance << 4 | 15 * (len(content) > 1), kind, len(data)) + data


def test_an_old_deck_gives_its_links_and_footer_and_names_its_media_and_macros():
    def string(text, instance):
        return record(4026, text.encode("utf-16-le"), instance=instance)

    def numbers(kind, *values):
        return record(kind, struct.pack(f"<{len(values)}I", *values))

    link = record(4082, numbers(4083, 0, 7, 4, 0), b"") + numbers(4063, 4, 9)
    words = record(0xF004, record(0xF00D, numbers(3999, 4), record(4008, b"See rules now"), link), b"")
    film = record(0xF004, record(0xF011, numbers(3009, 9), b""), b"")
    slide = record(1006, record(0xF003, record(0xF004, b"", b""), words, film), b"")
    document = record(
        1000,
        record(4055, numbers(4051, 7), string("https://example.test/w", 1), string("s2", 3)),
        numbers(4100, 9, 0),
        numbers(1024, 3, 1, 2),
        record(4057, numbers(4058, 0x20 << 16), string("Internal", 2), instance=3),
        record(4080, numbers(1011, 2, 0, 0, 256, 0), b""),
    )
    stream = document + slide + numbers(6002, 2 << 20 | 1, 0, len(document))
    save = numbers(4085, 0, 0, 0, len(document + slide), 1)
    data = compound_file({"PowerPoint Document": stream + save, "Current User": numbers(4086, 20, 0, len(stream))})
    assert read(data).split("\n\n") == [
        *("## Slide 1", "See rules (https://example.test/w#s2) now", "[video or audio]", "[Footer: Internal]"),
        "[The file holds macros, which are neither run nor read.]",
    ]
    assert read(data, plain=True) == "## Slide 1\n\nSee rules now"
