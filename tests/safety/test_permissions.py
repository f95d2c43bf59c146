"""The policy, through the real plugin tree. Most cases only ask for the verdict, so nothing in them runs."""

import pytest

from buddy.common.errors import UsageError
from buddy.host.base import HOST
from buddy.kernel.scope import Source
from buddy.toolkit.gate import POLICY
from buddy.toolkit.schema import parse
from buddy.toolkit.tool import TOOLS, Call, Preview, Tool
from tests.support.rig import call, say

MODES = ("plan", "careful", "default", "auto", "full")


async def judge(rig, name, /, **arguments):
    tool = rig.workspace.kernel.items(TOOLS)[name]
    made = Call("c", name, arguments, rig.session, rig.workspace.get(HOST))
    made.preview = await tool.preview(made, parse(tool.parameters, arguments)) if tool.preview else Preview()
    made.risk = made.preview.risk or tool.risk
    return await rig.workspace.get(POLICY).judge(tool, made)


async def actions(rig, commands):
    return {command: (await judge(rig, "shell", command=command)).action for command in commands}


async def assert_all(rig, action, commands):
    assert await actions(rig, commands) == dict.fromkeys(commands, action)


def add_tool(rig, name, preview=None, **more):
    async def run(call, arguments):
        return "ran"

    async def previewed(call, arguments):
        return preview(arguments) if preview else Preview()

    tool = Tool(name, "A test tool.", {"type": "object"}, run, preview=previewed, **more)
    rig.workspace.kernel.registries[TOOLS, Source.USER][name] = tool


def set_sandbox(rig, monkeypatch, missing_because):
    async def why_no_sandbox():
        return missing_because

    monkeypatch.setattr(rig.workspace.get(HOST), "why_no_sandbox", why_no_sandbox)


async def test_the_mode_table(rig, monkeypatch):
    for name in ("a.txt", ".env", ".env.example", "id_ed25519", "../outside.txt"):
        rig.write(name, "x")
    (rig.work / "link").symlink_to(rig.root)
    await rig.start()
    set_sandbox(rig, monkeypatch, None)
    add_tool(rig, "send")
    add_tool(rig, "own", unasked=True)
    table = [
        ("read_file", {"path": "a.txt"}, "run run run run run"),
        ("read_file", {"path": ".env.example"}, "run run run run run"),
        ("write_file", {"path": "new.txt", "content": ""}, "deny ask run run run"),
        ("delete_file", {"path": "a.txt"}, "deny ask ask ask run"),
        ("shell", {"command": "make"}, "deny ask ask run run"),
        ("shell", {"command": "make && rm a.txt"}, "deny ask ask ask run"),
        ("shell", {"command": "make 'unclosed"}, "deny ask ask ask run"),
        ("send", {}, "deny ask ask ask run"),
        ("own", {}, "deny run run run run"),
        ("move_files", {"moves": [{"source": "id_ed25519", "target": "b"}]}, "deny ask ask ask run"),
        *(
            ("write_file", {"path": path, "content": ""}, "deny ask ask ask run")
            for path in ("../new", "link/new", ".git/config", "sub/.GIT/x", ".buddy/x", ".env.local", "../home/x")
        ),
        *(("read_file", {"path": path}, "ask ask ask ask run") for path in ("link/outside.txt", ".env", "id_ed25519")),
    ]
    for column, mode in enumerate(MODES):
        await rig.session.set_options(mode=mode)
        for name, arguments, expected in table:
            assert (await judge(rig, name, **arguments)).action == expected.split()[column], (mode, name, arguments)


async def test_a_home_inside_the_workspace_is_not_part_of_it(rig):
    rig.work = rig.root
    await rig.start(allow=["write_file", "move_files"])
    assert (await judge(rig, "write_file", path="home/plugins/x.py", content="")).action == "ask"
    assert (await judge(rig, "read_file", path="home/config.yaml")).action == "ask"
    assert (await judge(rig, "move_files", moves=[{"source": "home", "target": "moved"}])).action == "ask"


async def test_no_rule_opens_the_keys_in_the_home(rig):
    await rig.start(allow=[f"read_file({rig.home.as_posix()}/**)"])
    for name, action in (("memory.md", "run"), ("config.yaml", "ask"), ("mcp-tokens/desk", "ask")):
        assert (await judge(rig, "read_file", path=str(rig.home / name))).action == action, name


