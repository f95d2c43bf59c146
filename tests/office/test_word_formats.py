"""Reading and changing how a Word file looks. `test_random_word_edits` runs the validator over the same operations."""

import io
import re

import docx
import pytest

from buddy import office
from buddy.office.errors import DocumentError
from tests.office.edited_files import edited, op, parts, picture, saved
from tests.office.prose_files import para, read, run, word, xml
from tests.office.word_reports import PROSE, formats, typed_report


@pytest.fixture(scope="module")
def report():
    return typed_report()


def edit(data, *edits, **files):
    return edited("docx", data, *edits, validate=False, **files)


def made(markdown, **files):
    return office.create("docx", markdown, files).data


def line(data, number):
    return formats(data, str(number)).split("\n")[1]


def holds(data, text):
    return any((text.encode() if isinstance(text, str) else text) in content for content in parts(data).values())


def test_like_paragraphs_share_a_line_and_a_typed_heading_stands_out():
    body = "".join(f"Sentence {number} of the text.\n\n" for number in range(100))
    text = formats(made(f"{body}二、安排\n\n{body}"))
    assert re.search(r"^1-100 \[Normal\] Sentence 0.*\n101 \[Normal\] 二、安排\n102-201 ", text, re.MULTILINE)
    assert "no heading style: 101\n" in text


def test_formats_take_the_words_and_show_in_the_preview(report):
    result = edit(
        report, op("format", on="自查", size="三号", east_asian_font="楷体", indent="2ch", line_spacing="28pt")
    )
    wanted = "4 [Normal; size 12, indent 2ch, line_spacing 28pt] \u3000\u3000请于**三十日**内完成<1>自查</1>。"
    assert line(result.data, 4) == f"{wanted}  {{<1> east_asian_font 楷体, size 16}}"
    assert "“自查” → Chinese font: 楷体, size: 16" in result.after


@pytest.mark.parametrize(
    "target, numbers",
    [({"looks_like": 3}, [3, 14]), ({"matching": "^(.、|2)"}, [3, 14]), ({"table": 1, "cells": "B"}, [8, 11])],
)
def test_a_style_goes_to_many_paragraphs_and_clears_their_own_formats(report, target, numbers):
    text = formats(edit(report, op("format", style="标题 2", **target)).data, "all")
    assert [int(number) for number in re.findall(r"^(\d+) .*\[heading 2\]", text, re.MULTILINE)] == numbers


def test_numbers_hold_for_the_whole_call(report):
    edits = (
        op("delete_paragraphs", paragraphs="2-3"),
        op("insert", after=1, markdown="New"),
        op("format", paragraphs=14, italic=True),
    )
    assert "italic" in re.search(r"\[(.*)\] 二、时间安排", formats(edit(report, *edits).data))[1]


@pytest.mark.parametrize(
    "bad, message",
    [
        (op("format", paragraphs=99, bold=True), "no paragraph 99: there are 17"),
        (op("format", paragraphs=1, line_spacing=28), '"28pt"'),
        (op("format", paragraphs=1, indent=2), '"2ch"'),
        (op("format", paragraphs=1, style="Nope"), "The op style makes one"),
        (op("format", bold=True), "give a target"),
        (op("page", margins_cm=[20, 20, 20, 20]), "no room"),
        (op("footer", text="{total}"), "{pages}"),
        (op("link", on="自查", url="file:///c:/run.exe"), "https://"),
        (op("rewrite", paragraphs={4: "<1>x</1>"}), "no mark <1>"),
        (op("merge_cells", table=1, cells="A1:D1"), "outside the table"),
        (op("restyle", like="p.png"), "cannot be used"),
    ],
)
def test_bad_input_is_explained(report, bad, message):
    with pytest.raises(DocumentError, match=re.escape(message)):
        edit(report, bad, **{"p.png": picture()})


def test_indenting_the_body_style_spares_cells_headings_and_pictures(report):
    result = edit(report, op("style", name="Normal", indent="2ch", line_spacing="28pt", size=16))
    assert "indent 0" in line(result.data, 7) and "at least 28pt" in line(result.data, 13)
    assert docx.Document(io.BytesIO(result.data)).styles["Heading 1"].paragraph_format.first_line_indent == 0
    assert "Paragraphs 1-6,14-16 keep their own size" in result.summary


