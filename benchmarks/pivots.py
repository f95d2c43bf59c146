"""The time to make a pivot table of 100,000 rows, beside calamine's to read them. Exits 1 if it is over five times.

Run: python -m benchmarks.pivots"""

import gc
import io
import sys
import time

import xlsxwriter
from python_calamine import CalamineWorkbook

from buddy import office

ROWS, BUDGET, RUNS = 100_000, 5, 3
PIVOT = {
    "op": "pivot", "data": "Ledger!A:H", "sheet": "Report", "at": "A1", "rows": ["Date", "Region"], "columns": ["Kind"],
    "values": ["Amount", "Units"], "group": {"Date": "month"},
}  # fmt: skip


def ledger(rows: int) -> bytes:
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet, date = book.add_worksheet("Ledger"), book.add_format({"num_format": "yyyy-mm-dd"})
        sheet.write_row(0, 0, ["Date", "Entry", "Region", "Amount", "Account", "Units", "Kind", "Memo"])
        for row in range(1, rows + 1):
            sheet.write(row, 0, 46023 + row % 365, date)
            sheet.write_row(
                row, 1, [f"V{row}", f"区{row % 9}", row * 1.5, f"x{row % 100}", row % 11, f"k{row % 7}", "文本"]
            )
    return saved.getvalue()


def seconds(job) -> float:
    times = []
    for _ in range(RUNS):
        began = time.process_time()
        job()
        times.append(time.process_time() - began)
    return min(times)


def main() -> int:
    gc.set_threshold(100_000)  # as in the documents' worker
    data, edits = ledger(ROWS), [{"op": "add_sheet", "name": "Report"}, PIVOT]
    pivoted = office.edit("xlsx", data, edits, {}).data
    reading = seconds(lambda: CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(0).to_python())
    making = seconds(lambda: office.edit("xlsx", data, edits, {}))
    refreshing = seconds(lambda: office.edit("xlsx", pivoted, [{"op": "set", "at": "D2", "values": [[1]]}], {}))
    print(f"calamine reads {ROWS:,} rows in {reading:.2f} s")
    print(f"making the pivot table and saving: {making:.2f} s, {making / reading:.1f} times")
    print(f"editing its source, refreshing and saving: {refreshing:.2f} s, {refreshing / reading:.1f} times")
    return int(making > BUDGET * reading)


if __name__ == "__main__":
    sys.exit(main())
