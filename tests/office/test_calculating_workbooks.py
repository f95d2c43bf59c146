"""A saved result is the one that Excel would give, or else there is none and the model is told."""

import io
import re
from functools import partial

import pypdf
import pytest

from buddy.office import converting, libreoffice
from buddy.office.xlsx.calculation.disputes import SETTLED
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.results import with_results
from tests.support import workbooks
from tests.support.workbooks import build, column, grid, op, parts, read, repacked

edit = partial(workbooks.edit, validate=False)

MESSY = [
    ["Pear", 2.5, 45350, "east", 1, "1001", 0.02, "1,200", "3-1-21"],
    ["apple", -1.005, 45351, "East", 2, "1002", 0.08, 4.35, "3-1-21"],
    ["kiwi", None, 45382, "west", 4, "1001", 0.12, None, "3-2-21"],
    ["fig", "n/a", 45657, None, 8, None, ("=NA()", "#N/A")],
    [None, 1234.565, 36526, "we*", 1600],
    ["apple", 0, 45016, "east", 32],
]
COMMON = """
    COUNTIF(G1:G3,">5%") → 2 | SUMIF(E:E,">1,000") → 1600 | SUMIF(F1:F3,1001,E1:E3) → 5 | SUMIFS(E1:E3,I1:I3,44256) → 3
    COUNTIFS(C:C,">=2024-03-01") → 2 | AVERAGEIF(E1:E4,">$2") → 6 | AVERAGEIFS(E:E,A:A,"apple") → 17 | H1*1 → 1200
    MAXIFS(E:E,D:D,"east") → 32 | MINIFS(E:E,D:D,"east") → 1 | SUMIF(D1:D6,"east",E1) → 35 | COUNTIF(G1:G4,"#N/A") → 1
    SUMIFS(G:G,G:G,"<>#N/A") → 0.22 | COUNTIFS(G1:G4,"<>#N/A") → 3 | SUMIFS(G1:G4,G1:G4,"<>#N/A",G1:G4,">-9") → 0.22
    SUMIF(G1:G4,"<>#N/A") → 0.22 | COUNTIF(G1:G4,"<>#N/A") → 3 | INT(H2*100) → 435 | ROUNDDOWN(H2*100,0) → 435
    ROUND(B2,2) → -1.01 | ROUNDUP(0.1+0.2,1) → 0.3 | TRUNC(H2*100) → 435 | MOD(-7,3) → 2 | CEILING(B1,2) → 4
    FLOOR(B1,2) → 2 | MROUND(E4,5) → 10 | IF(0.1+0.2=0.3,1,2) → 1 | 1/3&"x" → 0.333333333333333x | LEN(1/3) → 17
    CONCAT(A1:B1) → Pear2.5 | CONCATENATE(A1,E1) → Pear1 | LEFT(A1,2)&MID(A2,2,2)&RIGHT(A3) → Peppi
    TEXTJOIN(",",,D3:D5) → west,we* | TEXTJOIN(",",TRUE,IF(E1:E6>3,A1:A6,"")) → kiwi,fig,apple | SEARCH("p?e",A2) → 3
    IF(AND(A1:A6<>""),1,2) → 2 | IF(OR(E1:E6>999),1,2) → 1 | AVERAGE(IF(E1:E2=1,B1:C2)) → 22676.25
    TEXT(B2,"0.00;(0.00)") → (1.01) | TEXT("19900102","0-00-00") → 1990-01-02 | FIXED(B5,1)&"!" → 1,234.6!
    DOLLAR(B5) → $1,234.57 | VALUE("5%") → 0.05 | NUMBERVALUE("1,5",",") → 1.5 | DATEVALUE("2024-03-01") → 45352
    SUBTOTAL(9,E1:E3) → 7 | AGGREGATE(14,6,E1:E6/(D1:D6="east"),1) → 32 | SUM(INDEX(A1:E3,0,5)) → 7
    VLOOKUP("p*",A:E,2,0) → 2.5 | VLOOKUP("west",IF({1,0},D1:D6,E1:E6),2,0) → 4 | XLOOKUP(5,E:E,A:A,,-1) → kiwi
    INDEX(E1:E6,MATCH(1,(A1:A6="apple")*(E1:E6>3),0)) → 32 | LOOKUP(2,1/(D1:D6="east"),E1:E6) → 32
    SUMPRODUCT(F1:F3,E1:E3) → 0 | SUM(SUMIF(A1:A2,"apple",OFFSET(A1:A2,,{2,4}))) → 45353 | SUM(Data:Last!E1) → 11
    SUMPRODUCT(SUMIF(INDIRECT({"Data","Last"}&"!E1"),">0")) → 11 | SUM(SEQUENCE(,3)) → 6 | ROW()-ROW()+COLUMN() → 11
    COUNTA(UNIQUE(FILTER(A1:A6,A1:A6<>""))) → 4 | INDEX(SORT(E1:E6,,-1),2) → 32 | INDEX(SORTBY(A1:A4,E1:E4,-1),1) → fig
    LET(r,IRR({-100,110}),ROUND(r,4)) → 0.1 | LET(f,LAMBDA(x,x*2),f(3)) → 6 | FORMULATEXT(G4)&"" → =NA() | Twice → 4
    SUM(GROUPBY(D1:D3,E1:E3,SUM,,0)) → 7 | SUM(PIVOTBY(D1:D3,F1:F3,E1:E3,SUM,,0,,0)) → 7 | SUM(@E1,1) → 2 | Left → 0
    SUM(E1,IF(E2>0,A1,0)) → 1
"""
LACKING = """
    ASC("a") → a | CEILING.MATH(2.1) → 3 | FLOOR.MATH(-2.1) → -3 | CUMIPMT(0.1,2,210,1,2,0) → -32 | DAYS360(1,361) → 355
    CUMPRINC(0.1,2,210,1,2,0) → -210 | IPMT(0.1,1,2,210) → -21 | PPMT(0.1,1,2,210) → -100 | RATE(2,-121,210) → 0.1
    XIRR({-100,110},{45000,45365}) → 0.1 | XNPV(0.1,{-100,121},{45000,45365}) → 10 | MIRR({-100,0,121},0.1,0.1) → 0.1
    EFFECT(0.2,2) → 0.21 | NOMINAL(0.21,2) → 0.2 | RRI(2,100,121) → 0.1 | SLN(100,10,5) → 18 | SYD(100,10,5,2) → 24
    DDB(100,10,5,2) → 24 | DB(100,10,5,1) → 36.9 | VDB(100,10,5,0,2) → 64 | DOLLARFR(1.125,16) → 1.02
    PRICE(45292,45658,0.1,0.1,100,1) → 100 | YIELD(45292,45658,0.1,100,100,1) → 0.1 | DSUM(D1:E6,2,D1:D2) → 34
    DAVERAGE(D1:E6,2,D1:D2) → 17 | DCOUNT(D1:E6,2,D1:D2) → 2 | DCOUNTA(D1:E6,2,D1:D2) → 2 | DMAX(D1:E6,2,D1:D2) → 32
    DMIN(D1:E6,2,D1:D2) → 2 | DGET(D1:E3,2,D1:D2) → 2 | DEC2BIN(5)&"b" → 101b | DEC2HEX(255) → FF | HEX2DEC("FF") → 255
    ERROR.TYPE(G4) → 7 | TYPE("a") → 2 | ISNONTEXT(1)+ISREF(A1) → 2 | FINDB("e",A1)+SEARCHB("A",A1)+LENB(A1) → 9
    LEFTB(A1,1)&MIDB(A1,2,1)&RIGHTB(A1,1) → Per | ROMAN(14) → XIV | UNICHAR(UNICODE("a")+1) → b | PERMUT(4,2) → 12
    SUM(GROWTH({2,4},{1,2},3)) → 8 | MDETERM({1,2;3,4}) → -2 | SUM(MINVERSE({2,0;0,4})) → 0.75 | NORMSDIST(0) → 0.5
    SUM(MODE.MULT(1,1,2,2,3)) → 3 | NORM.INV(0.5,7,2) → 7 | NORMINV(0.5,7,2) → 7 | NORM.S.DIST(0,TRUE) → 0.5
    NORM.S.INV(0.975) → 1.959964 | NORMSINV(0.975) → 1.959964 | PEARSON({1,2,3},{2,4,6}) → 1 | STANDARDIZE(5,1,2) → 2
    PERCENTILE.EXC({1,2,3},0.5) → 2 | QUARTILE.EXC({1,2,3},1) → 1 | PERCENTRANK({1,2,3},2) → 0.5
    PERCENTRANK.INC({1,2,3},3) → 1 | T.TEST({1,2,3},{3,2,1},2,2) → 1 | REGEXEXTRACT("1ab2","[a-z]+") → ab
    REGEXREPLACE("a1","[0-9]","b") → ab | REGEXTEST("a1","[0-9]")+0 → 1
"""
CHINESE = """
    TEXT(C1,"yyyy年m月d日") → 2024年2月28日 | TEXT(C1,"aaaa") → 星期三 | TEXT(C1,"e年") → 2024年 | LENB("苹果a") → 5
    TEXT(123,"[DBNum2]") → 壹佰贰拾叁 | TEXT(12,"[DBNum2][$-804]General") → 壹拾贰 | NUMBERSTRING(12,3) → 一二
    CONCAT(SORT({"张";"李";"安"})) → 安李张 | VALUE("2024年3月1日") → 45352 | TEXT(12345678,"0!.0,万") → 1234.6万
"""


