"""What an edit deletes from a workbook is nowhere in the saved file."""

import io
import random
import re

import pytest
from PIL import Image

from buddy.office.ooxml.package import MAIN, RELATED, RELATION_ID, Package, add_child, zipped
from tests.support.workbooks import build, column, edit, grid, op, opened, parts

TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
WORKBOOK = "xl/workbook.xml"
STAFF = [["name", "pay"], ["Ann", 10], ["Bo", 7654321], ["Cy", 30], ["Di", 40]]


def holding(data, secret):
    secret = secret.encode() if isinstance(secret, str) else secret
    found = parts(data).items()
    return [name for name, content in found if secret in content or (content[:2] == b"PK" and holding(content, secret))]


def picture(seed):
    Image.frombytes("L", (8, 8), random.Random(seed).randbytes(64)).save(saved := io.BytesIO(), "png")
    return saved.getvalue()


def with_pivot(data, rows, hidden=(), chosen=None):
    """Add a pivot table of Data's first two columns at A3 of the second sheet, or with `chosen` a filter above it."""
    package, names = Package(data), [row[0] for row in rows[1:]]
    records = "".join(f'<r><x v="{n}"/><n v="{row[1]}"/></r>' for n, row in enumerate(rows[1:]))
    shared = "".join(f'<s v="{name}"/>' for name in names)
    items = "".join(f'<item x="{n}" h="{name in hidden:d}"/>' for n, name in enumerate(names))
    layout = '<rowFields><field x="0"/></rowFields><rowItems><i><x v="3"/></i></rowItems>'
    if chosen:
        layout = f'<pageFields><pageField fld="0" item="{names.index(chosen)}"/></pageFields>'
    sources = {
        "pivotCacheRecords": records,
        "pivotCacheDefinition": f'<cacheSource type="worksheet"><worksheetSource ref="A1:B{len(rows)}" sheet="Data"/>'
        f'</cacheSource><cacheFields><cacheField name="{rows[0][0]}"><sharedItems>{shared}</sharedItems></cacheField>'
        f'<cacheField name="{rows[0][1]}"><sharedItems containsNumber="1" maxValue="{max(r[1] for r in rows[1:])}"/>'
        "</cacheField></cacheFields>",
        "pivotTableDefinition": f'<location ref="A3:B{len(rows) + 2}" firstHeaderRow="1" firstDataRow="1" '
        f'firstDataCol="1" rowPageCount="{bool(chosen):d}" colPageCount="1"/><pivotFields>'
        f'<pivotField axis="{"axisPage" if chosen else "axisRow"}"><items>{items}<item t="default"/></items>'
        f'</pivotField><pivotField dataField="1"/></pivotFields>{layout}<dataFields>'
        f'<dataField name="Sum of {rows[0][1]}" fld="1"/></dataFields><formats>'
        + "".join(
            f'<format><pivotArea><references><reference field="0"><x v="{n}"/></reference>'
            "</references></pivotArea></format>"
            for n in (1, 2)
        )
        + "</formats>",
    }
    kept, cache, pivot = (
        package.add(
            f"xl/pivot/{tag}{{}}.xml",
            f'<{tag} xmlns="{MAIN}" xmlns:r="{RELATED}">{xml}</{tag}>'.encode(),
            TYPE.format(tag.replace("TableDefinition", "Table")),
        )
        for tag, xml in sources.items()
    )
    package.xml(pivot).attrib.update({"name": "Pay", "cacheId": "1", "dataCaption": "Values"})
    package.xml(cache).set(RELATION_ID, package.relate(cache, "pivotCacheRecords", kept))
    package.relate(pivot, "pivotCacheDefinition", cache)
    package.relate("xl/worksheets/sheet2.xml", "pivotTable", pivot)
    entry = add_child(add_child(package.xml(WORKBOOK), "pivotCaches"), "pivotCache", cacheId=1)
    entry.set(RELATION_ID, package.relate(WORKBOOK, "pivotCacheDefinition", cache))
    slicer = package.add(
        "xl/slicerCaches/slicerCache{}.xml",
        b'<slicerCacheDefinition xmlns="http://schemas.microsoft.com/office/spreadsheetml/2009/9/main" name="S" '
        b'sourceName="name"><pivotTables><pivotTable tabId="2" name="Pay"/></pivotTables><data>'
        b'<tabular pivotCacheId="1"><items><i x="0"/><i x="1" s="1"/><i x="2" s="1"/><i x="3"/></items>'
        b"</tabular></data></slicerCacheDefinition>",
        "application/vnd.ms-excel.slicerCache+xml",
    )
    if hidden:
        package.relate(WORKBOOK, "slicerCache", slicer)
        package.xml("xl/_rels/workbook.xml.rels")[-1].set(
            "Type", "http://schemas.microsoft.com/office/2007/relationships/slicerCache"
        )
    return package.save({})


