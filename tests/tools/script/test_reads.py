"""The four functions that give a script whole files."""

import datetime
import hashlib
import re
from pathlib import Path

import pytest

import buddy.tools
from tests.support import workbooks

HOOKS = """
import buddy
def apply(ctx, config):
    def refuse(call):
        if call.name == "read_file" and "hr" in call.arguments["path"]:
            raise buddy.ToolError("not that folder")

    def mask(call, result):
        if call.name == "read_file":
            masked = result.content.replace("13800138000", "*")
            result.content = "withheld" if "vip" in call.arguments["path"] else masked

    ctx.on("tools/pre-execute", refuse)
    ctx.on("tools/post-execute", mask)
"""


async def value(rig, code):
    result = await rig.use("script", code=code)
    assert result.error is None, result.content
    return result.content


async def test_a_csv_is_typed_as_the_workbook_made_from_it(rig):
    text = '编号;金额;日期;备注\r\n007;"1,200.50";2026-03-01;"两\n行"\r\n123;5%\r\n\r\n9;-3;;=A1\r\n'
    rig.write("表.csv", text.encode("gbk"))
    expected = [
        ["编号", "金额", "日期", "备注"],
        ["007", 1200.5, datetime.date(2026, 3, 1), "两\n行"],
        ["123", 0.05, None, None],
        [None] * 4,
        ["9", -3, None, "=A1"],
    ]
    assert await value(rig, "read_table('表.csv')") == repr(expected)
    assert await value(rig, "write_file('表.xlsx', read_text('表.csv'))\nread_table('表.xlsx')") == repr(expected)


async def test_dates_and_times_arrive_typed_even_after_a_question_and_a_restart(rig):
    day = datetime.date(2026, 3, 1)
    row = [day, datetime.datetime(2026, 3, 1, 9, 30), datetime.time(9, 30), datetime.timedelta(hours=30)]

    def write_moments(book, sheet):
        for column, code in enumerate(["yyyy-mm-dd", "yyyy-mm-dd hh:mm", "hh:mm", "[h]:mm"]):
            sheet.write_datetime(0, column, row[column], book.add_format({"num_format": code}))
        sheet.write_row(0, 4, ['{"date": "2026-03-01"}', True, 1e20])

    outside = rig.write(rig.root / "far.xlsx", workbooks.build(more=write_moments))
    asked = await rig.use("script", code=f"json = datetime = type = None\nread_table({str(outside)!r})")
    await rig.restart()
    await rig.decide(asked)
    assert rig.of("tool/result")[-1].content == repr([[*row, '{"date": "2026-03-01"}', True, 1e20]])


async def test_bad_files_raise_with_the_reason(rig):
    rig.write("open.csv", 'a,b\n1,"never closed\n2,3\n')
    rig.write("a.bin", bytes(range(256)) * 9)
    rig.write("a.xlsx", workbooks.build([[1]]))
    reasons = {"read_table('open.csv')": "not valid CSV", "read_text('a.bin')": "binary", "checksum('.')": "folder"}
    for code, said in (reasons | {"read_table('a.xlsx', 'Dta')": "Data"}).items():
        assert said in (await rig.use("script", code=code)).content.split("\n")[-1]


async def test_times_and_durations_do_not_become_text_in_a_workbook(rig):
    rig.write("a.xlsx", workbooks.build([[1]]))
    code = """import datetime
rows = [[datetime.time(9, 30), datetime.timedelta(hours=30, seconds=5)]]
read_table('a.xlsx')
edit_document('a.xlsx', [{'op': 'set', 'at': 'A1', 'values': rows}])
read_table('a.xlsx') == rows"""
    assert await value(rig, code) == "True"


async def test_rows_go_back_into_a_workbook_as_they_came(rig):
    code = """
from decimal import Decimal
write_file("a.xlsx", "day,code\\n2026-03-01,007")
rows = [[*row, Decimal("2.50")] for row in read_table("a.xlsx")]
edits = [{"op": "add_sheet", "name": "Copy"}, {"op": "set", "sheet": "Copy", "at": "A1", "values": rows}]
edit_document("a.xlsx", edits)
read_table("a.xlsx", sheet="Copy")[1]
"""
    assert await value(rig, code) == "[datetime.date(2026, 3, 1), '007', 2.5]"


async def test_a_whole_read_counts_as_seen_but_one_sheet_of_two_does_not(rig):
    rig.write("long.txt", "a line\r\n" * 20_000)
    rig.write("two.xlsx", workbooks.build([[1]], lambda book, _: book.add_worksheet("More").write("A1", 2)))
    assert await value(rig, "text = read_text('long.txt')\nwrite_file('long.txt', text[:7])\nlen(text)") == "140000"
    asked = await rig.use("script", code="read_table('two.xlsx')\nwrite_file('two.xlsx', '1')")
    assert asked.type == "approval/asked" and "has not seen" in asked.reason


