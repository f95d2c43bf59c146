"""Shapes, connectors, designs and the check of a slide's layout."""

import copy
import io
import math
import random

import pptx
import pytest
from pptx.util import Cm, Pt

from buddy.office import create
from buddy.office.errors import DocumentError
from buddy.office.pptx import layout_check
from buddy.office.pptx.deck import Deck
from tests.office.edited_files import edited, op, parts, picture, saved
from tests.office.prose_files import read

LONG = "A sentence that is far too long. "
BLOCKS = """# Cover
## Cards
```cards
Revenue | 82.4m | up 18%
毛利率 | 41% | 1. 提升三个点
```
> The point.

Source: accounts
## Steps
```steps
Hire | Ten people | By May
Open
```
## Columns
```columns
### Build
- Control
### Buy
- Speed
```
## Number
```number
38% | of orders
```
- Twice as often
- At lower cost
## Timeline
```timeline
Jan | One
Feb | Two | Detail
Mar | Three
Apr | Four
```
## Both
```chart table
column+line: Sales
Quarter,Sales,Margin
Q1,30,38%
Q2,34,41%
```
## Points
- One
- Two
"""


@pytest.fixture(scope="module")
def blank():
    return create("pptx", "## Title", {}).data


@pytest.fixture(scope="module")
def designed():
    return create("pptx", f'---\ntheme: teal\naccent: "#C00000"\n---\n{BLOCKS}', {}).data


def edit(data, *edits, **files):
    return edited("pptx", data, *edits, validate=False, **files)


def shapes(data, number=1):
    return {shape.name: shape for shape in pptx.Presentation(io.BytesIO(data)).slides[number - 1].shapes}


def box(name, *sides, **fields):
    return op("shape", **{"slide": 1, "kind": "rect", "name": name, "box": list(sides)} | fields)


def connect(start, end, **fields):
    return op("connect", slide=1, to=end, **{"from": start}, **fields)


def ends(connector):
    """Return where a connector starts and ends, as PowerPoint works it out from its frame."""
    frame = connector.element.spPr.xfrm
    x, y, angle = frame.cx / 2 * (1 - 2 * frame.flipH), frame.cy / 2 * (1 - 2 * frame.flipV), math.radians(frame.rot)
    x, y = x * math.cos(angle) - y * math.sin(angle), x * math.sin(angle) + y * math.cos(angle)
    return [(frame.x + frame.cx / 2 + side * x, frame.y + frame.cy / 2 + side * y) for side in (-1, 1)]


def site(shape, number):
    across, down = [(0.5, 0), (0, 0.5), (0.5, 1), (1, 0.5)][number]
    return shape.left + across * shape.width, shape.top + down * shape.height


def test_a_connector_ends_on_its_sites_also_after_a_move(blank):
    for seed in range(16):
        chance = random.Random(seed)
        a, b, moved = ([chance.randint(5, 80), chance.randint(20, 80), 12, 10] for _ in range(3))
        sides = {key: chance.choice([None, "top", "left", "bottom", "right"]) for key in ("from_side", "to_side")}
        move = [op("edit_shape", slide=1, shape="b", box=moved)] * (seed % 2)
        found = shapes(edit(blank, box("a", *a), box("b", *b), connect("a", "b", **sides), *move).data)
        connector = list(found.values())[-1]
        for point, name, end in zip(
            ends(connector), "ab", connector.element.xpath(".//a:stCxn|.//a:endCxn"), strict=True
        ):
            assert int(end.get("id")) == found[name].shape_id
            assert math.dist(point, site(found[name], int(end.get("idx")))) < Pt(1), seed


def test_a_flow_chart_is_drawn_in_one_edit_and_listed(blank):
    row = [box(name, 10 + 30 * at, 40, 15, 12, text=name.upper()) for at, name in enumerate("abc")]
    decorate = op("background", slides=1, fill=["#DDEBF7", "background"]), op("page", width_cm=30, numbers="all")
    result = edited("pptx", blank, *row, connect("a", "b"), connect("c", "a", text="No", dash=True), *decorate)
    xml = parts(result.data)["ppt/slides/slide1.xml"]
    assert b"straightConnector1" in xml and b"bentConnector3" in xml  # the second goes round b
    assert "Layout" not in result.summary and "joined to: “B”" in result.after
    ids = {name: shape.shape_id for name, shape in shapes(result.data).items()}
    listing = read(result.data, formats=True)
    assert f"id {ids['b']}: rect [40, " in listing and f"from {ids['c']}, to {ids['a']}" in listing
    left = shapes(edit(result.data, op("delete_shapes", slide=1, shapes="c")).data)
    assert sum("onnector" in name for name in left) == 1


@pytest.mark.parametrize(("kind", "number", "across"), [("can", 2, 0), ("teardrop", 4, 0), ("chevron", 1, 0.5)])
def test_a_connector_takes_the_presets_own_site(blank, kind, number, across):
    edits = box("a", 5, 40, 10, 10), box("b", 50, 40, 20, 10, kind=kind), connect("a", "b")
    *_, target, connector = shapes(edit(blank, *edits).data).values()
    assert connector.element.xpath(".//a:endCxn/@idx") == [str(number)]
    assert abs(ends(connector)[1][0] - target.left - across * target.height) < Pt(1)


