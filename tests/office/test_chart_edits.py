"""Making, changing and deleting charts in workbooks, decks and Word files."""

import io
import random
from xml.etree.ElementTree import fromstring

import openpyxl
import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

from buddy.office import create
from buddy.office.errors import DocumentError
from buddy.office.ooxml import charts
from tests.office.edited_files import edited, op, parts, saved
from tests.office.prose_files import read

SECOND = {"Rate": {"kind": "line", "axis": "secondary"}}
ROWS = [["", "Cost", "Rate"], ["Jan", 10, "10%"], ["=Feb", 20, "25%"]]


def chart_xml(data):
    [xml] = [part for name, part in parts(data).items() if "/charts/chart" in name and name.endswith(".xml")]
    return xml


def kinds(data):
    return [plot.kind for plot in charts.read(fromstring(chart_xml(data))).plots]


def inner_book(data):
    [book] = [part for name, part in parts(data).items() if name.endswith(".xlsx")]
    return openpyxl.load_workbook(io.BytesIO(book))


def last_quarter(change_book=None):
    deck, numbers = pptx.Presentation(), CategoryChartData(number_format="0.0")
    numbers.categories = ["Oldest", "Older"]
    numbers.add_series("Plan", [1, 2])
    numbers.add_series("Actual", [3, 4])
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    chart = shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 0, Cm(20), Cm(12), numbers).chart
    chart.value_axis.maximum_scale = 5
    chart.series[1].format.fill.solid()
    chart.series[1].format.fill.fore_color.rgb = RGBColor(0xAB, 0xCD, 0xEF)
    chart.series[1].points[0].data_label.text_frame.text = "3.0 in the old days"
    if change_book:
        book = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob))
        change_book(book.active)
        chart.part.chart_workbook.update_from_xlsx_blob(saved(book))
    return saved(deck)


def test_new_numbers_keep_each_series_look_and_leave_nothing_of_the_old():
    values = [["", "Actual", "Target", "Extra"], *([f"W{n}", n, n + 1, None] for n in range(7, 10))]
    result = edited("pptx", last_quarter(), op("edit_chart", slide=1, values=values))
    chart = pptx.Presentation(io.BytesIO(result.data)).slides[0].shapes[0].chart
    actual, target, _ = chart.plots[0].series
    assert (actual.name, actual.values, str(actual.format.fill.fore_color.rgb)) == ("Actual", (7, 8, 9), "ABCDEF")
    assert target.values == (8, 9, 10) and chart.value_axis.maximum_scale is None
    sheet = inner_book(result.data).active
    assert [cell.value for cell in sheet[4]] == ["W9", 9, 10, None] and sheet["B2"].number_format == "0.0"
    assert b"Old" not in chart_xml(result.data) and b"old days" not in chart_xml(result.data)
    assert "Actual: Oldest = 3" in result.before and "Actual: W7 = 7" in result.after


@pytest.mark.parametrize(("cell", "source"), [("F1", b"Sheet1!$B$2:$B$4"), ("B4", b"'Chart data 1'!$B$2:$B$4")])
def test_other_cells_of_a_charts_workbook_stay(cell, source):
    deck = last_quarter(lambda sheet: sheet.__setitem__(cell, "my working"))
    values = [["", "Plan"], ["a", 1], ["b", 2], ["c", 3]]
    data = edited("pptx", deck, op("edit_chart", slide=1, values=values), validate=False).data
    book = inner_book(data)
    assert book["Sheet1"][cell].value == "my working" and book.worksheets[-1]["B4"].value == 3
    assert source in chart_xml(data) and book.worksheets[-1]["C1"].value is None


def test_any_run_of_changes_leaves_a_valid_chart_with_its_numbers():
    chance, edits = random.Random(1), []
    options = {
        "labels": [True, False, "named"],
        "colors": [["#112233", "accent4"]],
        "legend": ["top", "none"],
        "title": ["T", ""],
        "size": [9],
    }
    for slide in range(1, 13):
        edits += [op("add_slide", markdown="## T"), op("chart", slide=slide, kind="column", values=ROWS)]
        for kind in chance.choices(["column", "bar", "line", "area", "doughnut", "scatter", "radar"], k=4):
            given = {name: chance.choice(options[name]) for name in chance.sample(sorted(options), 2)}
            if kind in ("column", "area"):
                given |= {"series": SECOND, "stacked": chance.choice([False, True, "percent"]), "y2_axis": {"min": 0}}
            edits.append(op("edit_chart", slide=slide, kind=kind, **given))
    data = edited("pptx", saved(pptx.Presentation()), *edits).data
    for name, xml in parts(data).items():
        if name.startswith("ppt/charts/chart"):
            root = fromstring(xml)
            assert [list(one.values.texts) for plot in charts.read(root).plots for one in plot.series] == [
                ["10", "20"],
                ["0.1", "0.25"],
            ]
            used, there = ({one.get("val") for one in root.iterfind(f".//{{*}}{tag}")} for tag in ("axId", "crossAx"))
            assert used == there