def samples(text):
    return dict(sample.split(" → ") for sample in re.split(r" \| |\n +", text.strip()))


def with_setting(data, setting):
    return repacked(data, "xl/workbook.xml", lambda xml: xml.replace("<calcPr", f"<calcPr {setting}"))


def by_a_library(rows):
    return with_setting(build(rows), 'fullCalcOnLoad="1"')


def by_excel(rows):
    return repacked(build(rows), "xl/workbook.xml", lambda xml: xml.replace('lastEdited="4"', 'lastEdited="7"'))


@pytest.mark.parametrize("text", [COMMON, LACKING, CHINESE], ids=["common", "lacking", "chinese"])
def test_new_formulas_get_the_results_that_excel_gives(text):
    def more(book, sheet):
        book.add_worksheet("Last").write("E1", 10)
        book.define_name("Twice", "=Data!$E$2*2")
        book.define_name("Left", "=Data!XFD1")

    wanted = samples(text)
    edits = [op("formula", range=f"K{row}", formula=formula) for row, formula in enumerate(wanted, 10)]
    results = column(edit(build(MESSY, more), *edits).data, f"K10:K{9 + len(wanted)}")
    numbers = {key: pytest.approx(float(value)) for key, value in wanted.items() if re.fullmatch(r"-?[\d.]+", value)}
    assert dict(zip(wanted, results, strict=True)) == wanted | numbers