def test_a_label_keeps_off_a_leg_that_another_connector_shares(blank):
    boxes = box("a", 60, 75, 16, 10), box("b", 20, 75, 16, 10), box("c", 20, 25, 16, 10)
    back = connect("a", "c", text="Back", from_side="left", to_side="bottom")
    found = shapes(edit(blank, *boxes, connect("a", "b"), back).data)
    [label] = [shape for name, shape in found.items() if name.startswith("Label")]
    assert label.top + label.height < found["a"].top


@pytest.mark.parametrize(("left", "is_cut"), [(42, True), (70, False)])
def test_a_connector_that_runs_through_a_shape_is_told(blank, left, is_cut):
    boxes = box("a", 5, 22, 10, 10), box("b", 80, 80, 10, 10), box("c", left, 45 if is_cut else 35, 10, 20, text="C")
    summary = edit(blank, *boxes, connect("a", "b", kind="straight")).summary
    assert ("runs through rect" in summary) == is_cut


def test_a_connector_meets_a_shape_that_was_added_since_the_last_one(blank):
    boxes, line = (box("a", 5, 22, 10, 10), box("b", 80, 80, 10, 10)), connect("a", "b", kind="straight")
    assert edit(blank, *boxes, line, box("c", 42, 45, 10, 20), line).summary.count("runs through rect") == 1


def test_figures_with_units_fit_their_cards():
    cards = "\n".join(f"指标 | {figure} | 同比增长14%" for figure in ("18.6亿元", "1.52亿元", "97.3%", "4,200家"))
    made = create("pptx", f"## 标题\n```cards\n{cards}\n```\n- 一\n- 二\n- 三", {})
    assert "Layout" not in " ".join(made.notes)
    card = shapes(made.data)["97.3%"]
    room = card.width - 2 * card.text_frame.margin_left
    assert card.text_frame.paragraphs[0].runs[0].font.size * 3.47 < room  # its ems in DejaVu Sans Bold


def test_only_what_this_edit_broke_is_told(blank):
    broken = edit(blank, box("a", 10, 30, 12, 5, text=LONG * 20), box("b", 95, 80, 20, 10, text="B"))
    assert "overflows" in broken.summary and '"B" runs off the slide' in broken.summary and "not fit" in broken.after
    later = edit(
        broken.data, box("panel", 40, 30, 40, 40), box("on", 45, 35, 9, 9, text="On"), op("copy_slide", slide=1)
    )
    assert "overflows" not in later.summary.partition("Slide 2")[0] and "overlaps" not in later.summary
    assert '"X" overlaps rect' in edit(later.data, box("x", 50, 40, 9, 9, text="X")).summary
    assert {one.kind for one in layout_check.check(Deck(broken.data))[1]} >= {"overflow", "outside"}


def test_a_table_and_a_text_that_grow_are_fitted():
    deck = create(
        "pptx", "## T\n|a|b|\n|-|-|\n|x|1|\n|y|2|\n|z|3|\n\n## C\n```cards\nA | short\nB | text\n```", {}
    ).data
    result = edit(deck, op("insert_rows", on="z", values=[["n", "4"]] * 9), op("replace", old="short", new=LONG * 11))
    table = shapes(result.data)["Table 3"]
    assert table.top + sum(row.height for row in table.table.rows) < Pt(505) and "Layout" not in result.summary
    assert b"fontScale" in parts(result.data)["ppt/slides/slide2.xml"]
    assert "runs off" in edit(deck, op("insert_rows", on="z", values=[["n", "4"]] * 40)).summary


def test_a_picture_is_swapped_unstretched_and_moved_to_another_slide(blank):
    old = picture(60, 30)
    deck = edit(
        blank, op("picture", slide=1, path="a", name="p", box=[0, 20, 50, 50]), op("copy_slide", slide=1), a=old
    )
    swap = op("edit_shape", slide=1, shape="p", path="b", to_slide=2)
    data = edited("pptx", deck.data, op("delete_shapes", slide=2, shapes="p"), swap, b=picture(30, 60)).data
    moved = shapes(data, 2)["p"]
    assert moved.image.size == (30, 60) and abs(moved.height - 2 * moved.width) < 3
    assert "p" not in shapes(data) and old not in parts(data).values()


def test_a_shape_in_a_group_is_placed_on_the_slide():
    deck = pptx.Presentation()
    group = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_group_shape()
    for name, left in (("a", 0), ("b", 4)):
        group.shapes.add_shape(1, Cm(left), 0, Cm(2), Cm(2)).name = name
    group.width *= 2
    data = edit(saved(deck), op("edit_shape", slide=1, shape="a", box=[50, 50, 10, 10], text="A")).data
    assert "rect [50, 50, 10, 10]" in (listing := read(data, formats=True)) and '"b" [31.5, 0, 15.7, 10.5]' in listing


