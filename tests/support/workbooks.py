"""Building workbooks, and editing them in the test's own process."""

import io
import zipfile

import openpyxl
import xlsxwriter

from buddy import office
from buddy.office.types import FULL
from tests.support.validator import assert_valid


def build(rows=(), more=None):
    """A workbook whose sheet Data has these rows. A pair is a formula and its saved result."""
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"in_memory": True, "use_future_functions": True}) as book:
        book.calc_on_load = False
        sheet = book.add_worksheet("Data")
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                if isinstance(value, tuple):
                    sheet.write_formula(row, column, value[0], None, value[1])
                elif value is not None:
                    sheet.write(row, column, value)
        if more:
            more(book, sheet)
    return saved.getvalue()


def op(name, /, **fields):
    return {"op": name, **fields}


def read(data, view=FULL):
    return office.read("a.xls", data, view).text


def edit(data, *edits, validate=True):
    """Apply the edits, which must add no schema error. A long loop validates only a few of its files."""
    edited = office.edit("xlsx", data, edits, {})
    if validate:
        assert_valid(edited.data, like=data)
    return edited


def opened(data, values=False):
    return openpyxl.load_workbook(io.BytesIO(data), data_only=values)


def grid(data, cells, sheet="Data", values=True):
    return [[cell.value for cell in row] for row in opened(data, values)[sheet][cells]]


def column(data, cells, **options):
    return [row[0] for row in grid(data, cells, **options)]


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repacked(data, part, change):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in parts(data).items():
            archive.writestr(name, change(content.decode()) if name == part else content)
    return saved.getvalue()
