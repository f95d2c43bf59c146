import os
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from buddy.text.decoding import UTF_8, detect
from buddy.text.diff import unified
from buddy.text.secrets import REDACTED, guard
from buddy.toolkit.pipeline import RESULT_LIMIT
from buddy.toolkit.tool import ToolError
from buddy.tools import text_file
from buddy.tools.files import read_tracking
from buddy.tools.files.text_edits import replaced
from tests.support.rig import call, calls, say

CHINESE = "# 这是一个配置文件，请不要随意修改。\nx = 1\ny = 2\n"


async def after_reading(rig, tool, **arguments):
    await rig.turn(calls(("read_file", {"path": arguments["path"]}), (tool, arguments)), say("done"))
    return rig.of("tool/result")[-1]


async def test_pages_join_up_to_the_whole_file(rig):
    text = [f"line {number} {'文' * 40}" for number in range(1500)]
    rig.write("long.txt", "\n".join(text))
    got, offset = [], 1
    while offset:
        content = (await rig.use("read_file", path="long.txt", offset=offset)).content
        *page, note = content.split("\n")
        assert len(content) < RESULT_LIMIT
        got += page
        offset = int(note.rpartition("=")[2].rstrip(".]")) if "offset=" in note else None
    assert got == text
    result = await rig.use("read_file", path="long.txt", offset=3, limit=1)
    assert result.content == f"{text[2]}\n[Lines 3-3 of 1500. Read on with offset=4.]"
    assert "only 1500 lines" in (await rig.use("read_file", path="long.txt", offset=1501)).content


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
async def test_a_huge_file_is_read_in_chunks_and_not_edited(rig, monkeypatch, encoding):
    monkeypatch.setattr(read_tracking, "WHOLE_LIMIT", 1000)
    monkeypatch.setattr(text_file, "CHUNK", 1001)
    rig.write("log", "".join(f"这是日志的第 {number} 行\r\n" for number in range(1, 4000)).encode(encoding))
    result = await rig.use("read_file", path="log", offset=100, limit=700)
    assert result.content.split("\n")[:-1] == [f"这是日志的第 {number} 行" for number in range(100, 800)]
    assert "too large" in (await rig.use("edit_file", path="log", old_text="1", new_text="2")).content


async def test_odd_files_get_short_answers(rig):
    rig.write("empty", "")
    rig.write("blob", bytes(range(256)) * 100)
    rig.write("min.js", "x" * 100_000 + "\nnext")
    os.mkfifo(rig.work / "pipe")
    (rig.work / "loop").symlink_to("loop")
    answers = {"empty": "empty", "blob": "binary", "min.js": "too long", "pipe": "regular", "loop": "regular"}
    for name, words in (answers | {".": "folder", "a\0b": "NUL"}).items():
        content = (await rig.use("read_file", path=name)).content
        assert words in content and len(content) < RESULT_LIMIT


@pytest.mark.parametrize("missed", ["docs/guide.txt", "doc/Guide.md", "guide.md"])
async def test_a_missed_path_suggests_the_nearest(rig, missed):
    rig.write("docs/guide.md", "x")
    result = await rig.use("read_file", path=missed)
    assert result.error == "not_found" and "Did you mean docs/guide.md?" in result.content


async def test_a_listing_has_sizes_and_dates_and_survives_odd_names(rig):
    os.utime(rig.write("a.txt", "x" * 1500), (1_700_000_000, 1_700_000_000))
    rig.write("z/inner", "")
    rig.write(os.fsdecode(b"odd\xff\nname"), "")
    folder, file, odd = (await rig.use("list_dir")).content.split("\n")
    assert folder.startswith("z/\t") and file.startswith("a.txt\t1.5 KB\t2023-11-1")
    assert odd.startswith("odd\\xff\\nname\t0 B")