async def test_auto_confines_or_says_why_not(rig, monkeypatch):
    await rig.start(mode="auto", allow=["shell(git commit *)"])
    set_sandbox(rig, monkeypatch, None)
    for command in ("make", "git commit -m x", "rm x", "cat .env", "echo $((1 + 1)) > x"):
        assert (await judge(rig, "shell", command=command)).confined
    deleting = ["find . -delete", "ls | xargs rm", "bash -c 'rm x'", "git clean -fd", "git -C a reset --hard"]
    await assert_all(rig, "ask", deleting)
    add_tool(rig, "escape", lambda _: Preview(command="make", unconfined=True), risk="execute")
    verdict = await judge(rig, "escape")
    assert (verdict.action, verdict.confined) == ("ask", False) and "outside the sandbox" in verdict.reason
    add_tool(rig, "script", lambda _: Preview(risk="delete"), risk="execute")
    verdict = await judge(rig, "script")
    assert (verdict.action, verdict.confined, verdict.rules) == ("ask", True, [])

    set_sandbox(rig, monkeypatch, "There is no sandbox here.")
    verdict = await judge(rig, "shell", command="make")
    assert (verdict.action, verdict.reason) == ("ask", "There is no sandbox here.")
    assert (await judge(rig, "shell", command="git commit -m x")).action == "run"
    assert "without the sandbox" in rig.of("session/notice")[-1].text


async def test_an_allow_rule_must_cover_the_whole_line(rig):
    rig.write(".env", "A=1")
    await rig.start(allow=["shell(echo *)", "shell(git status *)", "shell(cat *)", "shell(cp *)", "shell(npm test)"])
    await assert_all(
        rig,
        "run",
        [
            *("echo", "echo 'a; b' && git status -s", "echo a 2>&1 >/dev/null", "npm test", "'npm' te\\st"),
            *("echo $(git status) $HOME", "cat .git/HEAD", "echo process.env", "cat <<'E'\n$(touch m)\nE"),
        ],
    )
    await assert_all(
        rig,
        "ask",
        [
            *("echo a; touch m", "echo `touch m`", "echo > m", "echo >& m", "echo a >/dev/null >m", "(echo) >> m"),
            *("git statusx", "git 'status x'", "npm test x", "npm test 2>&1 x", "./echo", "$x", "PATH=. echo"),
            *("PATH=.; echo", "for PATH in .; do echo; done", "echo {PATH}>/dev/null", "echo() { cat; }; echo"),
            *("echo ${x@P}", "echo $((x))", "echo a\n\\touch m", "cat <<E\n`touch m`\nE", "echo a\rtouch m"),
            *("cat .env", "cat .e*", "cat < .env", "cat $HOME/.ssh/id_rsa", "cp a .git/hooks/pre-commit"),
        ],
    )


async def test_no_pattern_covers_powershell(rig, monkeypatch):
    rig.configure(permissions={"allow": ["shell(echo *)"], "allow_read_only": True})
    await rig.start()
    monkeypatch.setattr(rig.workspace.get(HOST), "shell", "powershell")
    verdict = await judge(rig, "shell", command="echo a")
    assert (verdict.action, verdict.rules) == ("ask", []) and "PowerShell" in verdict.reason


async def test_deny_rules_see_through_disguises(rig):
    rig.configure(permissions={"deny": ["shell(touch *)", "shell(git push *)", "shell(ln -sf *)"], "allow": ["shell"]})
    await rig.start(mode="full")
    await assert_all(
        rig,
        "deny",
        [
            *("true && touch m", "/usr/bin/touch m", "A=1 touch m", "t'ou'ch m", "\\touch m", "echo $(touch m)"),
            *("env -i A=1 touch m", "sudo -u me nice -n 5 touch m", "timeout 5 touch m", "ls | xargs -I{} touch {}"),
            *("bash -lc 'cd a; touch m'", "eval touch m", "sh <<E\ntouch m\nE", "find . -exec touch {} +"),
            *("f() { touch m; }; f", "[[ $(touch m) ]]", "to\\\nuch m", "trap 'touch m' EXIT", "uv run touch m"),
            *("git -C sub push", "git >/dev/null push", "ln a b -f -s", "echo 'unclosed; touch m"),
        ],
    )
    await assert_all(rig, "run", ["echo touch", "git commit -m push", "git log push", "ln -s a b", "command -v touch"])
    await assert_all(rig, "ask", ["x=touch; $x m", "echo dG91Y2g= | base64 -d | sh", 'bash -c "$x"', "{tou,}ch m"])


