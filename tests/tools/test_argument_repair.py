"""What models get slightly wrong, and what saves them a step."""

import json

import pytest

from buddy.toolkit.argument_repair import repair_arguments
from buddy.tools.files.near_match import as_in_the_file
from tests.support.rig import call, say

HOOK = """
def apply(ctx, config):
    def check(call):
        if call.arguments.get("path") == "private.txt":
            raise ValueError("not that one")
    ctx.on("tools/pre-execute", check)
"""


async def test_hooks_see_the_mended_call(rig):
    rig.write(rig.home / "plugins/guard.py", HOOK)
    rig.write("private.txt", "x")
    rig.write("a.txt", "x = 1")
    assert "not that one" in (await rig.use("read_file", file_path="private.txt")).content
    await rig.use("read_file", filePath="a.txt")
    await rig.use("edit_file", file_path="a.txt", old_string="1", new_string="9", replaceAll=True)
    await rig.use("move_files", moves=json.dumps([{"src": "a.txt", "destination": "b.txt"}]))
    assert (rig.work / "b.txt").read_text() == "x = 9"
    await rig.use("todo", todos=[{"content": "a", "status": "completed"}, {"text": "b", "status": "in_progress"}])
    assert [item["status"] for item in rig.of("todo/set")[-1].items] == ["done", "active"]
    refused = (await rig.use("read_file", path="b.txt", colour="red")).content
    assert "colour" in refused and "path, offset, limit" in refused


@pytest.mark.parametrize(
    ("declared", "given"),
    [
        (["path", "file_path"], {"file_path": "a"}),
        (["path"], {"path": "a", "file_path": "b"}),
        (["path"], {"file": "a", "file_path": "b"}),
        (["content"], {"content": "[1, 2]"}),
    ],
)
def test_what_is_declared_or_in_doubt_is_left(declared, given):
    assert repair_arguments({"properties": {name: {"type": "string"} for name in declared}}, given) == given


@pytest.mark.parametrize(
    ("field", "given", "meant"),
    [
        ({"anyOf": [{"type": "array"}, {"type": "null"}]}, '["a"]', ["a"]),
        ({"type": ["array", "null"]}, '["a"]', ["a"]),
        ({"allOf": [{"$ref": "#/$defs/file"}]}, '{"file_path": "a"}', {"path": "a"}),
        ({"$ref": "#/$defs/file", "properties": {"file": {}}}, {"file": "a"}, {"file": "a"}),
        ({"anyOf": [{"type": "array"}, {"type": "string"}]}, '["a"]', '["a"]'),
        ({"$ref": "#/properties/x"}, "[]", "[]"),
    ],
)
def test_unions_and_references_are_followed(field, given, meant):
    schema = {"properties": {"x": field}, "$defs": {"file": {"type": "object", "properties": {"path": {}}}}}
    assert repair_arguments(schema, {"x": given}) == {"x": meant}


@pytest.mark.parametrize(
    ("text", "old", "new", "after"),
    [
        ("He said “yes” on Monday.", 'said "yes" on Monday', 'said "yes" on Friday', "He said “yes” on Friday."),
        (
            "  if a:\n    b()\n  c\n",
            "if a:\n  b()\n",
            "if a:\n  if z:\n    b()\n",
            "  if a:\n    if z:\n      b()\n  c\n",
        ),
        ("if a:\n\n\tb('x')\n", "    if a:\n\n        b('x')", "    if a:\n        d()", "if a:\n\td()\n"),
        ("a = ‘1’\n", "  a = '1'", "  b = '1'", "b = ‘1’\n"),
        ("“a” and “a”", '"a"', "b", None),
        ("  x\n  y\n    x\n    y\n", "x\ny", "z", None),
        ("if a:\n    b\nc\n", "if a:\n  b\n  c", "if a:\n  b\n  d", None),
        ("if a:\n\tb\n", "if a:\n    b", "if a:\n    if c:\n        b", None),
    ],
)
def test_a_near_match_is_taken_only_where_it_is_certain(text, old, new, after):
    found = as_in_the_file(text, old, new)
    assert (found and text.replace(*found)) == after


