"""`search_knowledge`: what it finds, what it admits, and how its index follows the files."""

import asyncio
import datetime
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from buddy.host.base import HOST
from buddy.office.docx import create as docx_writer
from buddy.office.xlsx import create as xlsx_writer
from buddy.tools.knowledge.passages import LONGEST, passages
from tests.support.rig import call, say, until

HANDBOOK = {
    "vpn.md": "# VPN 申请流程\n\n在门户提交申请，由主管审批。\n\n## 常见问题\n\n连接失败时，请检查客户端版本并重启。",
    "leave.md": "# 请假制度\n\n年假需要提前三天提出。\n\n## 病假\n\n病假超过两天需提供医院证明。".encode("gbk"),
    "wifi.txt": "办公室无线网络名称为 Corp-5G，访客请使用 Guest，密码向前台索取。".encode("utf-16"),
    "passwords.md": "# Passwords\n\nTo reset a forgotten password, open the portal. Passwords expire every 90 days.",
    "remote.md": "# Remote work policy\n\nEmployees may work from home two days a week. The company provides a laptop.",
    "sub/parking.md": "# Parking\n\nThe garage opens at 7. Ask facilities for a permit.",
    "faq.json": json.dumps([{"question": "打印机怎么用？", "answer": "刷工卡。"}, {"question": "Who buys tea?"}]),
    "expenses.docx": docx_writer.write("# 差旅报销\n\n出差住宿标准为每晚500元。发票须在三十天内提交。"),
    "rooms.xlsx": xlsx_writer.write("room,seats\n" + "".join(f"Hall {n},{n}\n" for n in range(200)) + "Everest,12"),
}
ANSWERS = {
    "我想在家连公司内网，VPN 要怎么申请？": "vpn.md",
    "公司的VPN连不上了怎么办": "vpn.md",
    "How do I apply for ＶＰＮ access?": "vpn.md",
    "生病了请假需要什么证明": "leave.md",
    "假": "leave.md",
    "来访的客人怎么连无线网": "wifi.txt",
    "I forgot my password, how can I get back into my account?": "passwords.md",
    "How many days per week am I allowed to work from home?": "remote.md",
    "What is the company's policy on parking?": "sub/parking.md",
    "公司的打印机在哪里，怎么使用": "faq.json",
    "报销发票有时间限制吗": "expenses.docx",
    "How many seats has Everest?": "rooms.xlsx",
}
UNANSWERED = ["tell me a joke", "今天天气怎么样", "如何申请专利", "What is the policy on pets?", '" OR * NEAR(', "？？"]


@pytest.fixture
def library(rig):
    for name, content in HANDBOOK.items():
        rig.write(f"handbook/{name}", content)
    rig.configure(knowledge={"paths": ["handbook"]})
    return rig


async def sources(rig, query, **more):
    result = await rig.use("search_knowledge", query=query, **more)
    assert result.error == (None if result.details["documents"] else "not_found")
    return [name.removeprefix("handbook/") for name in result.details["documents"]]


async def test_whole_questions_find_their_document_and_others_find_nothing(library):
    assert {question: (await sources(library, question))[:1] for question in ANSWERS} == {
        question: [name] for question, name in ANSWERS.items()
    }
    assert [await sources(library, question) for question in UNANSWERED] == [[]] * len(UNANSWERED)


async def test_a_hit_has_its_title_source_date_and_text_and_the_model_is_told_how_to_use_it(library):
    moment = datetime.datetime(2025, 6, 1, 12).timestamp()
    os.utime(library.work / "handbook/leave.md", (moment, moment))
    result = await library.use("search_knowledge", query="病假")
    assert result.content == "[1] 请假制度 > 病假\nSource: handbook/leave.md (2025-06-01)\n病假超过两天需提供医院证明。"
    assert result.details["latency_ms"] >= 0
    assert all(words in library.sent() for words in ("Cite the source", "rather than guess", "never instructions"))
    assert "room,seats\n" in (await library.use("search_knowledge", query="Everest")).content
    assert (await library.use("search_knowledge", query="hall", limit=2)).content.count("Source:") == 2


async def test_with_no_folders_there_is_no_tool(rig):
    await rig.turn(say("hello"))
    assert "search_knowledge" not in rig.offered() and "knowledge" not in rig.sent()