async def test_a_long_listing_says_how_long(rig):
    for number in range(450):
        rig.write(f"many/{number}", "")
    assert "400 of 450" in (await rig.use("list_dir", path="many")).content


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "gbk": lambda text: text.encode("gbk"),
    "utf-16-be": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
async def test_edits_and_rewrites_keep_the_files_manner(rig, save):
    path = rig.write("conf", save(CHINESE))
    result = await after_reading(rig, "edit_file", path="conf", old_text="1\ny", new_text="9\n# 新的\ny")
    assert path.read_bytes() == save(CHINESE.replace("1\n", "9\n# 新的\n")) and "-x = 1\n+x = 9\n" in result.diff
    await rig.use("write_file", path="conf", content="全新的内容\n第二行\n")
    assert path.read_bytes() == save("全新的内容\n第二行\n")


def test_an_edit_leaves_stray_bytes_and_second_spellings_alone():
    damaged = "中文的文本 ".encode() + b"\xff old"
    assert replaced(damaged, detect(damaged), "old", "new", everywhere=False)[0] == damaged.replace(b"old", b"new")
    japanese = "これは日本語のテキストです。".encode("cp932") * 3 + b"\x87\x90 old"  # Python writes this sign as 81 E0
    assert replaced(japanese, detect(japanese), "old", "new", everywhere=False)[0] == japanese.replace(b"old", b"new")


LINES = st.lists(st.tuples(st.text("ab 文", max_size=4), st.sampled_from(["\n", "\r\n"])).map("".join), max_size=6)