def test_each_function_that_one_engine_settles_has_a_known_result():
    assert SETTLED - tokenizer.functions(COMMON.replace('"', "") + LACKING) == {"SINGLE"}  # which is written @


def test_a_workbook_set_to_manual_calculation_gets_its_results():
    book = with_setting(build([[10, 20, ("=A1+B1", 30)]]), 'calcMode="manual"')
    assert grid(edit(book, op("set", at="A1", values=[[15]])).data, "C1:C1") == [[35]]


def test_calculate_replaces_results_that_are_out_of_date_and_keeps_those_it_cannot_work_out():
    book = build([[10, ("=A1*2", 7), ("=[1]Rates!A1", 3), ("=B1*C1", 21)]])
    assert grid(edit(book, op("calculate")).data, "B1:D1") == [[20, 3, 60]]


def test_precision_as_displayed_is_followed():
    def more(book, sheet):
        for place, formula in (("B1", "=A1/3"), ("C1", "=B1*3")):
            sheet.write_formula(place, formula, book.add_format({"num_format": "#,##0.00"}), 1)

    book = with_setting(build([[10]], more), 'fullPrecision="0"')
    assert grid(edit(book, op("set", at="A1", values=[[20]])).data, "B1:C1") == [[6.67, 20.01]]


@pytest.mark.parametrize(("filtered", "totals"), [(False, [23, 21]), (True, [21, 21])])
def test_a_subtotal_skips_other_subtotals_and_the_rows_that_excel_skips(filtered, totals):
    def more(book, sheet):
        sheet.set_row(2, None, None, {"hidden": True})
        if filtered:
            sheet.autofilter("A1:A3")
            sheet.filter_column_list(0, ["1"])

    rows = [
        ["n"],
        [1],
        [2],
        [("=SUBTOTAL(109,A2:A3)", 1)],
        [4],
        [("=SUBTOTAL(9,A2:A5)", 7), ("=SUBTOTAL(109,A2:A5)", 5)],
    ]
    assert grid(edit(build(rows, more), op("set", at="A5", values=[[20]])).data, "A6:B6") == [totals]


