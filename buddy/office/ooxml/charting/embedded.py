"""The workbook inside a chart of a deck or a Word file. Office redraws the chart from it when its data is opened."""

import posixpath
from typing import NamedTuple

from buddy.office.ooxml.charting import markup
from buddy.office.ooxml.charting.table import DataTable
from buddy.office.ooxml.charts import CHART, Series, settings
from buddy.office.ooxml.package import RELATION_ID, Package

_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class Stored(NamedTuple):
    series: list[Series]
    """As they refer to the workbook."""
    note: str = ""


def attach(package: Package, chart: str, workbook: bytes, suffix: str = ".xlsx", content_type: str = _WORKBOOK) -> None:
    """Make this the chart's workbook. It is a new part, since another chart may share the old one."""
    part = package.add(f"{chart.partition('/')[0]}/embeddings/figures{{}}{suffix}", workbook, content_type)
    link = {RELATION_ID: package.relate(chart, "package", part)}
    markup.place(package.xml(chart), CHART.externalData(*settings(autoUpdate=0), link))


def store(package: Package, chart: str, table: DataTable) -> Stored:
    """Put the table in the chart's workbook, instead of its old figures. Whatever else a person keeps there stays."""
    root = package.xml(chart)
    link = package.links(chart).get(next((one.get(RELATION_ID) for one in root.iterfind("{*}externalData")), ""))
    if link and link.target in package:
        from buddy.office.xlsx.chart_workbook import write_beside_others

        sources = [one.text or "" for series in markup.all_series(root) for one in series.iterfind("*/*/{*}f")]
        if kept := write_beside_others(package.read(link.target), sources, table):
            suffix = posixpath.splitext(link.target)[1]
            attach(package, chart, kept.workbook, suffix, package.content_type(link.target) or _WORKBOOK)
            return Stored(kept.series, kept.note)
    attach(package, chart, table.workbook())
    was_linked = link and link.target not in package
    return Stored(table.series(), "It was linked to a workbook outside, and now holds its own." if was_linked else "")