def test_blocks_become_shapes_in_the_themes_colours(designed):
    assert not layout_check.check(Deck(designed)) and b'val="C00000"' in parts(designed)["ppt/theme/theme1.xml"]
    slides = [part for name, part in parts(designed).items() if name.startswith("ppt/slides/slide")]
    assert len(slides) == 8 and not any(b"srgbClr" in xml or b"```" in xml for xml in slides)
    texts = [shape.text_frame.text for shape in shapes(designed, 2).values() if shape.has_text_frame]
    assert {"82.4m", "1. 提升三个点", "The point.", "Source: accounts"} <= set(texts)
    chart, table = (shape for shape in shapes(designed, 7).values() if not shape.has_text_frame)
    assert chart.left + chart.width < table.left and table.table.cell(2, 2).text == "41%"
    assert pptx.Presentation(io.BytesIO(designed)).slides[7].slide_layout.name == "Key Points"


def test_a_heading_with_no_text_makes_a_blank_slide():
    [slide] = pptx.Presentation(io.BytesIO(create("pptx", "##", {}).data)).slides
    assert slide.slide_layout.name == "Blank" and not slide.shapes


def test_many_entries_run_on_and_wrong_settings_are_named():
    assert "takes 2 slides" in create("pptx", "## T\n```steps\n" + "Go\n" * 8 + "```", {}).notes[0]
    for text, message in (("---\ntheme: pink\n---\n## T", "navy, teal"), ("## T\n```cards\n```", "Revenue")):
        with pytest.raises(DocumentError, match=message):
            create("pptx", text, {})


def other_deck():
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[1]) for _ in range(2))
    first.shapes.title.text, first.placeholders[1].text, second.shapes.title.text = "Theirs", "A point", "Secret"
    font = first.shapes.title.text_frame.paragraphs[0].runs[0].font
    font.name, font.size = "Comic Sans MS", Pt(60)
    first.shapes.title.click_action.target_slide = second
    first.placeholders[1].text_frame.paragraphs[0].runs[0].hyperlink.address = "file:///C:/run.exe"
    first.shapes.add_ole_object(io.BytesIO(b"payload"), "Package", 0, Cm(16), icon_file=io.BytesIO(picture()))
    footer = copy.deepcopy(deck.slide_layouts[1].placeholders[3].element)
    first.shapes.element.append(footer)
    first.shapes[-1].text, footer.nvSpPr.cNvPr.id = "Confidential", 50
    first.notes_slide.notes_text_frame.text = "Their notes"
    return saved(deck)


def test_appended_slides_take_this_look_and_bring_nothing_that_runs(designed):
    result = edited("pptx", designed, op("append", path="o", slides=1, after=1), o=other_deck())
    deck, everything = pptx.Presentation(io.BytesIO(result.data)), b"".join(parts(result.data).values())
    assert len(deck.slide_masters) == 1 and deck.slides[1].shapes.title.text == "Theirs"
    assert deck.slides[1].notes_slide.notes_text_frame.text == "Their notes" and "embedded objects" in result.summary
    assert "Confidential" in read(result.data, pages="2")
    assert not [word for word in (b"Secret", b"payload", b"run.exe", b"Comic") if word in everything]


@pytest.mark.parametrize("with_logo", [1, 3])
def test_restyle_names_a_logo_that_is_drawn_on_most_slides(with_logo):
    deck = pptx.Presentation()
    slides = [deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(4)]
    for slide in slides[-with_logo:]:
        slide.shapes.add_picture(io.BytesIO(picture()), Cm(22), Cm(1), Cm(2))
    summary = edited("pptx", saved(deck), op("restyle", preset="teal")).summary
    assert ("on slide 2, and on 2 more" in summary) == ("delete_shapes" in summary) == (with_logo == 3)


def test_restyle_takes_the_look_and_none_of_the_content(designed):
    data = edited(
        "pptx", designed, op("restyle", like="o"), op("theme", colors={"accent2": "#010203"}), o=other_deck()
    ).data
    deck, everything = pptx.Presentation(io.BytesIO(data)), b"".join(parts(data).values())
    assert deck.slide_width == pptx.Presentation().slide_width and len(deck.slide_masters) == 1
    assert b"Theirs" not in everything and b"C00000" not in everything and b"010203" in everything
    assert set(read(designed).split()) - set(read(data).split()) == {"‹#›"}
    assert not any(one.kind == "outside" for found in layout_check.check(Deck(data)).values() for one in found)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (box("a", 1, 1, 0, 5), "needs a size"),
        (box("a", 1, 1, 5, 5, kind="blob"), "DrawingML preset"),
        (box("a", 1, 1, 5, 5, fill="blueish"), "accent1"),
        (connect(2, "nobody"), "no shape 'nobody'.*title 2"),
        (op("add_slide", markdown="## A\n\n<b>bold</b>"), "markup is not known: HTML"),
        (op("append", path="o"), "not a .pptx"),
    ],
)
def test_a_wrong_edit_says_what_is_wrong(blank, change, message):
    with pytest.raises(DocumentError, match=message):
        edit(blank, change, o=picture())
