"""A worker that starts with the user's login: a systemd unit, a launchd agent or a Windows task."""

import getpass
import os
import plistlib
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from buddy.common.environment import has_password
from buddy.config.home import Home

_NAME = "buddy-worker"
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_CARRIED = (
    *("BUDDY_HOME", "PATH", "LANG", "TZ", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    *(*_PROXIES, "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
)
"""The variables that the worker gets from the shell. Never a key or a password, since these files are not private."""
_STOP_SECONDS = 300

_UNIT = """\
[Unit]
Description=Buddy's worker, for queued and scheduled runs

[Service]
ExecStart={command}
{environment}
Restart=always
RestartSec=10
# Only the worker gets SIGTERM, so that a command that it is running can finish.
KillMode=mixed
TimeoutStopSec={stop}

[Install]
WantedBy=default.target
"""

# By default a task does not run on battery, and is ended after three days. The repetition restarts a dead worker.
_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <LogonTrigger><Repetition><Interval>PT5M</Interval></Repetition><UserId>{user}</UserId></LogonTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author"><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions Context="Author">
    <Exec><Command>{program}</Command><Arguments>{arguments}</Arguments></Exec>
  </Actions>
</Task>
"""


@dataclass(frozen=True)
class Autostart:
    path: Path
    content: bytes
    start: list[list[str]]
    """The commands that make the system take the file up, and start the worker."""
    stop: list[list[str]]


def autostart(arguments: Sequence[str], home: Home, platform: str = sys.platform) -> Autostart:
    """Return the login service that runs `buddy` with these arguments."""
    environment = {
        name: value for name, value in os.environ.items() if name.upper() in _CARRIED and not has_password(value)
    }
    if "BUDDY_HOME" in environment:
        environment["BUDDY_HOME"] = str(home.config)  # it may have been relative
    if platform == "win32":
        return _windows_task(arguments, environment, home)
    # -P keeps a file in the worker's folder from being imported in place of a library.
    command = [sys.executable, "-P", "-m", "buddy", *arguments]
    return (_launchd_agent if platform == "darwin" else _systemd_unit)(command, environment)


def proxies_left_out() -> list[str]:
    """Return the names of the proxy variables that the worker does not get, since they hold a password."""
    return sorted(name for name, value in os.environ.items() if name.upper() in _PROXIES and has_password(value))


def _systemd_unit(command: Sequence[str], environment: Mapping[str, str]) -> Autostart:
    def quoted(word: str) -> str:
        return '"' + word.translate(str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"})) + '"'

    unit = _UNIT.format(
        command=" ".join(quoted(word).replace("$", "$$") for word in command),
        environment="\n".join("Environment=" + quoted(f"{name}={value}") for name, value in environment.items()),
        stop=_STOP_SECONDS,
    )
    folder = Path(environment.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")
    systemctl = ["systemctl", "--user"]
    start = [[*systemctl, "daemon-reload"], [*systemctl, "enable", "--now", _NAME]]
    return Autostart(folder / f"{_NAME}.service", unit.encode(), start, [[*systemctl, "disable", "--now", _NAME]])


def _launchd_agent(command: Sequence[str], environment: Mapping[str, str]) -> Autostart:
    path = Path.home() / "Library" / "LaunchAgents" / f"{_NAME}.plist"
    agent = {
        "Label": _NAME,
        "ProgramArguments": list(command),
        "EnvironmentVariables": dict(environment),
        "RunAtLoad": True,
        "KeepAlive": True,
        "ExitTimeOut": _STOP_SECONDS,
    }
    start, stop = ([["launchctl", verb, "-w", str(path)]] for verb in ("load", "unload"))
    return Autostart(path, plistlib.dumps(agent), start, stop)


def _windows_task(arguments: Sequence[str], environment: Mapping[str, str], home: Home) -> Autostart:
    # A task has the user's PATH and no variables of its own, so Python sets them. The scheduler would expand a %.
    variables = ascii({name: value for name, value in environment.items() if name != "PATH"}).replace("%", r"\x25")
    code = f"import os; os.environ.update({variables}); from buddy.common.hidden_console import run_buddy; run_buddy()"
    path = home.data / f"{_NAME}.xml"
    task = _TASK.format(
        user=escape("\\".join(filter(None, [os.environ.get("USERDOMAIN"), getpass.getuser()]))),
        program=escape(str(Path(sys.executable).with_name("pythonw.exe"))),  # which opens no window
        arguments=escape(subprocess.list2cmdline(["-P", "-c", code, *arguments])),
    )
    start = [["schtasks", "/Create", "/F", "/TN", _NAME, "/XML", str(path)], ["schtasks", "/Run", "/TN", _NAME]]
    stop = [["schtasks", "/End", "/TN", _NAME], ["schtasks", "/Delete", "/F", "/TN", _NAME]]
    return Autostart(path, task.encode("utf-16"), start, stop)