def pivoted(rows=STAFF, more=None, **options):
    def summarise(book, sheet):
        summary = book.add_worksheet("Pivot")
        summary.write_row("A1", ["name", options["chosen"]] if "chosen" in options else [])
        for number, row in enumerate(rows, 2):
            summary.write_row(number, 0, row[:2])
        summary.write_formula("E1", "=SUM(B4:B7)", None, sum(row[1] for row in rows[1:]))
        if more:
            more(book, sheet)

    return with_pivot(build(rows, summarise), rows, **options)


def pivot_part(data, tag):
    return parts(data)[f"xl/pivot/{tag}1.xml"].decode()


def planted(chance, word, row):
    """Return a list with the word in one row, and in whichever of the places that copy it."""
    rows = [["name", "pay"], *([f"person {n}", n] for n in range(2, 7))]
    rows[row - 1][0] = word
    uses = {
        use for use in ("link", "filter", "chart", "named chart", "labels", "formula", "box") if chance.random() < 0.6
    }

    def furnish(book, sheet):
        other = book.add_worksheet("Other")
        if "link" in uses:
            sheet.write_url(row - 1, 0, f"https://example.com/{word}", string=word, tip=word)
        if "filter" in uses:
            sheet.autofilter("A1:B6")
            sheet.filter_column_list("A", [word, "person 2", "person 6"])
        book.define_name("People", "=Data!$A$2:$A$6")
        for use in sorted(uses & {"chart", "named chart", "labels"}):
            chart = book.add_chart({"type": "column"})
            series = {"values": "=Data!$B$2:$B$6", "categories": "=Data!$A$2:$A$6"}
            if use == "named chart":
                series |= {"categories": "=Data!People", "categories_data": [one[0] for one in rows[1:]]}
            chart.add_series(series)
            other.insert_chart("D4", chart)
        if "formula" in uses:
            other.write_formula("A1", f'=INDEX(Data!A1:A6,{row})&""', None, word)
        if "box" in uses:
            other.insert_textbox("A9", word, {"textlink": f"=Data!$A${row}"})

    return pivoted(rows, furnish)


@pytest.mark.parametrize("seed", range(42))
def test_a_word_that_any_operation_removes_is_nowhere_in_the_file(seed):
    chance = random.Random(seed)
    word, row = f"secret{chance.getrandbits(40):x}", chance.randint(3, 5)
    before, cell = planted(chance, word, row), f"A{row}"
    removals = [
        [op("set", at=cell, values=[[chance.choice(["someone", 5, None])]])],
        [op("clear", range=cell, what=chance.choice(["contents", "all"]))],
        [op("formula", range=cell, formula="=1+1")],
        [op("copy", range="A2", to=cell, what=chance.choice(["all", "values"]))],
        [op("delete_rows", rows=[row])],
        [op("insert_rows", at=2), op("set", at=f"A{row + 1}", values=[["x"]]), op("delete_rows", rows=2)],
        [op("set", at=cell, values=[["x"]]), op("copy_sheet", name="Copy"), op("rename_sheet", name="New")],
    ]
    after = edit(before, *removals[seed % len(removals)], validate=seed in (0, 4)).data
    assert holding(before, word) and not holding(after, word)
    assert "person 6" in column(after, "A1:A7", sheet=opened(after).sheetnames[0])