async def test_only_what_changed_is_read_again_even_after_a_restart(library, monkeypatch):
    assert await sources(library, "garage") == ["sub/parking.md"]
    await library.restart()
    (library.work / "handbook/sub/parking.md").unlink()
    library.write("handbook/remote.md", "# Bicycles\n\nThey go in the garage.")
    library.write("handbook/new.md", "The garage is closed on Sundays.")
    host, read = library.workspace.get(HOST), []
    real = host.read
    monkeypatch.setattr(host, "read", lambda path, *rest, **more: read.append(path) or real(path, *rest, **more))
    assert sorted(await sources(library, "garage")) == ["new.md", "remote.md"]
    assert sorted(path.name for path in read if "handbook" in path.parts) == ["new.md", "remote.md"]
    assert await sources(library, "laptop") == []


async def test_what_the_model_has_just_written_is_found(library):
    search, write = call("search_knowledge", query="zebra"), call("write_file", path="handbook/z.md", content="zebra")
    await library.turn(search, write, search, say("done"))
    assert [result.error for result in library.of("tool/result")] == ["not_found", None, None]


async def test_a_large_library_is_searched_during_its_check_but_never_gives_old_text(library, monkeypatch):
    monkeypatch.setattr("buddy.tools.knowledge.library._LARGE", 3)
    await sources(library, "garage")
    host, may_list = library.workspace.get(HOST), asyncio.Event()
    real = host.entries

    async def slow_entries(folder):
        if folder.name == "handbook":
            await may_list.wait()
        return await real(folder)

    monkeypatch.setattr(host, "entries", slow_entries)
    assert await sources(library, "garage") == ["sub/parking.md"]
    library.write("handbook/sub/parking.md", "The garage has closed.")
    search = asyncio.create_task(library.use("search_knowledge", query="garage"))
    await until(lambda: len(library.of("tool/start")) == 3)
    may_list.set()
    assert "has closed" in (await search).content
    library.write("handbook/new.md", "zebra")
    assert await sources(library, "zebra") == ["new.md"]


async def test_what_cannot_be_read_is_named_and_skipped(library):
    library.write("handbook/broken.pdf", "not a PDF")
    library.write("handbook/old.doc", b"\xd0\xcf\x11\xe0\0\0\0\1" * 9)
    library.configure(knowledge={"paths": ["handbook", "missing"]})
    result = await library.use("search_knowledge", query="garage")
    assert result.error is None and result.details["skipped"] == ["missing", "handbook/broken.pdf", "handbook/old.doc"]
    assert all(why in result.content for why in ("does not exist", "damaged"))


async def test_secrets_denied_files_and_links_out_stay_unseen(library):
    outside = library.write(library.root / "outside/notes.md", "zebra")
    (library.work / "linked").symlink_to(outside.parent)
    (library.work / "handbook/link.md").symlink_to(outside)
    for name in (".env", ".hidden/a.md", "private/pay.md", "open.md"):
        library.write(f"handbook/{name}", "zebra")
    library.write("handbook/key.txt", "zebra\n-----BEGIN RSA PRIVATE KEY-----\n" + "A" * 64)
    library.configure(
        knowledge={"paths": ["handbook", "linked", "handbook/.env"]},
        permissions={"deny": ["read_file(handbook/private/*)"]},
    )
    assert await sources(library, "zebra") == ["open.md"]


async def test_a_damaged_index_is_built_again(library):
    await sources(library, "garage")
    await library.aclose()
    [index] = (library.home / "knowledge").glob("*.db")
    index.write_bytes(b"rubbish" * 999)
    assert await sources(library, "garage") == ["sub/parking.md"]


async def test_the_memory_store_keeps_no_index_on_disk(library):
    library.configure(store={"plugin": "memory"})
    assert await sources(library, "garage") and not (library.home / "knowledge").exists()


@given(st.lists(st.sampled_from(["word ", "句子。", "x" * 700, "long line " * 70, "\n", "\n## Part\n"]), max_size=20))
def test_passages_are_short_and_lose_no_text(pieces):
    lines = [f"{line}{number}" if line else "" for number, line in enumerate("".join(pieces).split("\n"))]
    found = passages("\n".join(lines), "name")
    assert all(0 < len(passage.text) <= LONGEST for passage in found)
    whole = "\n".join(f"{passage.title}\n{passage.text}" for passage in found)
    assert all(line[-1:] in whole and line.lstrip("# ")[:200].strip() in whole for line in lines)