def test_what_has_no_result_is_named_once_with_its_cause_and_the_rest_stay():
    rows = [
        [
            1,
            ("=A1*[1]Rates!A1", 4),
            ("=IFERROR(B1,0)+1", 5),
            ("=A1*2", 2),
            ('=INDIRECT("B1")', 4),
            ('=INDIRECT("D1")', 2),
        ]
    ]
    edited = edit(build(rows), op("set", at="A1", values=[[3]]))
    assert grid(edited.data, "B1:F1") == [[None, None, 6, None, 6]]
    assert "No result is saved for Data!B1: it reads another file." in edited.summary
    assert "Data!C1, Data!E1: it depends on a cell that has no result." in edited.summary
    assert b'fullCalcOnLoad="1"' in parts(edited.data)["xl/workbook.xml"]
    assert "No result" not in edit(edited.data, op("set", at="A5", values=[[3]])).summary


def test_excel_s_saved_result_is_a_witness_where_the_second_engine_cannot_be():
    kept = edit(build([[1, ("=DELTA(A1,2)", 0)]]), op("set", at="A1", values=[[2]]))
    new = edit(build([[2]]), op("formula", range="B1", formula="=ROUND(DELTA(A1,2),0)"))
    assert grid(kept.data, "B1:B1") == [[1]] and grid(new.data, "B1:B1") == [[None]]
    assert "Data!B1: the two engines disagree on DELTA" in new.summary


def test_two_engines_are_not_believed_against_excel():
    book = by_excel([[45292, ('=TEXT(A1,"mmmm")', "enero")]])
    assert grid(edit(book, op("set", at="A1", values=[[45323]])).data, "B1:B1") == [[None]]
    assert grid(edit(book, op("insert_rows", at=1)).data, "B2:B2") == [["enero"]]


@pytest.mark.parametrize("change", [op("insert_rows", at=500), op("set", at="A9", values=[["checked"]])])
def test_a_formula_that_an_edit_cannot_affect_keeps_its_result(change):
    foreign = 'IFERROR(__xludf.DUMMYFUNCTION("GOOGLEFINANCE(1)"),0.75)'
    row = [
        1,
        2,
        (f"={foreign}", 0.75),
        ("=C1*2", 1.5),
        ("=SUM(B:B)*[1]Rates!A1", 8),
        ('=CELL("filename",A1)', "a.xlsx"),
    ]
    assert grid(edit(build([row]), change).data, "C1:F1") == [[0.75, 1.5, 8, "a.xlsx"]]


def test_results_that_cannot_be_calculated_go_with_their_rows_in_a_sort():
    rows = [
        [name, (f'=_xlfn.DISPIMG("{name}",1)', name), (f"=MACRO(A{at})", name * 2)] for at, name in enumerate("ba", 1)
    ]
    data = edit(build(rows), op("sort", range="A1:C2", by=[{"column": "A"}])).data
    assert grid(data, "A1:C2") == [["a", "a", "aa"], ["b", "b", "bb"]]


@pytest.mark.parametrize(
    ("formula", "result"),
    [('=INDIRECT("A"&2)', 5), ("=SUM(OFFSET(B1,1,-1))", 5), ("=SUM(A1:INDEX(A3:A4,1))", 9), ("=SUM(Data:Last!A2)", 5),
     ("=Twice", 10), ('=SUMIF(B1:B3,"x",A1)', 5), ('=INDIRECT("Input")', 5), ("=SUM(2:2)", 5),
     ('=INDIRECT("In"&"put")', 5)],
)  # fmt: skip
def test_a_result_follows_its_input_however_that_is_named(formula, result):
    def more(book, sheet):
        book.add_worksheet("Last")
        book.define_name("Input", "=Data!$A$2")
        book.define_name("Twice", "=Input*2")
        sheet.write_formula("D9", formula, None, 999)

    data = edit(build([[1, "y"], [2, "x"], [3, "y"]], more), op("set", at="A2", values=[[5]])).data
    assert column(data, "D9:D9") == [result]


def test_a_ring_and_an_error_are_reported():
    edited = edit(
        build([[1, ("=IFERROR(C1,5)", 0)]]),
        op("formula", range="C1", formula="=B1+1"),
        op("formula", range="D1", formula="=A1/E1"),
    )
    assert grid(edited.data, "B1:D1") == [[None, None, "#DIV/0!"]]
    assert "Circular reference" in edited.summary and "Data!D1 #DIV/0!" in edited.summary


def test_a_long_filled_column_gets_what_each_cell_would():
    inputs = [[None, "7", "x", 1.005 * row][min(row % 9, 3)] for row in range(1100)]
    filled = ['=IFERROR(ROUND(A1*2,1),"-")', '=IF(A1="",0,A1)', "=SUM(A1,1)", "=N(E2)+1", '=A1&"|"&A2']

    def results(rows):
        edits = [
            op("formula", range=f"{at}1:{at}{rows}", formula=text) for at, text in zip("BCDEF", filled, strict=True)
        ]
        return grid(edit(build([[one] for one in inputs]), *edits).data, "B1:F90")

    long, short = results(1100), results(90)
    assert [row.pop(3) for row in long] == [row.pop(3) + 1010 for row in short]
    assert long == short and long[:2] == [[0, 0, 1, "|7"], [14, "7", 1, "7|x"]]