async def test_rules_on_paths_sites_and_names(rig):
    rig.write("real/pay.csv", "x")
    rig.write("docs/keep.md", "x")
    (rig.work / "private").symlink_to("real")
    deny = ["read_file(private/*)", "*(docs/keep.md)", "fetch(*.bad.test)", "mcp__x__drop*"]
    allow = ["write_file(notes/**/*.md)", "write_file(*.txt)", f"write_file({rig.root}/out)", "fetch(example.com)"]
    rig.configure(permissions={"deny": deny, "allow": [*allow, "mcp__x__*"], "mode": "careful"})
    await rig.start()
    assert (await judge(rig, "read_file", path="real/pay.csv")).action == "deny"
    assert (await judge(rig, "delete_file", path="docs", recursive=True)).action == "deny"
    await assert_all(rig, "deny", ["cat docs/keep.md", "cd docs; echo > k*.md", "rm -r docs"])
    await assert_all(rig, "ask", ["ls docs", "cat real/pay.csv"])
    writes = {"notes/a.md": "run", "notes/b/a.md": "run", "a.md": "ask", "../a.txt": "ask", "../out/a": "run"}
    for path, action in (writes | {".git/a.txt": "ask", "DOCS/Keep.md": "deny"}).items():
        assert (await judge(rig, "write_file", path=path, content="")).action == action, path
    add_tool(rig, "fetch", lambda arguments: Preview(subject=arguments["site"]))
    for site, action in {"example.com": "run", "example.com.test": "ask", "a.bad.test": "deny"}.items():
        assert (await judge(rig, "fetch", site=site)).action == action
    assert (await judge(rig, "fetch", site="other.test")).rules == ["fetch(other.test)"]
    for name, action in {"mcp__x__get": "run", "mcp__x__drop_all": "deny", "mcp__y__get": "ask"}.items():
        add_tool(rig, name)
        assert (await judge(rig, name)).action == action


async def test_only_deny_rules_stop_the_users_own_command(rig):
    rig.configure(permissions={"deny": ["shell(touch *)"]})
    await rig.start(mode="plan")
    assert (await rig.session.call("a", "shell", {"command": "echo hi"}, by_user=True)).error is None
    assert (await rig.session.call("b", "shell", {"command": "touch m"}, by_user=True)).error == "denied"


ALWAYS = {
    "ls -la": ["ls *"],
    "git status -s && git diff | head -5": ["git status *", "git diff *", "head *"],
    "python -m pytest -q tests": ["python -m pytest *"],
    "uv run python -m pytest": ["uv run python -m pytest *"],
    "python3.12 report.py --year 2025": ["python3.12 report.py *"],
    "npm run build -- --watch": ["npm run build *"],
    "CI=1 cargo test a": ["CI=1 cargo test *"],
    "python -c 'print(1)'": ["python -c print(1)"],
    "bash -c 'ls a'": ["bash -c 'ls a'"],
    "sudo apt install jq": ["sudo apt install jq"],
    "rm -r build": ["rm -r build"],
    "uv run rm a": ["uv run rm a"],
    "git -C a status": ["git -C a status"],
    "find . -name a": ["find . -name a"],
    "cd sub && cp a b": ["cd sub", "cp a b"],
    "git tag v1": ["git tag v1"],
    "sqlite3 shop.db <<< 'select 1'": [],
    **{command: [] for command in ("python", "sudo python -", "cat a | sh", "rm *.log", "rm $x", "ls > a", "ls '")},
}


async def test_always_offers_the_narrowest_useful_rules_and_they_work(rig):
    await rig.start()
    for command, patterns in ALWAYS.items():
        await rig.session.set_options(allow=[])
        rules = (await judge(rig, "shell", command=command)).rules
        assert rules == [f"shell({pattern})" for pattern in patterns], command
        await rig.session.set_options(allow=rules)
        assert (await judge(rig, "shell", command=command)).action == ("run" if rules else "ask"), command


async def test_always_for_files(rig):
    rig.write("docs/a.md", "x")
    await rig.start(mode="careful")
    assert (await judge(rig, "write_file", path="docs/b.md", content="")).rules == ["write_file(docs/*)"]
    assert (await judge(rig, "write_file", path="b.md", content="")).rules == ["write_file(b.md)"]
    assert (await judge(rig, "delete_file", path="docs/a.md")).rules == ["delete_file(docs/a.md)"]
    assert (await judge(rig, "write_file", path=".env", content="")).rules == []