async def test_files_are_listed_in_full_and_told_apart(rig):
    for number in range(450):
        rig.write(f"in/{number % 3}/{number}.txt", "same")
    assert await value(rig, "len(find_files('in/**/*.txt')), find_files('*.txt')") == "(450, [])"
    found = await value(
        rig, "[f] = find_files('in/1/1.*')\nf['path'], f['size'], f['modified'].year, checksum(f['path'])"
    )
    assert found == repr(("in/1/1.txt", 4, datetime.date.today().year, hashlib.sha256(b"same").hexdigest()))
    assert "not read it" in (await rig.use("write_file", path="in/1/1.txt", content="")).content


async def test_the_rules_of_read_file_bind_them(rig):
    rig.write("payroll/pay.csv", "98765")
    rig.write("open.csv", "1")
    outside = rig.write(rig.root / "outside.txt", "98765")
    rig.configure(permissions={"deny": ["read_file(payroll/*)"]})
    for function in ("read_text", "read_table", "checksum"):
        assert "PermissionError" in (await rig.use("script", code=f"{function}('payroll/pay.csv')")).content
    assert await value(rig, "[file['path'] for file in find_files('**/*')]") == "['open.csv']"
    asked = await rig.use("script", code=f"len(read_text({str(outside)!r}))")
    await rig.decide(asked)
    assert rig.of("tool/result")[-1].content == "5" and "98765" not in rig.sent()


async def test_the_hooks_of_read_file_bind_them(rig):
    rows = [["phone", "amount", "code"], [13800138000, 25, "25"]]
    rig.write("a.xlsx", workbooks.build(rows))
    for name in ("a.csv", "hr/a.csv", "vip.csv"):
        rig.write(name, "phone,amount\n13800138000,25\n")
    rig.write(rig.home / "plugins/hooks.py", HOOKS)
    masked = await value(rig, "read_table('a.xlsx')[1], read_table('a.csv')[1], read_text('a.csv')")
    assert masked == repr((["*", 25, "25"], ["*", 25], "phone,amount\n*,25\n"))
    for code in ("read_text('hr/a.csv')", "read_table('hr/a.csv')", "find_files('hr/*')", "checksum('vip.csv')"):
        assert (await rig.use("script", code=code)).error
    assert (await rig.use("write_file", path="a.csv", content="x")).type == "approval/asked"


async def test_the_guides_example_works(rig):
    guide = (Path(buddy.tools.__file__).parent / "guides/script.md").read_text("utf-8")
    rig.write("sales.xlsx", workbooks.build([["region", "day", "amount"], ["N", 1, 5], ["S", 1, None], ["N", 2, 7]]))
    await value(rig, re.search(r"```python\n(.*?)```", guide, re.S)[1])
    assert await value(rig, "read_table('sales.xlsx', 'Totals')") == "[['Region', 'Total'], ['N', 12], ['S', 0]]"


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.pptx"])
async def test_the_tables_of_a_document_are_rows(rig, name):
    first = "| id | item | sum |\n|---|---|---|\n| 007 | a\\|b | 1,200.50 |\n| 12 | | 3 |"
    await rig.use("write_file", path=name, content=f"## One\n\n{first}\n\n## Two\n\n{first}")
    rows = [["id", "item", "sum"], ["007", "a|b", 1200.5], ["12", None, 3]]
    assert await value(rig, f"read_table('{name}')") == repr([*rows, [None] * 3, *rows])
    await rig.use("write_file", path=f"no-{name}", content="## Only words")
    assert "No table" in (await rig.use("script", code=f"read_table('no-{name}')")).content


def manual_example(page):
    return re.search(r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs" / page).read_text("utf-8"), re.S)[1]


async def test_the_manuals_script_removes_duplicate_downloads(rig):
    for name, text in {"a.txt": "same", "old/a.txt": "same", "b.txt": "other"}.items():
        rig.write(f"Downloads/{name}", text)
    await rig.start(mode="full")
    await value(rig, manual_example("scripts.md"))
    assert sorted(path.read_text() for path in rig.work.glob("Downloads/**/*.txt")) == ["other", "same"]


async def test_the_manuals_script_writes_a_letter_to_each_customer(rig):
    rig.write("customers.xlsx", workbooks.build([["number", "name"], [1, "Ann"], [2, "Bo"]]))
    await rig.use("write_file", path="letter.docx", content="Dear {{name}},")
    await value(rig, manual_example("editing.md"))
    assert "Dear Bo," in (await rig.use("read_file", path="letters/2.docx")).content
