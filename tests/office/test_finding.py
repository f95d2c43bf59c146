"""Searches and mentions reach documents, and say what they missed."""

import pytest
from PIL import Image

from buddy.office.docx import create as docx_writer
from buddy.office.xlsx import create as xlsx_writer
from buddy.service.mentions import attachments_for
from buddy.tools.shell.carriage_returns import without_redrawing

MAIL = "From: ann@example.test\nSubject: Steel\nContent-Transfer-Encoding: base64\n\nSGFyYm91ciBpcyBsYXRl\n"


async def test_grep_looks_inside_documents_and_names_those_that_it_could_not(rig):
    rig.configure(permissions={"deny": ["read_file(private/*)"]})
    for name in ("deal.DOCX", "private/deal.docx"):
        rig.write(name, docx_writer.write("Harbour supplies the steel"))
    rig.write("costs.xlsx", xlsx_writer.write("who,cost\nHarbour,12"))
    rig.write("export.xls", "Harbour\t7\n")
    rig.write("late.eml", MAIL)
    rig.write("torn.pdf", b"%PDF-1.7")
    Image.new("RGB", (90, 90)).save(rig.work / "scan.pdf")
    lines = (await rig.use("grep", pattern="Harbour")).content.split("\n")
    assert [line.split(":")[0] for line in lines[:4]] == ["costs.xlsx", "deal.DOCX", "export.xls", "late.eml"]
    assert [line.split(": ")[1] for line in lines[4:]] == ["scan.pdf", "torn.pdf"]
    offset = int(lines[0].split(":")[1])
    assert (await rig.use("read_file", path="costs.xlsx", offset=offset)).content.startswith("[2],Harbour,12")
    assert (await rig.use("grep", pattern="steel", path="deal.DOCX")).content.startswith("deal.DOCX:1:Harbour")


async def test_knowledge_takes_mail(rig):
    rig.configure(knowledge={"paths": ["inbox"]})
    rig.write("inbox/late.eml", MAIL)
    assert "Harbour is late" in (await rig.use("search_knowledge", query="Is Harbour late?")).content


async def test_a_mention_finds_a_name_that_only_looks_the_same_and_says_when_there_is_none(rig):
    rig.write("May\u3000scans/9.15\u202fAM（1）.txt", "4471")
    found = await attachments_for(await rig.start(), '@"May scans/9.15 AM(1).txt" 和@报告.docx呢 @app.route @ann')
    assert [one["text"] for one in found] == ["4471"]
    [notice] = rig.of("session/notice")
    assert "报告.docx," in notice.text


@pytest.mark.parametrize("rows", ["name,rate\rAnn,10%\rBob,20%", "Ann\rBob\rCy", "10\r20\r30", "1/3/2026\r2/3/2026"])
def test_rows_that_end_in_a_carriage_return_all_stay(rows):
    assert without_redrawing(f"{rows}\r") == rows.replace("\r", "\n")


@pytest.mark.parametrize(
    "bar", ["\r 10%|█ | 1/10 [00:01<00:09, 1it/s]\r 50%|██| 5/10 [00:05<00:05, 1it/s]", "Row 1\rRow 2\rRow 3", "1%\r9%"]
)
def test_a_progress_bar_collapses(bar):
    assert without_redrawing(f"start\r\n{bar}\rdone\n") == "start\r\ndone\n"