async def test_always_is_saved_for_this_workspace_only(rig):
    await rig.decide(await rig.use("shell", command="touch a && echo b"), always=True)
    await rig.restart()
    assert (await rig.use("shell", command="echo c; touch d")).error is None
    assert sorted(path.name for path in rig.work.iterdir()) == ["a", "d"]
    await rig.aclose()
    rig.work = rig.root / "other"
    rig.work.mkdir()
    assert (await rig.use("shell", command="touch e")).type == "approval/asked"


async def test_read_only_commands_are_an_opt_in(rig):
    for name in ("a.txt", "src/b.py", "odd/-delete", "bare/HEAD", "../outside.txt"):
        rig.write(name, "x")
    (rig.work / "out").symlink_to(rig.root / "outside.txt")
    await rig.start()
    await assert_all(rig, "ask", ["ls"])
    rig.configure(permissions={"allow_read_only": True})
    await rig.workspace.reload()
    await assert_all(
        rig,
        "run",
        [
            *("ls -la src", "cat a.txt | sort -rn | uniq -c | head -5", "wc -l src/*.py", "cd src && ls", "pwd"),
            *("find . -name '*.py' -type f", "git log --oneline -5", "grep -rn /api/ src", "sed -n 1,5p a.txt"),
        ],
    )
    await assert_all(
        rig,
        "ask",
        [
            *("cat ../outside.txt", "cat out", "cat ou*", "cat < out", "cd .. && ls", "cd; ls", "ls ~", "cat $x"),
            *("sort -o b a.txt", "uniq a.txt b", "sed -i s/a/b/ a.txt", "sed -n 'w b' a.txt", "find . -delete"),
            *("cd odd; find . *", "git diff --output=b", "git branch new", "git -c a=b status", "rg --pre x y"),
            *("cd bare && git status", "git show HEAD:.env", "ls > b", "./ls", "date 0101", "tail -f a.txt"),
        ],
    )
    rig.write("src/.env", "A=1")
    await assert_all(rig, "ask", ["grep -r A src", "grep -r A", "grep -r bare", "grep -r -A 3 bare", "grep -r A ."])
    await assert_all(rig, "run", ["grep -r A bare", "grep -r -A 3 A bare"])


async def test_the_question_lists_what_rm_removes_and_holds_only_while_that_does(rig):
    for name in ("sub/a.log", "sub/b.log", "sub/c.txt", "build/x.o", "root.log"):
        rig.write(name, "12345")
    asked = await rig.use("shell", command="(cd sub && rm -f *.log missing); rm -r -- build")
    assert asked.details == [
        "Removes sub/a.log (5 B)",
        "Removes sub/b.log (5 B)",
        "Removes build/ (files: 1, 5 B) x.o",
    ]
    late = rig.write("sub/late.log", "precious")
    assert await rig.decide(asked) is None
    assert late.exists() and "Removes sub/late.log (8 B)" in rig.of("approval/asked")[-1].details
    for command in ("ls | xargs rm", 'rm "$x"', "cd $x; rm root.log", "find . -delete"):
        await rig.turn(call("shell", command=command), say("done"))
        assert rig.of("approval/asked")[-1].details == ["It may delete things that cannot be listed before it runs."]


async def test_the_question_names_what_a_redirection_overwrites_and_holds_only_while_that_lasts(rig):
    asked = await rig.use("shell", command="echo a > notes; echo b >> log")
    notes, _ = rig.write("notes", "precious"), rig.write("log", "grows")
    assert await rig.decide(asked) is None and notes.read_text() == "precious"
    assert rig.of("approval/asked")[-1].details == ["Overwrites notes (8 B)"]


async def test_a_rule_that_names_no_tool_is_pointed_out_once(rig):
    rig.configure(permissions={"deny": ["shel(git push *)", "shell(sudo *)", "*(pay/*)", "mcp__later__*"]})
    await rig.start(allow=["Bash(ls)"])
    await rig.use("list_dir")
    denial, allowance = (notice.text for notice in rig.of("session/notice"))
    assert "shel(git push *) has no effect" in denial and "Did you mean shell?" in denial and "Bash(ls)" in allowance


async def test_a_bad_rule_is_an_error_that_says_where(rig):
    with pytest.raises(UsageError, match="is not a rule"):
        await rig.start(allow=["shell(ls"])
    await rig.aclose()
    rig.write(rig.home / "config.yaml", 'permissions:\n  deny:\n    - shell(ls *)\n    - "git push"\n')
    with pytest.raises(UsageError, match=r"config\.yaml:4: .*'git push' is not a rule"):
        await rig.start()
