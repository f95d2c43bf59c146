"""Runs the installed `buddy` command."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.folders import Folders

BUDDY = shutil.which("buddy", path=Path(sys.executable).parent)


def step(tool, /, **arguments):
    """A scripted reply that makes one call."""
    return {"calls": [{"name": tool, "arguments": arguments}]}


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)

    def of(self, kind):
        events = [json.loads(line) for line in self.out.split("\n") if line]
        return [event for event in events if event["type"] == kind]


class Program(Folders):
    def __init__(self, root):
        super().__init__(root)
        (root / "user").mkdir(exist_ok=True)
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(root / "user"),
            "BUDDY_HOME": str(self.home),
            "BUDDY_CACHE": os.environ.get("BUDDY_CACHE", str(root / "cache")),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
        }
        if os.name == "nt":
            self.env |= {name: os.environ[name] for name in ("SYSTEMROOT", "PROGRAMFILES", "TEMP", "USERNAME")}
            self.env["USERPROFILE"] = self.env["HOME"]
        self._started = []

    def script(self, *replies, **options):
        """Use the scripted model: each reply is a text or a `step`, by position in a session."""
        replies = [{"text": reply} if isinstance(reply, str) else reply for reply in replies]
        self.configure(model={"plugin": "scripted", "replies": replies, **options})

    def run(self, *arguments, stdin=""):
        command = [BUDDY, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.work, env=self.env, input=stdin.encode(), capture_output=True)
        out, err = (data.decode().replace(os.linesep, "\n") for data in (done.stdout, done.stderr))
        outcome = Outcome(done.returncode, out, err)
        assert "Traceback" not in outcome.err and "Unexpected error" not in outcome.err, outcome.err
        return outcome

    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        self._started.append(subprocess.Popen([BUDDY, *map(str, arguments)], cwd=self.work, env=self.env, **pipes))
        return self._started[-1]

    def close(self):
        for process in self._started:
            with process:
                process.kill()