@pytest.mark.parametrize("place", ["note", "cell picture", "picture", "heading", "link"])
@pytest.mark.parametrize("change", ["rows", "columns", "sheet", "clear"])
def test_what_belongs_to_a_cell_goes_with_it(place, change):
    secret = picture(1) if "picture" in place else "Quentin"

    def furnish(book, sheet):
        book.add_worksheet("Other").embed_image("A1", "kept.png", {"image_data": io.BytesIO(picture(2))})
        if place == "note":
            sheet.write_comment("B3", secret, {"author": secret})
        elif place == "link":
            sheet.write_url("B3", f"mailto:{secret}@example.com", string="write")
        elif place == "heading":
            sheet.add_table("B3:B4", {"columns": [{"header": secret}]})
        else:
            add = sheet.embed_image if place == "cell picture" else sheet.insert_image
            add("B3", "a.png", {"image_data": io.BytesIO(secret)})

    removal = {
        "rows": op("delete_rows", rows="3-4"),
        "columns": op("delete_columns", columns="B"),
        "sheet": op("delete_sheet", sheet="Data"),
        "clear": op("clear", range="B3", what="all"),
    }[change]
    before = build([["kept"]], furnish)
    after = edit(before, removal, validate=change == "rows" and place in ("note", "cell picture")).data
    floats = (place, change) == ("picture", "clear")
    assert holding(before, secret) and bool(holding(after, secret)) == floats and holding(after, picture(2))


def test_the_last_picture_in_a_cell_takes_the_rich_values_along():
    before = build([[1]], lambda _, sheet: sheet.embed_image("B1", "a.png", {"image_data": io.BytesIO(picture(1))}))
    assert not [name for name in parts(edit(before, op("clear", range="B1")).data) if re.search("rich|media", name)]


def test_a_picture_of_wps_goes_with_its_formula():
    package = Package(build([[(f'=_xlfn.DISPIMG("ID_{n}",1)', "")] for n in (1, 2)]))
    pictures = "".join(f'<cellImage><cNvPr name="ID_{n}"/><blip r:embed="rId{n}"/></cellImage>' for n in (1, 2))
    part = package.add("xl/cellimages.xml", f'<cellImages xmlns:r="{RELATED}">{pictures}</cellImages>'.encode(), None)
    package.relate(WORKBOOK, "cellImage", part)
    for n in (1, 2):
        package.relate(part, "image", package.add("xl/media/image{}.png", picture(n), "image/png"))
    after = edit(package.save({}), op("delete_rows", rows=1), validate=False).data
    assert not holding(after, picture(1)) and holding(after, picture(2))


def test_a_sheets_old_name_is_gone():
    def refer(book, sheet):
        book.add_worksheet("Layoffs")
        sheet.write_url("A1", "internal:Layoffs!A1", string="see")
        book.define_name("Plan", "=Layoffs!$A$1")

    for change in (op("delete_sheet", sheet="Layoffs"), op("rename_sheet", sheet="Layoffs", name="Plan")):
        assert not holding(edit(build((), refer), change, validate=False).data, "Layoffs")