def test_a_format_asks_where_editing_is_restricted():
    rule = '<w:documentProtection w:edit="trackedChanges" w:enforcement="1"/>'
    data = word(para(run("Terms")), settings=xml("w:settings", rule))
    assert not edit(data, op("format", on="Terms", bold=True)).question
    assert edit(data, op("format", on="Terms", bold=True, track=False)).question


def test_sections_have_their_own_footers_and_numbers(report):
    breaks = [op("break", before=number, kind="section") for number in (2, 3)]
    numbers = [op("page", section=section, numbers=first, start_at=1) for section, first in ((2, "I"), (3, 1))]
    data = edit(report, *breaks, *numbers, op("footer", text="", section=1), op("header", text="Body", section=3)).data
    cover, front, body = docx.Document(io.BytesIO(data)).sections
    assert ["PAGE" in one.footer._element.xml for one in (cover, front, body)] == [False, True, True]
    assert [one.header.paragraphs[0].text for one in (cover, front, body)] == ["", "", "Body"]
    assert re.search(r"Section 2 .*numbers I, start_at 1.*\nSection 3 .*numbers 1, start_at 1", formats(data))


def test_a_header_keeps_the_watermark_and_each_leaves_the_file_when_replaced(report):
    data = edit(report, op("header", text="Old name"), op("watermark", text="<Draft>")).data
    data = edit(data, op("header", text="New name")).data
    assert "[WordArt: <Draft>]" in read(data) and not holds(data, "Old name")
    assert not holds(edit(data, op("watermark", text="")).data, "Draft")


def test_the_official_style_finds_the_title_and_the_headings(report):
    data = edit(report, op("restyle", preset="gbt9704")).data
    text = formats(data)
    assert "margins_cm 3.7 2.6 3.5 2.8" in text and re.search(r"- Normal .*仿宋, size 16", text)
    wanted = ["[Title]", "[Normal; indent 0]", "[heading 1]", "[Normal] 请于**三十日**", "[heading 2]"]
    assert all(look in line(data, number) for number, look in enumerate(wanted, 1))
    assert re.search(r"align right.*— <1/> —.*\n.*align left.*— <1/> —", text)


def test_restyle_takes_the_look_that_was_set_by_hand_and_the_numbering_but_no_text(report):
    house = made("---\nheader: University\npage: {size: B5}\n---\n# One\n\nSecret sentence.\n\n# Two\n")
    numbered = op("list", styles=["Heading 1"], marks=["第一章"])
    house = edit(house, numbered, op("format", paragraphs=2, size=15, indent="2ch")).data
    data = edit(report, op("format", looks_like=3, style="Heading 1"), op("restyle", like="h"), h=house).data
    assert "# 第二章 时间安排" in read(data) and "University" in read(data) and not holds(data, "Secret")
    assert re.search(r"B5 portrait(?s:.*)- Normal .*size 15.*indent 2ch", formats(data))
    assert line(data, 6) == f"6 [Normal] {PROSE}"


def test_the_title_of_the_contents_takes_no_chapter_number():
    data = edit(made("# One\n\n# Two\n"), op("list", styles=["Heading 1"], marks=["1."])).data
    data = edit(data, op("insert", before=1, markdown="Contents")).data
    assert read(edit(data, op("format", paragraphs=1, style="TOC Heading")).data).startswith("Contents\n\n# 1. One")


def test_restyle_leaves_out_a_header_field_that_fetches_a_file(report):
    house = docx.Document(io.BytesIO(made("Text.")))
    field = docx.oxml.OxmlElement("w:fldSimple", {docx.oxml.ns.qn("w:instr"): 'INCLUDETEXT "c:/a.txt"'})
    house.sections[0].header.paragraphs[0]._p.append(field)
    house.sections[0].header.add_paragraph().add_run().add_picture(io.BytesIO(logo := picture(9, 9)))
    house.save(file := io.BytesIO())
    result = edit(report, op("restyle", like="h"), h=file.getvalue())
    assert not holds(result.data, "INCLUDETEXT") and holds(result.data, logo) and "left out" in result.summary


