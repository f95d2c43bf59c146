"""An animation follows its bullet, and goes with its shape."""

import io

import pptx
import pytest

from tests.office.edited_files import edited, op, parts, saved
from tests.office.rich_files import markup, presentation

BULLETS = {"Hire people": "1", "Train them": "2", "Launch it": "3"}


def animated(markdown, *targets):
    """A slide whose last shape has a click for each target, as PowerPoint saves them. Each has its own presetID."""
    made = presentation(markdown)
    shape = next(one.shape_id for one in made.slides[0].shapes if one.name.startswith(("Content", "Table")))
    clicks = "".join(
        f'<p:par><p:cTn id="{n}0"><p:childTnLst><p:par><p:cTn id="{n}1"><p:childTnLst><p:par>'
        f'<p:cTn id="{n}2" presetID="{n}" grpId="0" nodeType="clickEffect"><p:childTnLst><p:set><p:cBhvr>'
        f'<p:cTn id="{n}3"/><p:tgtEl><p:spTgt spid="{shape}">{target}</p:spTgt></p:tgtEl></p:cBhvr></p:set>'
        + "</p:childTnLst></p:cTn></p:par>"
        * 3
        for n, target in enumerate(targets, 1)
    )
    timing = (
        '<p:timing><p:tnLst><p:par><p:cTn id="1" nodeType="tmRoot"><p:childTnLst><p:seq>'
        f'<p:cTn id="2" nodeType="mainSeq"><p:childTnLst>{clicks}</p:childTnLst></p:cTn>'
        "</p:seq></p:childTnLst></p:cTn></p:par></p:tnLst>"
        f'<p:bldLst><p:bldP spid="{shape}" grpId="0" build="p"/></p:bldLst></p:timing>'
    )
    made.slides[0].element.extend(markup(timing))
    return saved(made)


@pytest.fixture(scope="module")
def deck():
    ranges = (f'<p:txEl><p:pRg st="{n}" end="{n}"/></p:txEl>' for n in range(3))
    return animated("## T\n\n" + "".join(f"- {text}\n" for text in BULLETS), *ranges)


def clicks(data):
    """Return the bullet and the effect of each click on the last slide."""
    slide = list(pptx.Presentation(io.BytesIO(data)).slides)[-1]
    bullets, ids = slide.placeholders[1].text.split("\n"), slide.element.xpath("//p:cTn/@id")
    assert len(set(ids)) == len(ids)
    steps = slide.element.xpath("//p:cTn[@nodeType='mainSeq']/p:childTnLst/p:par")
    return [(bullets[int(one.find(".//{*}pRg").get("st"))], one.xpath(".//@presetID")[0]) for one in steps]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([("Train them", "")], [("Hire people", "1"), ("Launch it", "3")]),
        ([("Hire people", ""), ("Train them", "Rest")], [("Rest", "2"), ("Launch it", "3")]),
        ([("Hire people\nTrain them", "Train us")], [("Train us", "2"), ("Launch it", "3")]),
        ([("Hire", "Plan\nHire")], [("Plan", "1"), *BULLETS.items()]),
        ([("it", "it\nSell"), ("Hire people", "")], [("Train them", "2"), ("Launch it", "3"), ("Sell", "3")]),
    ],
)
def test_an_effect_follows_its_bullet_on_a_copy_too(deck, changes, expected):
    edits = (op("replace", old=old, new=new, slide=2) for old, new in changes)
    assert clicks(edited("pptx", deck, op("copy_slide", slide=1), *edits, validate=len(changes) > 1).data) == expected


def test_a_deleted_shape_takes_its_effects_along(deck):
    data = edited("pptx", deck, op("delete_shapes", slide=1, shapes=3), validate=False).data
    assert b"spTgt" in parts(deck)["ppt/slides/slide1.xml"] and b"timing" not in parts(data)["ppt/slides/slide1.xml"]


def test_the_last_effect_takes_the_timing_along(deck):
    emptied = edited("pptx", deck, op("replace", old="\n".join(BULLETS), new=""))
    without_table = edited(
        "pptx", animated("## T\n\n| a |\n|-|\n| b |", ""), op("delete_rows", on="a", count=2, occurrence=1)
    )
    assert not any(b"timing" in parts(one.data)["ppt/slides/slide1.xml"] for one in (emptied, without_table))
