"""Filling in Word forms by their labels."""

import pytest

from buddy.office.errors import DocumentError
from tests.office.edited_files import edited, op, parts
from tests.office.long_files import change, field, table
from tests.office.prose_files import para, read, run, word

UNDERLINED = '<w:u w:val="single"/>'
OLD_BOX = field("FORMCHECKBOX", settings='<w:checkBox><w:sizeAuto/><w:default w:val="0"/></w:checkBox>')
OLD_LIST = field("FORMDROPDOWN", settings='<w:ddList><w:listEntry w:val="Cash"/><w:listEntry w:val="Card"/></w:ddList>')
WINGDING = '<w:r><w:sym w:font="Wingdings 2" w:char="00A3"/></w:r>'
MENU = '<w:dropDownList><w:listItem w:displayText="Sales" w:value="s"/></w:dropDownList>'


def control(settings, text="Click here"):
    return f"<w:sdt><w:sdtPr>{settings}</w:sdtPr><w:sdtContent>{run(text)}</w:sdtContent></w:sdt>"


NEW_BOX = control(
    '<b:checkbox xmlns:b="http://schemas.microsoft.com/office/word/2010/wordml"><b:checked b:val="0"/></b:checkbox>',
    "☐",
)
CASES = [
    (para("Name: ______ Surname: ____"), {"name": "Ann", "Surname": "Name"}, "Name: Ann Surname: Name"),
    (para("姓  名：", run("      ", UNDERLINED), "电话："), {"姓名": "李明", "电话": 138}, "姓 名： 李明 电话：138"),
    (para("日期：____年__月__日"), {"日期": "2026-03-01"}, "日期： 2026 年 3 月 1 日"),
    (para("日期：    年   月   日"), {"日期": "2026-03-01"}, "日期：2026年3月1日"),
    (para("Phone: ___ Phone: ___"), {"Phone": [None, "2"]}, "Phone: ___ Phone: 2"),
    (para("Reasons (briefly):") + para("________"), {"Reasons": "None"}, "Reasons (briefly): None"),
    (para("____ (place)"), {"place": "Leeds"}, "Leeds (place)"),
    (table(["Name", "", "Age", ""]), {"Name": "Ann", "Age": 40}, "| Name | Ann | Age | 40 |"),
    (table(["Item", "Cost"], ["", ""], ["", ""]), {"Item": ["Tea", "Milk"], "Cost": 3}, "| Tea | 3 | | Milk | |"),
    (table(["性别", "□男 ☑女"]), {"性别": "男"}, "☑男 □女"),
    (para("Married? Yes ☐ No ☐"), {"Married": "No"}, "Yes ☐ No ☑"),
    (para("Married? Yes ☐ No ☐ (tick one)"), {"No": True}, "Yes ☐ No ☑"),
    (para("性别：□男 □女  婚否：□是 □否") + para("☑属实"), {"性别": "女", "婚否": "否"}, "□男 ☑女 婚否：□是 ☑否 ☑属实"),
    (para("甲方：      乙方："), {"甲方": "华东", "乙方": "华南"}, "甲方：华东 乙方：华南"),
    (para("Diet:") + para("☐ Vegan") + para("☐ Halal"), {"Diet": ["Vegan", "Halal"]}, "☑ Vegan ☑ Halal"),
    (para(WINGDING, "同意 ", WINGDING, "不同意"), {"同意": True}, "☑同意 ☐不同意"),
    (para(NEW_BOX, " I agree to the terms"), {"I agree": True}, "☑ I agree"),
    (table(["Insured", OLD_BOX]), {"Insured": True}, "| Insured | ☑ |"),
    (para("Pay by ", OLD_LIST), {"Pay by": "card"}, "Card[choices: Cash / Card]"),
    (para("Town: ", field("FORMTEXT", "     ", "<w:textInput/>")), {"Town": "Leeds"}, "Town: Leeds"),
    (para(control('<w:alias w:val="Client"/><w:showingPlcHdr/><w:text/>')), {"Client": "Acme"}, "Acme"),
    (para("Team: ", control(f"<w:showingPlcHdr/>{MENU}")), {"Team": "s"}, "Team: Sales[choices: Sales]"),
    (
        para("Due: ", control('<w:showingPlcHdr/><w:date><w:dateFormat w:val="d MMMM yyyy"/></w:date>')),
        {"Due": "2026-03-01"},
        "Due: 1 March 2026",
    ),
]


def words(data):
    return " ".join(read(data).split())


@pytest.mark.parametrize(("body", "values", "expected"), CASES)
def test_an_answer_goes_to_its_label(body, values, expected):
    assert expected in words(change(word(body), op("fill_form", values=values)))


@pytest.mark.parametrize(("body", "values", "expected"), [case for case in CASES if "FORM" not in case[0]][:17])
def test_answers_are_tracked(body, values, expected):
    tracked = change(word(body), op("fill_form", values=values, track=True))
    assert expected in words(change(tracked, op("accept")))
    assert read(change(tracked, op("reject"))) == read(word(body))


def test_every_kind_of_answer_is_valid_and_shows_in_the_preview():
    bodies, values, _ = zip(*CASES[1:3], *CASES[15:], strict=True)
    data = word("".join(bodies) + para("Fax: ____"))
    result = edited("docx", data, op("fill_form", values={key: one[key] for one in values for key in one}))
    assert "Still empty: Fax." in result.summary and "Insured → ☑" in result.after
    assert b'w:fullDate="2026-03-01' in parts(result.data)["word/document.xml"]


def test_a_box_is_ticked_and_cleared():
    data = word(para("unchecked: ", OLD_BOX) + para("checked: ", OLD_BOX) + para("A: □ Yes □ No") + para("B: □ Yes"))
    ticked = change(data, op("tick", on="checked:"), op("tick", on="Yes", occurrence=2))
    assert words(ticked) == "unchecked: ☐ checked: ☑ A: □ Yes □ No B: ☑ Yes"
    cleared = op("tick", on="checked", checked=False), op("tick", on="B", checked=False)
    assert read(change(ticked, *cleared)) == read(data)


@pytest.mark.parametrize(
    ("body", "values", "problem"),
    [
        (para("Name:    Bo"), {"Name": "Ann"}, "replace"),
        (para("Name: ___"), {"Age": 3}, "empty place are: Name"),
        (table(["Name", "Bo"]), {"Name": "Ann"}, "set_cells"),
        (para("Phone: ___ Phone: ___"), {"Phone": "1"}, "occurs 2 times"),
        (para("Sex: □ Male □ Female"), {"Sex": "M"}, "boxes: Male, Female"),
        (para("Team: ", control(MENU)), {"Team": "IT"}, "choices: Sales"),
    ],
)
def test_an_answer_without_one_clear_place_is_refused(body, values, problem):
    with pytest.raises(DocumentError, match=problem):
        change(word(body), op("fill_form", values=values))
