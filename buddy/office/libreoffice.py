"""LibreOffice, where it is installed: on a copy, in a profile of its own, with macros and link updates off.

It blocks, so call it from a job in the worker."""

import functools
import os
import subprocess
import tempfile
from pathlib import Path

from buddy.common.process_tree import end_trees
from buddy.common.programs import find_program
from buddy.office.errors import DocumentError

_SECONDS = 100
_SETTINGS = {
    "Office.Common/Security/Scripting": {
        "DisableMacrosExecution": "true",
        "MacroSecurityLevel": "3",
        "DisableActiveContent": "true",
        "BlockUntrustedRefererLinks": "true",  # pictures that are linked, from the web or from this computer
    },
    "Office.Calc/Content/Update": {"Link": "1"},  # "never", which Calc and Writer number differently
    "Office.Writer/Content/Update": {"Link": "0"},
    "Office.Common/Misc": {"UseLocking": "false"},
}


def program() -> str | None:
    """Return LibreOffice's path, if it is installed. Its installers for Windows and macOS leave it off the PATH."""
    folders = [
        *os.get_exec_path(),
        *(
            f"{os.environ[name]}/LibreOffice/program"
            for name in ("PROGRAMFILES", "PROGRAMFILES(X86)")
            if name in os.environ
        ),
        "/Applications/LibreOffice.app/Contents/MacOS",
    ]
    return find_program("soffice", os.pathsep.join(folders))


def convert(data: bytes, suffix: str, to: str) -> bytes:
    """Return a file with a suffix such as ".doc" in another format: "pdf", or "pdf:FILTER:OPTIONS"."""
    if not (soffice := program()):
        raise DocumentError(
            "This needs LibreOffice, which is not installed. Ask the user to get it from libreoffice.org."
        )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        source, made = Path(folder, f"copy{suffix}"), Path(folder, "made")
        source.write_bytes(data)
        profile = f"-env:UserInstallation={Path(_profile().name).as_uri()}"
        command = [
            soffice,
            profile,
            "--headless",
            "--norestore",
            "--convert-to",
            to,
            "--outdir",
            str(made),
            str(source),
        ]
        _run(command, folder)
        for result in made.glob("copy.*"):
            return result.read_bytes()
    raise DocumentError("LibreOffice could not open the file. It may be damaged or encrypted.")


def _run(command: list[str], folder: str) -> None:
    environment = os.environ | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), folder)
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, cwd=folder, env=environment) as process:
        try:
            process.wait(_SECONDS)
        except subprocess.TimeoutExpired:
            end_trees({process.pid}, ())
            raise DocumentError(f"LibreOffice did not finish with the file in {_SECONDS} seconds.", "timeout") from None


@functools.cache
def _profile() -> "tempfile.TemporaryDirectory[str]":
    """Return this process's profile. Filling a new one takes seconds, and two programs cannot share it."""
    profile = tempfile.TemporaryDirectory(prefix="libreoffice-", ignore_cleanup_errors=True)
    items = "".join(
        f'<item oor:path="/org.openoffice.{path}"><prop oor:name="{name}"><value>{value}</value></prop></item>'
        for path, values in _SETTINGS.items()
        for name, value in values.items()
    )
    settings = Path(profile.name, "user", "registrymodifications.xcu")
    settings.parent.mkdir()
    settings.write_text(f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>', "utf-8")
    return profile
