"""What is deleted from a Word file or a deck leaves every byte of it, and nothing else does."""

import random
import re

import pytest
from lxml import etree

from buddy.office import create
from buddy.office.ooxml.package import Package
from tests.office.edited_files import edited, op, parts, saved
from tests.office.prose_files import para, read, run, word, word_parts, xml, zipped
from tests.office.rich_files import (
    RELATED,
    Word,
    chart,
    field,
    holding,
    marked_picture,
    markup,
    presentation,
    row,
    table,
)
from tests.support.validator import assert_valid

IN_TEXT = ("text", "link", "field", "bookmark", "comment", "footnote", "control")
KINDS = (*IN_TEXT, "picture", "chart")


@pytest.mark.parametrize("seed", range(8))
def test_what_is_deleted_from_a_word_file_leaves_it(seed):
    chance = random.Random(seed)
    kinds = chance.sample(KINDS * 2, 2 * len(KINDS))
    words = [f"zq{kind}{number}q" for number, kind in enumerate(kinds)]
    file = Word("".join(chart(one) for one in words if "chart" in one))
    body, edits, doomed = "", [], set(chance.sample(words, len(words) // 2))
    for number, (kind, secret) in enumerate(zip(kinds, words, strict=True)):
        shown, name = (secret if kind == "text" else f"Item {number}."), f"Row {number}."
        content = getattr(file, kind)(shown, secret)
        ways = {
            "rows": op("delete_rows", on=name),
            "reject": op("reject", author=f"Author {number}"),
            "replace": op("replace", old=shown, new=""),
            "cells": op("set_cells", on=name, right=1, values=[[""]]),
        }
        way = chance.choice(list(ways)[: 4 if kind in IN_TEXT else 2])
        line = row(name, para(content))
        if way == "reject":
            line = line.replace(
                "<w:tr>", f'<w:tr><w:trPr><w:ins w:id="{900 + number}" w:author="Author {number}"/></w:trPr>'
            )
        body += (para(content) if way == "replace" else table(row("Heading", "b"), line)) + para("Between")
        if secret in doomed and way != "reject" and chance.random() < 0.4:
            edits += [ways[way] | {"track": True}, op("accept", author="Buddy")]
        elif secret in doomed:
            edits.append(ways[way])
    data = file.save(body)
    after = edited("docx", data, *edits, validate=not seed).data
    assert all(holding(data, one) for one in words)
    assert {one for one in words if not holding(after, one)} == doomed


@pytest.mark.parametrize("seed", range(8))
def test_a_deleted_slide_leaves_the_deck(seed):
    chance, numbers = random.Random(seed), range(1, 6)
    bodies = (
        chart("zq{0}qchart"),
        "![zq{0}qalt]({0}.png)",
        "- [link](https://example.com/zq{0}q)",
        "| zq{0}q |\n|-|\n| b |",
    )
    markdown = "".join(
        f"## zq{n}qtitle\n\n{chance.choice(bodies).format(n)}\n\nNotes: zq{n}qnotes\n\n" for n in numbers
    )
    made = presentation(markdown, **{f"{n}.png": marked_picture(f"zq{n}q") for n in numbers})
    entries = dict(zip(numbers, made.element.sldIdLst, strict=True))
    for slide in made.slides:
        slide.shapes.title.click_action.target_slide = chance.choice(list(made.slides))
    shows = (
        f'<p:custShow name="zq{n}q" id="{n}"><p:sldLst><p:sld r:id="{one.rId}"/></p:sldLst></p:custShow>'
        for n, one in entries.items()
    )
    made.element.find("{*}notesSz").addnext(*markup(f"<p:custShowLst>{''.join(shows)}</p:custShowLst>"))
    sections = "".join(
        f'<section name="zq{n}q"><sldIdLst><sldId id="{one.id}"/></sldIdLst></section>' for n, one in entries.items()
    )
    listing = f'<sectionLst xmlns="http://schemas.microsoft.com/office/powerpoint/2010/main">{sections}</sectionLst>'
    made.element.extend(
        markup(f'<p:extLst><p:ext uri="{{521415D9-36F7-43E2-AB2F-B90AF26B5E84}}">{listing}</p:ext></p:extLst>')
    )
    comments = (op("comment", on=f"zq{n}qtitle", text=f"zq{n}q?", author=f"zq{n}q") for n in numbers)
    package = Package(edited("pptx", saved(made), *comments, validate=False).data)
    doomed = chance.sample(numbers, chance.randint(1, 4))
    package.relate(
        "", "thumbnail", package.add("docProps/thumbnail.png", marked_picture(f"zq{doomed[0]}q"), "image/png")
    )
    package.xml("docProps/app.xml").find("{*}TitlesOfParts")[0][0].text = f"zq{doomed[0]}q"
    package.xml("docProps/core.xml").find("{*}title").text = f"zq{doomed[0]}qtitle"
    data = zipped({name: package.read(name) for name in package.parts})
    after = edited("pptx", data, op("delete_slides", slides=",".join(map(str, doomed))), validate=not seed).data
    assert {n for n in numbers if not holding(after, f"zq{n}q")} == set(doomed)
    assert read(after).count("comment by") == len(numbers) - len(doomed)


def test_text_deleted_from_a_slide_takes_its_links_along():
    data = saved(presentation("## A\n\n- [pay](https://example.com/zq)\n\nNotes: zq"))
    after = edited("pptx", data, op("replace", old="pay", new=""), op("notes", slide=1, text="new")).data
    assert not holding(after, "zq") and "Notes: new" in read(after)


def test_what_an_edit_adds_and_another_deletes_is_not_saved():
    added = op("picture", path="p", after="cell", in_cell=True), op("comment", on="cell", text="zq")
    link = op("insert", markdown="[a](https://example.com/zq)", after="cell", in_cell=True)
    data = Word().save(table(row("head"), row("cell")) + "<w:p/>")
    assert not holding(
        edited("docx", data, *added, link, op("delete_rows", on="cell"), p=marked_picture("zq")).data, "zq"
    )


def test_a_comment_and_a_cited_bookmark_outlast_a_change_of_their_text():
    file = Word()
    data = file.save(
        para(file.comment("thirty days", "why")) + para(file.bookmark("Terms", "mark")) + para(field("REF mark", "3"))
    )
    after = edited(
        "docx", data, op("replace", old="thirty days", new="a month"), op("replace", old="Terms", new="Rules")
    ).data
    assert "(why) why" in read(after) and b'w:name="mark"' in parts(after)["word/document.xml"]


def test_smart_art_goes_with_its_drawing_and_a_stray_part_stays():
    diagram = '<w:r><w:drawing><d:relIds r:dm="diagramData"/></w:drawing></w:r>'
    model = xml("d:dataModel", '<x:dataModelExt relId="diagramDrawing"/>zq')
    members = word_parts(
        table(row("a"), row("b", para(diagram))), diagramData=model, diagramDrawing=xml("x:drawing", "zq")
    )
    after = edited("docx", zipped(members | {"stray.bin": "kept"}), op("delete_rows", on="b"), validate=False).data
    assert not holding(after, "zq") and holding(after, "kept")


def test_a_section_takes_its_header_along():
    section = '<w:sectPr><w:headerReference r:id="header"/></w:sectPr>'
    ending = f'<w:pPr><w:rPr><w:del w:id="1" w:author="A"/></w:rPr>{section}</w:pPr>'
    data = word(para(ending, "a") + para("b"), header=xml("w:hdr", para(run("zq"))))
    assert not holding(edited("docx", data, op("accept"), validate=False).data, "zq")


def test_a_new_file_has_nothing_of_its_templates_content():
    file = Word(chart("zq"))
    template = file.save("".join(para(getattr(file, kind)("zq", "zq")) for kind in KINDS))
    assert not holding(create("docx", "---\ntemplate: t.docx\n---\nNew", {"t.docx": template}).data, "zq")
    package = Package(saved(presentation(f"## zq\n\n{chart('zq')}")))
    link = package.relate("ppt/viewProps.xml", "slide", "ppt/slides/slide1.xml")
    etree.SubElement(package.xml("ppt/viewProps.xml"), "sld", {f"{{{RELATED}}}id": link})
    new = create("pptx", "---\ntemplate: t.pptx\n---\n## New\n\n- a", {"t.pptx": package.save({})}).data
    assert not holding(new, "zq")
    assert_valid(new)


@pytest.mark.parametrize("writer", ["docx", "pptx"])
def test_a_new_file_has_no_schema_error(writer):
    charts = "".join(chart("a").replace("column", kind) for kind in ("column", "bar", "line", "area"))
    text = "# T\n\n## A\n\n**b** [`c`](https://example.com)\n\n> q\n\n- a\n  1. b\n\n---\n\n"
    text += "| a |\n|-:|\n| 1 |\n\n![c](p.png)\n\n"
    assert_valid(create(writer, f"{text}{charts}```chart\npie: P\nA,B\nx,1\n```", {"p.png": marked_picture("a")}).data)


def test_a_new_slides_id_is_free_and_in_range():
    made = presentation("## A\n\n- a\n\n## B\n\n- b")
    made.element.sldIdLst[1].set("id", str(2**31 - 1))
    after = edited("pptx", saved(made), op("copy_slide", slide=1), op("add_slide", markdown="## C\n\n- c")).data
    assert sorted(map(int, re.findall(rb'sldId id="(\d+)"', parts(after)["ppt/presentation.xml"]))) == [
        256,
        257,
        258,
        2**31 - 1,
    ]


def test_a_deleted_link_leaves_the_list_of_links_in_the_properties():
    file = Word()
    members = parts(file.save(para(file.link("Gone", "zqsecret")) + para("Stays")))
    types = "http://schemas.openxmlformats.org/officeDocument/2006/docPropsVTypes"
    vector = f'<vector xmlns="{types}" size="1" baseType="lpwstr">'
    listing = f"<HLinks>{vector}<lpwstr>https://example.com/zqsecret</lpwstr></vector></HLinks></Properties>"
    members["docProps/app.xml"] = members["docProps/app.xml"].replace(b"</Properties>", listing.encode())
    assert "docProps/app.xml" in holding(zipped(members), "zqsecret")
    assert not holding(edited("docx", zipped(members), op("replace", old="Gone", new="")).data, "zqsecret")