def test_a_workbooks_chart_has_two_axes_and_is_changed_and_deleted():
    book = create("xlsx", "Month,Cost,Rate\nJan,10,10%\nFeb,20,25%\nMar,5,5%", {}).data
    data = edited("xlsx", book, op("chart", kind="column", data="A1:C3", at="E2", labels=True, series=SECOND)).data
    assert kinds(data) == ["bar", "line"] and charts.read(fromstring(chart_xml(data))).axes[3].number_format == "0%"
    change = op("edit_chart", data="A1:C4", at="H5", width_cm=10, y_axis={"title": "Yuan", "max": 30})
    data = edited("xlsx", data, change).data
    [drawn] = openpyxl.load_workbook(io.BytesIO(data)).active._charts
    assert (drawn.anchor._from.col, drawn.anchor.ext.width, drawn.anchor.ext.height) == (7, Cm(10), Cm(9))
    assert kinds(data) == ["bar", "line"] and b"<c:v>Mar</c:v>" in chart_xml(data) and b"Yuan" in chart_xml(data)
    assert not [
        name for name in parts(edited("xlsx", data, op("delete_chart"), validate=False).data) if "chart" in name
    ]


def test_dates_label_a_workbooks_chart_in_their_cells_format():
    book = create("xlsx", "Month,Cost\n2026-07-01,10\n2026-08-01,20", {}).data
    edits = op("format", range="A2:A3", number_format="mmm"), op("chart", kind="column", data="A1:B3", at="E2")
    data = edited("xlsx", book, *edits, validate=False).data
    assert charts.read(fromstring(chart_xml(data))).axes[0].number_format == "mmm"


def test_a_line_lies_above_its_columns_and_their_hidden_axes_keep_their_scales():
    block = "## A\n```chart\ncolumn+line: Sales\nYear,Sales,Margin\nA,12,6%\nB,18,8%\n```"
    root = fromstring(chart_xml(create("pptx", block, {}).data))

    def height(figure, axis):
        assert [axis.find(f"{{*}}{name}").get("val") for name in ("delete", "tickLblPos")] == ["0", "none"]
        low, high = (float(axis.find(f"{{*}}scaling/{{*}}{end}").get("val")) for end in ("min", "max"))
        return (figure - low) / (high - low)

    first, second = root.findall(".//{*}valAx")
    assert height(18, first) + 0.1 < height(0.06, second) < height(0.08, second) < 1
    assert all(plot.labels for plot in charts.read(root).plots)


def test_series_may_lie_in_rows_or_under_years():
    book = create("xlsx", "Item,2025,2026\nTea,1,2\nRice,3,4", {}).data
    for by_rows, names in ((True, "'Tea', 'Rice'"), (False, "'2025', '2026'")):
        change = op("chart", kind="line", data="A1:C3", at="E1", by_rows=by_rows)
        assert names in edited("xlsx", book, change, validate=False).summary


def test_a_word_chart_keeps_text_as_text_and_a_tracked_change_keeps_both():
    data = edited(
        "docx", create("docx", "Intro\n\nEnd", {}).data, op("chart", kind="bar", values=ROWS, after="Intro")
    ).data
    assert inner_book(data).active["A3"].data_type == "s" and "=Feb" in read(data)
    tracked = edited("docx", data, op("edit_chart", values=[["", "Cost"], ["May", 7]], track=True)).data
    assert "May" in read(tracked) and sum(b"=Feb" in part for part in parts(tracked).values()) == 1
    gone = edited("docx", data, op("delete_chart"), validate=False).data
    assert not [name for name in parts(gone) if "chart" in name or "embed" in name]
    assert read(gone).split() == ["Intro", "End"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"chart": 2, "title": "x"}, "has 1 chart"),
        ({}, "Say what to change"),
        ({"series": {"Nope": {"kind": "line"}}}, "It has 'Plan', 'Actual'"),
        ({"series": {"Plan": {"kind": "pie"}}}, "cannot mix"),
        ({"y2_axis": {"min": 0}}, "no y2_axis"),
        ({"y_axis": {"min": 9}}, "less than its max"),
        ({"values": [["", "a"], ["x", "many"]]}, "not a plain number"),
        ({"values": [["", "a"], ["x"]]}, "must have 2 cells"),
    ],
)
def test_a_wrong_change_says_what_is_wrong(fields, message):
    with pytest.raises(DocumentError, match=message):
        edited("pptx", last_quarter(), op("edit_chart", slide=1, **fields))