@given(LINES, st.sampled_from(["\n", "\r\n"]), LINES, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_an_edit_changes_no_byte_around_it(before, ending, after, encoding):
    def file(middle):
        return "".join([*before, middle.replace("\n", ending), *after]).encode(encoding)

    edited = replaced(file("X\nY"), detect(file("X\nY")), "X\nY", "1\n2\n3", everywhere=False)
    assert edited == (file("1\n2\n3"), [len(before) + 1])


async def test_a_doubtful_encoding_is_said_and_a_named_one_holds_for_edits(rig):
    path = rig.write("a.py", "x = 1 # 配置\n".encode("gbk"))
    assert "was assumed" in (await rig.use("read_file", path="a.py")).content
    await rig.use("edit_file", path="a.py", old_text="1", new_text="2")
    assert path.read_bytes() == "x = 2 # 配置\n".encode("gbk")
    assert (await rig.use("read_file", path="a.py", encoding="GBK")).content == "x = 2 # 配置"
    await rig.use("move_files", moves=[{"source": "a.py", "target": "b.py"}])
    await rig.use("edit_file", path="b.py", old_text="配置", new_text="目录")
    assert (rig.work / "b.py").read_bytes() == "x = 2 # 目录\n".encode("gbk")
    assert (await rig.use("read_file", path="b.py")).content == "x = 2 # 目录"
    rig.write("b.py", "x = 3 # 另存为")
    assert (await rig.use("read_file", path="b.py")).content == "x = 3 # 另存为"


@pytest.mark.parametrize("name", ["ansi-ish", "hex", "idna", "a\0"])
async def test_an_unknown_encoding_is_refused(rig, name):
    rig.write("a", "text")
    result = await rig.use("read_file", path="a", encoding=name)
    assert result.error == "bad_arguments" and "gb18030" in result.content


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
async def test_a_huge_file_is_not_judged_by_its_ascii_start(rig, monkeypatch, encoding):
    monkeypatch.setattr(read_tracking, "WHOLE_LIMIT", 1000)
    monkeypatch.setattr(text_file, "CHUNK", 1001)
    rig.write("log", ("ok\n" * 666 + "\n" + CHINESE * 9).encode(encoding))  # the second chunk ends within a character
    assert (await rig.use("read_file", path="log", offset=668)).content.startswith(CHINESE * 9)


async def test_text_that_the_encoding_lacks_is_refused(rig):
    before = "Größe der Datei: groß, für Änderungen".encode("cp1252")
    path = rig.write("de.txt", before)
    result = await after_reading(rig, "edit_file", path="de.txt", old_text="Datei", new_text="文")
    assert "has no '文'" in result.content and path.read_bytes() == before


async def test_a_missed_or_repeated_match_says_where_to_look(rig):
    path = rig.write("a.py", "import os\n\ndef total(items):\n\treturn sum(items)\n")
    result = await after_reading(rig, "edit_file", path="a.py", old_text="def total(item):\n  return sum", new_text="x")
    assert result.error == "not_found" and result.content.endswith("3, is:\ndef total(items):\n\treturn sum(items)")
    assert "at lines 3, 4" in (await rig.use("edit_file", path="a.py", old_text="items", new_text="xs")).content
    with pytest.raises(ToolError, match="2 times, at lines 1, 2"):
        replaced(b"}\n}\n}\n", UTF_8, "}\n}\n", "}\nx\n}\n", everywhere=False)
    await rig.use("edit_file", path="a.py", old_text="items", new_text=r"\1", replace_all=True)
    assert path.read_text().count(r"(\1)") == 2


@pytest.mark.parametrize("change", [{"content": "mine"}, {"old_text": "one", "new_text": "mine"}])
async def test_only_what_the_model_has_seen_is_overwritten(rig, change):
    tool, path = "write_file" if "content" in change else "edit_file", rig.write("a", "one")
    assert "not read" in (await rig.use(tool, path="a", **change)).content
    await rig.use("read_file", path="a")
    path.write_text("one two")
    assert "has changed" in (await rig.use(tool, path="a", **change)).content and path.read_text() == "one two"
    await rig.use("read_file", path="a")
    await rig.restart()
    assert (await rig.use(tool, path="a", **change)).error is None and path.read_text().startswith("mine")


async def test_a_save_while_the_question_is_open_is_kept(rig):
    path = rig.write("a", "old\n")
    await rig.start(mode="careful")
    await rig.use("read_file", path="a")
    asked = await rig.use("write_file", path="a", content="new\n")
    assert "-old\n+new\n" in asked.diff
    path.write_text("saved meanwhile")
    await rig.decide(asked)
    assert path.read_text() == "saved meanwhile" and rig.of("tool/result")[-1].error


async def test_a_preview_tells_nothing_of_secret_or_outside_files(rig):
    rig.write(".env", "PASSWORD=hunter2")
    rig.write("../outside/hunter2.txt", "PASSWORD=hunter2")
    await rig.use("edit_file", path=".env", old_text="PASSWORD=hunter", new_text="x")
    await rig.use("edit_file", path="../outside/hunter.txt", old_text="a", new_text="b")
    await rig.use("delete_file", path="../outside/hunter.txt")
    assert all(result.error for result in rig.of("tool/result")) and "hunter2" not in rig.sent()


async def test_a_hidden_key_is_not_overwritten_with_its_stand_in(rig):
    guard("sk-in-a-file-0123456789")
    path = rig.write("a.ini", "key=sk-in-a-file-0123456789\nx=1\n")
    assert (await after_reading(rig, "write_file", path="a.ini", content=f"key={REDACTED}\nx=2\n")).error
    await rig.use("edit_file", path="a.ini", old_text="x=1", new_text="x=2")
    assert path.read_text() == "key=sk-in-a-file-0123456789\nx=2\n"


async def test_documents_are_made_read_and_edited(rig):
    await rig.use("write_file", path="r.docx", content="# 周报\n\nFirst.\n")
    assert (rig.work / "r.docx").read_bytes().startswith(b"PK")
    assert "+Second." in (await rig.use("write_file", path="r.docx", content="# 周报\n\nSecond.\n")).diff
    assert "Second." in (await rig.use("read_file", path="r.docx")).content
    assert "+second." in (await rig.use("edit_file", path="r.docx", old_text="S", new_text="s")).diff
    assert (await rig.use("write_file", path="r.xlsm", content="text")).error and not (rig.work / "r.xlsm").exists()


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.parametrize("changed", [[0], [5000], [3, 8990], range(2, 9000, 997)])
def test_git_can_apply_a_diff(tmp_path, changed):
    old = [f"line {number}\n" for number in range(9000)]
    new = [f"new {number}\n" if number in changed else line for number, line in enumerate(old)]
    (tmp_path / "f").write_text("".join(old))
    diff = unified("f", "".join(old), "".join(new))
    subprocess.run(["git", "apply"], input=diff.encode(), cwd=tmp_path, check=True)
    assert (tmp_path / "f").read_text() == "".join(new) and f"@@ -{max(changed[0] - 2, 1)}," in diff


def moves(*pairs):
    return [{"source": source, "target": target} for source, target in pairs]


async def test_moves_run_in_order_and_what_was_read_stays_read(rig):
    for name in "abc":
        rig.write(name, name)
    await rig.use("read_file", path="a")
    result = await rig.use("move_files", moves=moves(("a", "t"), ("b", "a"), ("t", "b"), ("c", "new/folder/")))
    assert result.error is None and [(rig.work / n).read_text() for n in ("a", "b", "new/folder/c")] == ["b", "a", "c"]
    assert (await rig.use("write_file", path="b", content="x")).error is None
    assert (await rig.use("write_file", path="a", content="x")).error


async def test_one_bad_move_stops_them_all(rig):
    for name in ("a", "b", "d/c"):
        rig.write(name, name)
    (rig.work / "link").symlink_to(rig.root)
    bad = [("b", "d/c"), ("b", "d"), ("b", "x"), ("a", "y"), ("gone", "y"), ("d", "d/e"), (".", "y"), ("b", "x/b")]
    for second in bad:
        assert (await rig.use("move_files", moves=moves(("a", "x"), second))).error, second
    assert (await rig.use("move_files", moves=moves(("link", "door"), ("a", "door/a")))).error
    assert sorted(os.listdir(rig.work)) == ["a", "b", "d", "link"]


async def test_deleting_asks_with_names_count_and_size(rig):
    for number in range(25):
        rig.write(f"old/sub/{number:02}.log", "x" * 100)
    assert "recursive" in (await rig.use("delete_file", path="old")).content
    assert "whole workspace" in (await rig.use("delete_file", path="old/..", recursive=True)).content
    asked = await rig.use("delete_file", path="old", recursive=True)
    assert asked.details[:2] == ["25 files, 2.5 KB", "old/sub/00.log"] and "… and 5 more" in asked.details
    await rig.decide(asked)
    assert os.listdir(rig.work) == []


async def test_deleting_a_link_spares_its_target(rig):
    kept = rig.write("real/file", "x")
    (rig.work / "link").symlink_to("real")
    await rig.start(mode="full")
    await rig.turn(call("delete_file", path="link/", recursive=True), say("done"))
    assert kept.exists() and os.listdir(rig.work) == ["real"]


async def test_lines_that_end_in_a_lone_carriage_return_are_lines(rig):
    path = rig.write("mac.csv", b"name,n\rAnn,1\rBo,2\r")
    assert (await rig.use("read_file", path="mac.csv")).content == "name,n\nAnn,1\nBo,2"
    assert "mac.csv:3:Bo,2" in (await rig.use("grep", pattern="Bo")).content
    edited = await rig.use("edit_file", path="mac.csv", old_text="Ann,1\nBo", new_text="Ann,1\nAl,5\nBo")
    assert "line 2" in edited.content
    assert path.read_bytes() == b"name,n\rAnn,1\rAl,5\rBo,2\r"
    rig.write("log", b"10%\r100%\ndone\n")
    assert "of 2" in (await rig.use("read_file", path="log", limit=1)).content
