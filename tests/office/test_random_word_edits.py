"""Random edits add no schema error, a format changes no text, and a tracked edit can be rejected."""

import random
import re

import pytest

from buddy import office
from buddy.office.errors import DocumentError
from tests.office.edited_files import op, parts, picture
from tests.office.word_reports import formats, typed_report
from tests.support.validator import assert_valid

pytestmark = pytest.mark.usefixtures("no_libreoffice")

MARKDOWN = """# Handbook

Pay within **thirty days**, or see [our terms](https://example.com).

## 一、范围

- One *item*
- Another

| A | B | C |
|---|---|---|
| 1 | 2 | 3 |
| 4 | 5 | 6 |

![A logo](p.png)
"""
FORMATS = {
    **{name: [True, False] for name in ("bold", "italic", "underline", "strike")},
    "color": ["#C00000"],
    "highlight": ["yellow", "#DDEEFF", "none"],
    "script": ["super", "none"],
    "font": ["Arial", "宋体"],
    "east_asian_font": ["楷体"],
    "size": [9, "三号"],
    "align": ["center", "justify"],
    "indent": ["2ch", "-1cm", 0],
    "indent_left": ["1cm"],
    "line_spacing": [1.5, "28pt"],
    "space_after": [6, "1line"],
}
IN_WORD = {"keep_with_next": [True], "fill": ["#EEEEEE"], "line_below": ["#FF0000", "none"]}


def random_edits(chance, kind):
    """Return edits that change only the look, and edits that may change the text."""
    pick, slide = chance.choice, {"slide": chance.randint(1, 2)} if kind == "pptx" else {}
    choices = FORMATS | (IN_WORD if kind == "docx" else {})
    look = {name: pick(choices[name]) for name in chance.sample(sorted(choices), 4)}
    first, other = chance.randint(1, 4 if slide else 16), chance.randint(1, 4 if slide else 16)
    some = {"paragraphs": f"{first}-{first + chance.randint(0, 2)}", **slide}
    target = pick([some, some, {"on": pick(["a", "工作", "thirty"]), "all": True}, {"table": 1, "cells": "1", **slide}])
    table, cells = {"table": 1, **slide}, pick(["A1:B1", "B1:B2", "A1:B2", "B2:C2", "A1:C2"])
    looks = [
        op("format", **target, **look),
        op("format", **target, clear=True),
        op("link", **target, url=pick(["https://example.com/a b", ""])),
        op(
            "table",
            **table,
            borders=pick(["grid", "three_line", "none"]),
            header_rows=pick([0, 1]),
            keep_together=None if slide else True,
        ),
        op("table", **table, cells=cells, fill="#EEEEEE", valign="center", height_cm=1, widths_cm=[3, 4, 5]),
        op("edit_picture", picture=1, width_cm=3, path=pick(["p.png", None]), **slide),
    ]
    texts = [
        op("rewrite", paragraphs={first: pick(["New **bold** words", "", "甲<br>乙"])}, **slide),
        op("replace", old=pick(["within thirty days, or", "请于三十日内"]), new="限 60 天 at most"),
        op("delete_paragraphs", **some),
        op("move_paragraphs", **some, **{pick(["after", "before"]): other}),
        op("list", **some, marks=pick([["1."], ["•"], []])),
        op("insert_column", **table, after=chance.randint(0, 3), values=["New"]),
        op("delete_columns", **table, cells=pick("ABC")),
        op("merge_cells", **table, cells=cells, split=pick([True, False, False])),
    ]
    if kind == "docx":
        section = pick([None, 1, 2])
        looks += [
            op("format", **target, style=pick(["Heading 2", "Title", "Normal"])),
            op("style", name=pick(["Normal", "Heading 1", "摘要"]), **look),
            op("page", section=section, orientation=pick(["landscape", "portrait"]), numbers="i", different_first=True),
            op("break", before=first, kind=pick(["page", "section", "continuous", "none"])),
            op(
                pick(["header", "footer"]),
                text=pick(["", "A\t{page}"]),
                section=section,
                pages=pick([None, "first", "even"]),
            ),
            op("watermark", text=pick(["", "草稿"]), section=section),
            op("link", **some, to=other),
        ]
        texts += [
            op("restyle", **pick([{"preset": "gbt9704"}, {"like": "other.docx"}])),
            op("list", styles=["Heading 1", "Heading 2"], marks=["第一章", "1.1"]),
            op("insert", after=first, markdown="## New\n\nText."),
            op("toc", before=pick([None, first])),
            op("footnote", on=pick(["thirty", "自查"]), text="A note."),
            op("append", path="other.docx"),
        ]
    return looks, texts


def words(data):
    bodies = (
        xml.decode() for name, xml in sorted(parts(data).items()) if re.search(r"/(document|slide\d+)\.xml$", name)
    )
    return "".join(text for xml in bodies for text in re.findall(r"<[wa]:t(?: [^>]*)?>([^<]*)", xml))


def attempt(kind, data, edit, files):
    try:
        return office.edit(kind, data, [edit], files).data
    except DocumentError:  # such as a paragraph that is no longer there
        return data


def edit_at_random(kind, data, seed, count):
    chance, files = random.Random(seed), {"p.png": picture(30, 60)}
    files["other.docx"] = office.create("docx", f"---\nheader: Acme\n---\n{MARKDOWN}", files).data
    for _ in range(count):
        looks, texts = random_edits(chance, kind)
        edit = chance.choice([*looks, *texts]) | {"track": kind == "docx" and chance.random() < 0.3}
        before, data = data, attempt(kind, data, edit, files)
        assert edit["op"] in {one["op"] for one in texts} or words(data) == words(before), edit
    return data


@pytest.mark.parametrize("kind", ["docx", "pptx"])
def test_random_edits_add_no_schema_error_and_a_format_changes_no_text(kind):
    data = typed_report() if kind == "docx" else office.create(kind, MARKDOWN, {"p.png": picture()}).data
    edited = edit_at_random(kind, data, seed=2, count=35)
    assert edited != data
    assert_valid(edited, like=data)


def check_rejection(data, seed):
    looks, texts = random_edits(random.Random(seed), "docx")
    for edit in (*looks, *texts):
        if (
            edit["op"] not in ("style", "restyle", "watermark", "header", "footer", "toc", "append")
            and "styles" not in edit
        ):
            tracked = attempt("docx", data, edit | {"track": True}, {"p.png": picture(30, 60)})
            assert formats(office.edit("docx", tracked, [op("reject")], {}).data) == formats(data), edit


def test_rejecting_a_tracked_edit_brings_back_the_text_and_the_look():
    check_rejection(typed_report(), 3)
