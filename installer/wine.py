"""A person's Windows under Wine, as `installer/try` has set it up."""

import asyncio
import getpass
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import psutil

PREFIX = Path(os.environ["WINEPREFIX"])
USER = PREFIX / "drive_c" / "users" / getpass.getuser()
PATIENCE = 240


def windows_path(path):
    """Return the name that Windows has for a file."""
    drive, root = ("C:", PREFIX / "drive_c") if path.is_relative_to(PREFIX) else ("Z:", "/")
    return "\\".join([drive, *path.relative_to(root).parts])


def words(line):
    """Split a Windows command line whose words hold no double quotes."""
    return [word.strip('"') for word in shlex.split(line, posix=False)]


def start(*command, cwd=USER):
    """Start a Windows program. Its Python takes a pipe from Linux, but not a file."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(["wine", *map(str, command)], cwd=cwd, pipesize=2**20, **streams)
    os.set_blocking(process.stdout.fileno(), False)  # whatever the program leaves running holds the pipe open
    return process


def run(*command, cwd=USER, check=True):
    """Run a Windows program, and return its output."""
    process = start(*command, cwd=cwd)
    status = process.wait(PATIENCE)
    text = (process.stdout.read() or b"").decode(errors="replace")
    assert not (check and status), f"{command} exited with {status}:\n{text}"
    return text


def registry(key, name=None):
    """Return a text from the user's registry, or None. `reg export` is the one reader that keeps Chinese."""
    file = PREFIX / "exported.reg"
    file.unlink(missing_ok=True)
    run("reg", "export", f"HKCU\\{key}", f"Z:{file}", check=False)
    start = f'"{name}"=' if name else "@="
    lines = file.read_text("utf-16").replace("\\\n  ", "").splitlines() if file.exists() else []
    value = next((line.removeprefix(start) for line in lines if line.startswith(start)), None)
    if value and value.startswith("hex(2):"):
        return bytes.fromhex(value[7:].replace(",", "")).decode("utf-16-le").rstrip("\0")
    return value and shlex.split(value)[0]


def pythons():
    """Return the Windows Pythons that are running in this prefix."""
    found = psutil.process_iter(["name", "environ"])
    ours = (one for one in found if (one.info["environ"] or {}).get("WINEPREFIX") == str(PREFIX))
    return [one for one in ours if one.info["name"] in ("python.exe", "pythonw.exe", "monty.exe")]


async def until(condition, seconds=PATIENCE):
    async with asyncio.timeout(seconds):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.5)


def work_round_wine(program):
    """Give an installed Python what Wine 8 needs. It is not in the installer.

    That Python loads no `sitecustomize`, so `asyncio` is made to import it."""
    shutil.copy("tests/support/wine_site.py", program / "Lib")
    with (program / "Lib/asyncio/__init__.py").open("a") as module:
        module.write("import wine_site\n")
    shutil.rmtree(program / "Lib/asyncio/__pycache__")


class DefaultBrowser:
    """Notes each address that Windows is asked to open."""

    def __init__(self):
        self._opened, script = PREFIX / "opened", PREFIX / "browser"
        script.write_text(f'#!/bin/bash\nprintf %s "$1" >"{self._opened}.new" && mv "{self._opened}"{{.new,}}\n')
        script.chmod(0o755)
        run("reg", "add", r"HKCU\Software\Wine\WineBrowser", "/v", "Browsers", "/d", script, "/f")

    async def address_after(self, *command, cwd=USER):
        self._opened.unlink(missing_ok=True)
        run(*command, cwd=cwd)
        await until(self._opened.exists)
        return self._opened.read_text()