@pytest.mark.parametrize(
    "markdown, new, wanted",
    [
        ("Pay within **thirty days** of receipt.", "请在收到后三十天内付款。", "请在收到后**三十天**内付款。"),
        ("请于**3月15日**前提交。", "Please submit by 15 March.", "Please submit by **15 March**."),
        ("请于**三十日**内付款。", "请在六十天之内付款。", "请在**六十天**之内付款。"),
        ("**Note:** bring a pen.", "注意：请带笔。", "**注意：**请带笔。"),
        ("Send it to **Legal** first.", "Legal must see it.", "**Legal** must see it."),
    ],
)
def test_emphasis_follows_its_words_through_a_replacement(markdown, new, wanted):
    data = edit(made(markdown), op("replace", old=markdown.replace("**", ""), new=new)).data
    assert line(data, 1) == f"1 [Normal] {wanted}"


def test_an_emphasis_without_a_counterpart_is_reported_and_can_be_marked():
    data = made("这是**机密**文件。")
    assert "['机密'] is gone" in edit(data, op("replace", old="这是机密文件。", new="It is a secret file.")).summary
    marked = edit(data, op("replace", old="这是**机密**文件。", new="It is a **secret** file.")).data
    assert line(marked, 1).endswith("It is a **secret** file.")


def test_rewrite_keeps_emphasis_links_pictures_and_comments():
    data = made("Pay **now**, see [terms](https://example.com) ![a](p.png) and 2\\*\\*3.", **{"p.png": picture()})
    data = edit(data, op("comment", on="now", text="Why?")).data
    assert "Pay **now**, see <1>terms</1> <2/> and 2\\**3." in line(data, 1)
    data = edit(data, op("rewrite", paragraphs={"1": "见<1>条款</1>，**立即**付款<2/>和 2\\**3。"})).data
    assert "见<1>条款</1>，**立即**付款<2/>和 2\\**3。" in line(data, 1)
    assert all(text in read(data) for text in ("[条款](https://example.com)", "Why?", "[image: a]", "2**3"))
    assert "gone from 1" in edit(data, op("rewrite", paragraphs={1: "Plain"})).summary


def test_typed_numbers_become_a_list():
    data = made("1\\. Tea\n\n(a) Green\n\n2、3.5 kg of rice\n\n1.5 kg of salt")
    text = read(edit(data, op("list", paragraphs="1-4", marks=["一、", "(1)"], levels={2: 2})).data)
    assert text.startswith("一、 Tea\n\n   (1) Green\n\n二、 3.5 kg of rice\n\n三、 1.5 kg of salt")


def test_paragraphs_move_and_go_with_their_tables_and_pictures(report):
    moved = read(edit(report, op("move_paragraphs", paragraphs="6-13", after=15)).data)
    assert moved.index("二、") < moved.index("| 茶叶") < moved.index("[image") < moved.rindex("办公室")
    data = edit(report, op("delete_paragraphs", paragraphs="7-13")).data
    assert not holds(data, "<w:tbl>") and not holds(data, picture())


def test_a_table_gets_three_lines_columns_and_merges(report):
    data = edit(
        report,
        op("merge_cells", table=1, cells="A1:B1"),
        op("insert_column", table=1, after=1, values=[None, "绿茶"]),
        op("delete_columns", table=1, cells="C"),
        op("table", table="all", borders="three_line", header_rows=1, widths_cm=[3, 4, 5], keep_together=True),
    ).data
    assert "| 项目<br>数量 |  | 金额 |\n| --- | --- | --- |\n| 茶叶 | 绿茶 | 40 |" in read(data)
    assert "widths_cm 3 4 5, own borders top bottom, header_rows 1, merged at A1" in formats(data)
    assert "keep_with_next" in line(data, 7) and "keep_with_next" not in line(data, 10)


def test_a_replaced_picture_fits_its_room_and_the_old_one_leaves(report):
    data = edit(report, op("edit_picture", picture=1, path="new.png"), **{"new.png": picture(30, 60)}).data
    assert "1.5 x 3.0 cm" in formats(data) and not holds(data, picture())


def test_a_deck_takes_the_same_operations():
    deck = office.create("pptx", "## Plan\n\n- Hire **ten** people\n- Open\n", {}).data
    edits = [
        op("rewrite", slide=1, paragraphs={2: "招聘**十**人"}),
        op("format", in_style="title", color="#C00000"),
        op("list", slide=1, paragraphs="2-3", marks=["1."]),
        op("link", on="Open", url="https://example.com"),
    ]
    data = edited("pptx", deck, *edits, validate=False).data
    slide = parts(data)["ppt/slides/slide1.xml"].decode()
    assert re.search(r'b="1"[^>]*>(<[^>]*>)*十<', slide) and slide.count("C00000") == 2
    assert "2. Open (https://example.com)" in read(data)