async def test_a_near_match_keeps_the_files_encoding_and_line_endings(rig):
    before = "合同第三条规定如下：\r\n    甲方称“同意”。\r\n    周一付款。\r\n"
    rig.write("a.txt", before.encode("gbk"))
    await rig.use("read_file", path="a.txt")
    await rig.use("edit_file", path="a.txt", old_text='甲方称"同意"。\n周一', new_text='甲方称"同意"。\n周五')
    assert (rig.work / "a.txt").read_bytes() == before.replace("周一", "周五").encode("gbk")


async def test_only_the_sessions_own_command_spares_a_second_read(rig):
    rig.write("a.py", "x=1\nname = 'old'\n")
    await rig.start(allow=["shell"])
    await rig.use("read_file", path="a.py")
    await rig.use("shell", command="echo 'y = 2' >> a.py")
    assert (await rig.use("edit_file", path="a.py", old_text="old", new_text="new")).error is None
    assert (await rig.use("write_file", path="a.py", content="")).type == "approval/asked"  # it has not seen y
    rig.write("a.py", "name = 'new'  # the user's\n")
    await rig.use("shell", command="true")
    assert "has changed" in (await rig.use("edit_file", path="a.py", old_text="new", new_text="old")).content


async def test_searches_can_be_narrowed_and_give_context(rig):
    rig.write("src/deep/a.py", "".join(f"{'needle' if n in (3, 5, 9) else 'hay'}\n" for n in range(1, 10)))
    rig.write("src/a.js", "needle\n")
    rig.write("top.py", "hay\n")
    lines = (await rig.use("grep", pattern="needle", include="*.py", context=1)).content.splitlines()
    expected = ["-2-hay", ":3:needle", "-4-hay", ":5:needle", "-6-hay", "-8-hay", ":9:needle"]
    assert lines == [f"src/deep/a.py{line}" for line in expected]
    assert (await rig.use("grep", pattern="needle", path="src", include="src/*.js")).content == "src/a.js:1:needle"
    assert (await rig.use("glob", pattern="deep/*.py", path="src")).content == "src/deep/a.py"
    assert (await rig.use("glob", pattern="*", path="..")).type == "approval/asked"


async def test_a_folders_instructions_arrive_once_its_files_are_read(rig):
    rig.write("api/AGENTS.md", "Indent with tabs.")
    rig.write("web/AGENTS.md", "Indent with spaces.")
    for name in ("a", "b"):
        rig.write(f"api/v1/{name}.py", "pass")
    await rig.use("list_dir")
    assert "Indent" not in rig.sent()
    await rig.use("read_file", path="api/v1/a.py")
    await rig.restart()
    await rig.use("read_file", path="api/v1/b.py")
    assert rig.sent().count("Indent with tabs") == 1 and "with spaces" not in rig.sent()


@pytest.mark.parametrize("by_user", [False, True])
async def test_a_skill_from_the_shared_folder_outlasts_compactions(rig, monkeypatch, tmp_path, by_user):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "me"))
    text = "---\ndescription: How we report\n---\n" + "Be plain.\n" * 60 + "Sign as UNIT-9."
    rig.write(tmp_path / "me/.agents/skills/report/SKILL.md", text)
    await rig.start()
    if by_user:
        rig.model.queue[:] = [say("loaded")]
        await rig.command("/report")
    else:
        await rig.turn(call("skill", name="report"), say("loaded"))
    for _ in range(2):
        await rig.turn(say("more"))
        rig.model.queue[:] = [say("A summary.")]
        await rig.command("/compact")
    await rig.turn(say("done"))
    assert "A summary." in rig.sent() and rig.sent().count("Sign as UNIT-9") == 1


async def test_a_skill_outlasts_repeated_pruning(rig):
    rig.write(
        rig.home / "skills/report/SKILL.md", "---\ndescription: x\n---\n" + "Be plain.\n" * 60 + "Sign as UNIT-9."
    )
    rig.configure(model={"plugin": "scripted", "context_window": 12_000})
    for number in range(14):
        rig.write(f"{number}.txt", f"Part {number}. " + "Some ordinary wording.\n" * 250)
    reads = (call("read_file", path=f"{number}.txt") for number in range(14))
    await rig.turn(call("skill", name="report"), *reads, say("done"))
    assert len(rig.of("context/compacted")) > 1 and rig.sent().count("Sign as UNIT-9") == 1