def test_a_pivot_table_that_loses_a_row_keeps_its_filters_and_formats():
    edited = edit(pivoted(hidden=["Bo", "Di"]), op("delete_rows", rows=3))
    cache, pivot = (pivot_part(edited.data, tag) for tag in ("pivotCacheDefinition", "pivotTableDefinition"))
    assert re.findall('<s v="(.*?)"', cache) == ["Ann", "Cy", "Di"]
    assert re.findall(r'<item x="(\d)" h="(\d)"', pivot) == [("0", "0"), ("1", "0"), ("2", "1")]
    assert re.findall(r'<reference field="0"><x v="(\d)"', pivot) == ["1"] and not holding(edited.data, "76543")
    assert b'<i x="0"/><i x="1" s="1"/><i x="2"/></' in parts(edited.data)["xl/slicerCaches/slicerCache1.xml"]
    assert column(edited.data, "A4:A7", sheet="Pivot") == ["Ann", "Cy", "Grand Total", None]


@pytest.mark.parametrize(("chosen", "expected"), [("Cy", ' item="1"'), ("Bo", "")])
def test_a_pivot_tables_chosen_item_stays_chosen_unless_it_has_gone(chosen, expected):
    after = edit(pivoted(chosen=chosen), op("delete_rows", rows=3), validate=False).data
    assert f'<pageField fld="0"{expected}/>' in pivot_part(after, "pivotTableDefinition")
    assert not holding(after, ">Bo<")


def test_a_pivot_table_is_refreshed_only_if_its_source_has_changed():
    def refreshes(*edits):
        return "Refreshed the pivot table" in edit(pivoted(), *edits, validate=False).summary

    assert not refreshes(op("set", at="F1", values=[[1]]), op("insert_rows", at=1))
    assert refreshes(op("insert_rows", at=3), op("set", at="A3", values=[["Ed", 5]]))


def test_a_pivot_tables_fields_follow_their_headings():
    before = pivoted([["name", "bonus"], *STAFF[1:]])
    renamed = edit(before, op("set", at="B1", values=[["extra"]]), validate=False).data
    assert "Sum of extra" in pivot_part(renamed, "pivotTableDefinition") and not holding(renamed, "bonus")
    assert not holding(edit(before, op("delete_columns", columns="B"), validate=False).data, "bonus")


def test_a_pivot_cache_goes_with_its_last_pivot_table():
    edits = op("delete_sheet", sheet="Pivot"), op("add_sheet", name="New"), op("delete_sheet", sheet="Data")
    assert not holding(edit(pivoted(), *edits).data, "Ann")


def test_another_files_cells_go_with_the_formulas_that_read_them():
    package = Package(build([[("=[1]S!A1", 1)], [("=[2]S!A1", 1)], [("=[2]S!A2", 1)]]))
    listing = add_child(package.xml(WORKBOOK), "externalReferences", "externalReferences calcPr")
    for name in ("first", "second"):
        rows = "".join(f'<row r="{n}"><cell r="A{n}" t="str"><v>{name}{n}</v></cell></row>' for n in (1, 2))
        xml = (
            f'<externalLink xmlns="{MAIN}"><externalBook><sheetNames><sheetName val="S"/></sheetNames><sheetDataSet>'
            f'<sheetData sheetId="0">{rows}</sheetData></sheetDataSet></externalBook></externalLink>'
        )
        part = package.add("xl/externalLinks/externalLink{}.xml", xml.encode(), TYPE.format("externalLink"))
        add_child(listing, "externalReference").set(RELATION_ID, package.relate(WORKBOOK, "externalLink", part))
    after = edit(package.save({}), op("delete_rows", rows=[1, 3]), validate=False).data
    assert not holding(after, "first") and not holding(after, "second2") and holding(after, "second1")
    assert holding(after, "<f>[1]S!A1</f>")


def test_a_string_that_another_sheet_shows_stays_however_that_sheet_is_spelled():
    files = parts(build([["shared"]], lambda book, _: book.add_worksheet("Other").write("A1", "shared")))
    other = "xl/worksheets/sheet2.xml"
    files[other] = files[other].replace(b't="s"><v>', b"t='s' s='0'>\n <v >")
    assert grid(edit(zipped(files), op("clear", range="A1"), validate=False).data, "A1:A1", "Other") == [["shared"]]