def test_front_matter_sets_up_a_new_file():
    top = "---\ntitle: x\nfooter: {page} / {pages}\nstyles:\n  Heading 1: {color: #C00000, size: 小四}\n"
    top += "page: {orientation: landscape}\n---\n"
    result = office.create("docx", f"{top}# One\n\n\\newpage\n\nTwo", {})
    assert re.search(
        r"landscape(?s:.*)size 12.*#C00000(?s:.*)page_break_before\] Two(?s:.*)NUMPAGES", formats(result.data)
    )
    assert result.notes == ["Left out of the front matter, as a .docx has no such setting: title."]


@pytest.mark.parametrize(
    "markup", ["<center>A</center>", "A[^1]", "$$x^2$$", "[TOC]", "::: note", "```mermaid\nA\n```"]
)
def test_unknown_markup_is_refused(markup):
    with pytest.raises(DocumentError, match="markup is not known"):
        made(markup)


def test_text_that_only_looks_like_markup_stays():
    assert "<name> costs $5 if a<b, </b> [^1]" in read(made("<name> costs $5 if a<b, `</b>` \\[^1]"))


def test_the_official_style_places_a_signature_that_was_pushed_right_with_spaces():
    names = [para(" " * 60 + one) for one in ("市财政局", "华川市交通运输局", "2026年12月28日")]
    data = word(para("2026年1月1日") + para("请审阅。") + para("特此报告") + "".join(names))
    assert "(60 spaces)2026年12月28日" in formats(data)
    data = edit(data, op("restyle", preset="gbt9704")).data
    placed = re.findall(r"align right.*indent_right ([\d.]+)ch.*\] (.*)", formats(data, "1-6"))
    assert placed == [("5.5", "市财政局"), ("3.5", "华川市交通运输局"), ("4", "2026年12月28日")]


@pytest.mark.parametrize(
    "change",
    [
        op("style", name="Heading 1", page_break_before=True),
        op("format", on="Two", page_break_before=True),
        op("restyle", like="house"),
    ],
)
def test_a_typed_break_goes_where_a_heading_now_starts_the_page(change):
    house = edit(made("# A\n\n# B\n"), op("style", name="Heading 1", page_break_before=True)).data
    data = made("# One\n\nText.\n\nMore.\n\n# Two\n")
    typed = docx.Document(io.BytesIO(data))
    for paragraph in typed.paragraphs[-2:]:
        paragraph.insert_paragraph_before().add_run().add_break(docx.enum.text.WD_BREAK.PAGE)
    before, after = (formats(one) for one in (saved(typed), edit(saved(typed), change, house=house).data))
    assert after.count("page break}") == before.count("page break}") - 1 and re.search(r"More\.\n.*Two", after)


def links(data):
    """Return the text and the addresses, whether a link is an element or a field."""
    return re.sub(r"[][ ]", "", read(data))


@pytest.mark.parametrize("on, url", [("Pay", "https://a.example/a"), ("terms", "https://a.example/b"), ("terms", "")])
def test_a_tracked_link_can_be_accepted_or_rejected(on, url):
    data = made("Pay **now**, see [our terms](https://example.com/old).")
    tracked = edited("docx", data, op("link", on=on, url=url, track=True), validate=url.endswith("b")).data
    assert links(edit(tracked, op("reject")).data) == links(data)
    accepted = edit(tracked, op("accept")).data
    assert links(accepted) == links(edit(data, op("link", on=on, url=url)).data) != links(data)
    assert holds(accepted, "example.com/old") == (on == "Pay")


def test_a_tracked_link_that_overlaps_an_old_one_leaves_whole_fields():
    data = made("See [our terms](https://example.com/old).")
    data = edit(data, op("link", on="See our", url="https://a.example", track=True)).data
    data = edit(data, op("link", on="our", url=""), op("accept")).data
    body = parts(data)["word/document.xml"]
    assert body.count(b'"begin"') == body.count(b'"end"') and links(data).endswith("ourterms.")
