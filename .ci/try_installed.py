"""Runs the main job with the `buddy` beside this interpreter: in the TUI, in Chinese, with no extras."""

import os
import pty
import select
import subprocess
import sys
import sysconfig
import tempfile
import termios
import time
from pathlib import Path

BUDDY = Path(sys.executable).with_name("buddy")
INSTALLED = Path(sysconfig.get_path("purelib"), "buddy")
NEED_AN_EXTRA = [("acp", ["acp"]), ("web", ["web"]), ("queue", ["queue", "add", "go"]), ("postgres", ["store", "copy"])]


def wait_for(terminal: int, text: str) -> None:
    shown, deadline = b"", time.monotonic() + 90
    while text.encode() not in shown:
        assert time.monotonic() < deadline, f"{text} never appeared: {shown[-3000:]!r}"
        if select.select([terminal], [], [], 1)[0]:
            shown += os.read(terminal, 1 << 16)


def check_every_file_is_shipped(repository: str) -> None:
    """Guides, translations, themes and the web page's scripts are left out unless pyproject.toml has their pattern."""
    command = ["git", "-C", repository, "ls-files", "-z", "buddy", "tools", "widgets", "themes"]
    names = subprocess.check_output(command, encoding="utf-8").split("\0")[:-1]
    missing = [name for name in names if not (INSTALLED / name.removeprefix("buddy/")).is_file()]
    assert names and not missing, f"not installed: {missing}"
    assert (INSTALLED / "office/viewer/library/xlsx_parser_bg.wasm").is_file(), "the build did not fetch the viewer"


check_every_file_is_shipped(sys.argv[1])
with tempfile.TemporaryDirectory() as folder:
    env = {"PATH": os.defpath, "HOME": folder, "TMPDIR": folder, "LANG": "zh_CN.UTF-8", "TERM": "xterm"}
    terminal, child = pty.openpty()
    termios.tcsetwinsize(child, (48, 160))
    with subprocess.Popen([BUDDY, "--demo"], cwd=folder, env=env, stdin=child, stdout=child, stderr=child) as app:
        try:
            wait_for(terminal, "INDEX.md")
            os.write(terminal, b"\r")
            wait_for(terminal, "old-notes.log")
            app.terminate()
            wait_for(terminal, "--resume")
        finally:
            app.kill()
    [index], [report] = (Path(folder).glob(f"buddy-demo-*/{name}") for name in ("INDEX.md", "*.docx"))

    def run(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([BUDDY, *arguments], cwd=folder, env=env, input="", capture_output=True, encoding="utf-8")

    assert "会话" in run("--help").stdout
    assert run("--demo", "--profile", "code", "--quiet", "-p", "go").stderr == ""
    for extra, arguments in NEED_AN_EXTRA:
        said = run(*arguments).stderr
        assert f"buddy-work-agent[{extra}] @ " in said and "Traceback" not in said, said
    print(f"Python {sys.version.split()[0]}: wrote {index.name} and {report.name}")