def test_rows_of_a_long_column_that_search_for_the_same_thing_get_the_same_total():
    book = build([[["a", "b", 1, None][row % 4], row % 4 + 1] for row in range(1000)])
    data = edit(book, op("formula", range="C1:C1000", formula="=SUMIF(A:A,A1,B:B)")).data
    assert column(data, "C1:C1000") == [250, 500, 750, 0] * 250


def test_a_library_s_placeholders_are_calculated_for_edits_and_for_reading():
    book = by_a_library([[4, ("=A1*2", 0), ("=A1-4", 0)]])
    assert grid(edit(book, op("formula", range="D1", formula="=B1+1")).data, "B1:D1") == [[8, 0, 9]]
    bare = repacked(build([[4, ("=A1*2", 1)]]), "xl/worksheets/sheet1.xml", lambda xml: xml.replace("<v>1</v>", "<v/>"))
    assert "[1],4,8,0\n" in read(book) and "[1],4,8\n" in read(bare) and "Caution" not in read(book)


def test_a_file_that_has_its_results_is_left_alone():
    book = build([[1, ("=A1-1", 0), ("=A1*2", 5)]])
    assert with_results(book) == book


def test_a_zero_is_doubted_while_a_library_s_placeholder_is_left():
    data = edit(by_a_library([[1, ("=[1]Other!A1", 0)]]), op("formula", range="C1", formula="=A1*2")).data
    assert "placeholder" in read(data)


@pytest.mark.skipif(not libreoffice.program(), reason="LibreOffice is not installed")
def test_a_pdf_shows_our_results_and_not_libreoffice_s_own_or_a_library_s_zeros():
    book = by_a_library([["1001", 410], ["1001", 37], [("=SUMIF(A1:A2,1001,B1:B2)", 0)]])
    pdf = converting.convert("bill.xlsx", book, ".pdf").data
    assert "447" in pypdf.PdfReader(io.BytesIO(pdf)).pages[0].extract_text()


@pytest.mark.parametrize("saved_by", [build, by_excel])
@pytest.mark.parametrize(
    ("code", "saved"),
    [("mmmm", ["marzo", "abril"]), ("MMMM", ["März", "April"]), ("dd/mm/aaaa", ["01/03/2024", "01/04/2024"])],
)
def test_text_from_an_excel_in_another_language_never_turns_english(saved_by, code, saved):
    formulas = [f'=TEXT(A{row},"{code}")' for row in (1, 2, 3)]
    data = saved_by([[45352, (formulas[0], saved[0])], [45383, (formulas[1], saved[1])], [45413]])
    result = edit(data, op("set", at="A2", values=[[45566]]), op("formula", range="B3", formula=formulas[2]))
    assert column(result.data, "B1:B3") == [saved[0], None, None] and "language" in result.summary
    assert column(edit(data, op("calculate")).data, "B1:B2") == saved
    emptied = edit(data, op("set", at="A1", values=[[45566], [45566]])).data
    assert column(edit(emptied, op("set", at="D1", values=[[1]])).data, "B1:B2") == [None, None]


@pytest.mark.parametrize(("saved", "is_kept"), [("As of diciembre 2001", True), ("As of December 2001", False)])
def test_todays_month_is_renewed_only_in_the_engines_language(saved, is_kept):
    data = by_excel([[1, ('="As of "&TEXT(TODAY(),"mmmm yyyy")', saved)]])
    [result] = column(edit(data, op("calculate")).data, "B1:B1")
    assert result.startswith("As of") and (result == saved) == is_kept


@pytest.mark.parametrize(
    "formula", ['=XLOOKUP(C1,$A$1:$A$1000,$B$1:$B$1000,"none")', '=IFERROR(VLOOKUP(C1,$A:$B,2,0),"none")']
)
def test_a_long_column_of_different_lookups(formula):
    sought = [row * 7 % 1100 for row in range(1000)]
    book = build([[f"k{row}", row or None, f"K{key}"] for row, key in enumerate(sought)])
    data = edit(book, op("formula", range="D1:D1000", formula=formula)).data
    assert column(data, "D1:D1000") == [key if key < 1000 else "none" for key in sought]
