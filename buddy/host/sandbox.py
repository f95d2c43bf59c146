"""Confining a process with bubblewrap."""

import contextlib
import os
import subprocess
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePath

from buddy.common.programs import find_program
from buddy.common.watchdog import Cleanup, remove_if_empty
from buddy.config.home import Home
from buddy.host.base import PathSet, Spawn
from buddy.host.loopback import Loopback
from buddy.host.rescue import SANDBOX, Rescue
from buddy.host.sensitive import PLACEHOLDERS, is_protected_name, is_secret_name
from buddy.text.i18n import tr

_WHOLE_DISK = ("--ro-bind", "/", "/")
_ISOLATED = (
    *("--dev", "/dev", "--proc", "/proc"),
    *("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"),
)
_SCRATCH_VARIABLES = {"TMPDIR": "/tmp", "XDG_CACHE_HOME": "/tmp/.cache", "npm_config_cache": "/tmp/.cache/npm"}
_CREDENTIALS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config/gcloud", ".config/gh"),
    *(".netrc", ".git-credentials", ".pypirc", ".npmrc", ".pgpass"),
)
# Other people's code: large, and full of public certificates that only look like keys.
_DEPENDENCIES = {"node_modules", "site-packages", "__pycache__"}
_MOST_NAMES = 300_000
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")

Mount = tuple[Path, list[str]]


class Sandbox:
    """Its methods block."""

    def __init__(
        self, workspace: Path, home: Home, writable: Sequence[Path], cleanup: Cleanup, path: str | None
    ) -> None:
        self._workspace, self._home, self._writable, self._cleanup = workspace, home, writable, cleanup
        self._path = path
        self._placeholders: Counter[Path] = Counter()
        self._networks: dict[str, Loopback] = {}
        self._network_users: Counter[str] = Counter()
        self._lock = threading.Lock()

    @cached_property
    def _program(self) -> str | None:
        return self._find("bwrap")

    def _find(self, program: str) -> str | None:
        # Never one that a confined command could have put in the workspace.
        folders = [Path(folder) for folder in (self._path or os.defpath).split(os.pathsep)]
        trusted = [f for f in folders if f.is_absolute() and not f.resolve().is_relative_to(self._workspace)]
        return find_program(program, os.pathsep.join(map(str, trusted)))

    @cached_property
    def why_not(self) -> str | None:
        if not sys.platform.startswith("linux"):
            return tr("The sandbox needs Linux.")
        if self._program is None:
            return tr("The sandbox needs bubblewrap, which is not installed.")
        try:
            _try([self._program, "--unshare-net"])
        except subprocess.CalledProcessError as error:
            reason = error.stderr.decode(errors="replace").strip()
        except (OSError, subprocess.TimeoutExpired) as error:
            reason = str(error)
        else:
            return None
        failure = tr("Bubblewrap cannot make a sandbox here: {reason}", reason=reason)
        return f"{failure} {_apparmor_advice(self._program)}".strip()

    @cached_property
    def limits(self) -> str:
        """For the model."""
        writable = ", ".join(["the workspace (not .git, .buddy or .env*)", *map(str, self._writable)])
        servers = "this session's commands share" if self._nsenter else "each command has"
        return (
            f"Commands run in a sandbox. They can write only to {writable} and a private /tmp, and cannot read secret "
            f"or denied files. There is no network, but {servers} a private localhost. So installs, downloads and "
            "git commit fail there."
        )

    @cached_property
    def _nsenter(self) -> str | None:
        """None where processes cannot join a network. Each then gets one of its own."""
        if self._program and (nsenter := self._find("nsenter")):
            with (
                contextlib.suppress(OSError, subprocess.SubprocessError),
                contextlib.closing(Loopback(self._program)) as network,
            ):
                _try([*network.entered_with(nsenter), self._program])
                return nsenter
        return None

    def wrap(self, arguments: Sequence[str], folder: PurePath, spawn: Spawn, held: contextlib.ExitStack) -> list[str]:
        """Return the command line that runs `arguments` confined. Close `held` once the process has ended."""
        if self.why_not or not self._program:
            raise OSError(self.why_not)
        held.callback(self._release, self._reserve())
        for own in (self._home.config, self._home.data):
            with contextlib.suppress(OSError):  # only what exists can be hidden
                own.mkdir(mode=0o700, parents=True, exist_ok=True)
        hidden = set(self._secrets_outside())
        read_only: set[Path] = set()
        for path, secret in self._sensitive_inside():
            if os.path.exists(path):
                (hidden if secret else read_only).add(path.resolve())
        denied = self._denied(spawn.hidden)
        hidden = {path for path in hidden | denied if denied.isdisjoint(path.parents) and self._shows(path)}
        read_only = {path for path in read_only if denied.isdisjoint((path, *path.parents))}
        writable = [path for path in (self._workspace, *self._writable) if path.exists()]
        mounts: list[Mount] = [
            *self._private(),
            *((path, ["--bind", str(path)]) for path in (*writable, *self._ways_to(denied, writable))),
            *((path, ["--ro-bind", str(path)]) for path in read_only if _under(path, writable)),
            *((path, ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]) for path in hidden),
        ]
        if spawn.network and self._nsenter:
            network = held.enter_context(self._joined(spawn.network, self._program))
            line = [*network.entered_with(self._nsenter), self._program]
        else:
            line = [self._program, "--unshare-net"]
        line += [*self._root(), *_ISOLATED, "--chdir", str(folder)]
        for path, how in sorted(mounts, key=lambda mount: len(mount[0].parts)):  # the more particular one wins
            line += [*how, str(path)]
        for path in filter(Path.is_dir, hidden):
            line += ["--remount-ro", str(path)]
        for name, value in _SCRATCH_VARIABLES.items():
            line += ["--setenv", name, value]
        # The terminal is taken inside, or its Ctrl+C would end bubblewrap as well.
        line += ["--", "setsid", "--ctty", "--wait"] if spawn.terminal else ["--new-session", "--"]
        return [*line, *arguments]

    def _root(self) -> list[str]:
        """Return the arguments that mount what a process may read."""
        return list(_WHOLE_DISK)

    def _shows(self, path: Path) -> bool:
        """Tell whether a process would see a path, unless it is hidden."""
        return True

    @contextlib.contextmanager
    def _joined(self, name: str, bubblewrap: str) -> Iterator[Loopback]:
        """Join the network of that name, which lasts while any process is in it."""
        with self._lock:
            network = self._networks[name] = self._networks.get(name) or Loopback(bubblewrap)
            self._network_users[name] += 1
        try:
            yield network
        finally:
            with self._lock:
                self._network_users[name] -= 1
                if not self._network_users[name]:
                    self._networks.pop(name).close()

    def _reserve(self) -> list[Path]:
        """Make stand-ins for the protected paths that do not exist, as only what exists can be read-only.

        All are empty folders, which git neither lists nor commits."""
        held = []
        with self._lock:
            for name in PLACEHOLDERS:
                path = self._workspace / name
                with contextlib.suppress(OSError):
                    if not os.path.lexists(path):
                        self._cleanup.watch("placeholder", path)
                        path.mkdir()
                        held.append(path)
                    elif self._placeholders[path]:
                        held.append(path)
            self._placeholders.update(held)
        return held

    def _release(self, held: Sequence[Path]) -> None:
        with self._lock:
            self._placeholders.subtract(held)
            for path in held:
                if not self._placeholders[path]:
                    remove_if_empty(path)
                    self._cleanup.forget("placeholder", path)

    @cached_property
    def _scratch(self) -> Path:
        """A command may move the only copy of a file to /tmp, so that lies in the rescue folder. Only its caches go."""
        rescue = Rescue(self._home.data)
        rescue.expire()
        rescue.trim_scratch()
        folder = rescue.new_folder(SANDBOX)
        self._cleanup.watch("scratch", folder / ".cache")
        self._cleanup.watch("placeholder", folder)
        return folder

    def _private(self) -> Iterator[Mount]:
        """Yield the mounts that give a lasting temporary folder, and hide services' sockets, which read-only would not
        stop."""
        self._scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.utime(self._scratch)  # its days count from its last use
        for folder in _existing("/tmp", "/var/tmp"):
            yield folder, ["--bind", str(self._scratch)]
        for folder in _existing("/run", "/var/run"):
            yield folder, ["--tmpfs"]

    def _ways_to(self, denied: set[Path], writable: Sequence[Path]) -> set[Path]:
        """Return writable folders above Buddy's home and the denied paths. As mounts they cannot be renamed, which
        would make room for another home, or give a denied path a name that no rule covers."""
        ends = (self._home.config, self._home.data, *denied)
        return {path for end in ends for path in end.parents if _under(path, writable)}

    def _denied(self, sets: Sequence[PathSet]) -> set[Path]:
        def covered(path: Path) -> bool:
            return any(paths.covers(path) for paths in sets)

        if not sets:
            return set()
        bases = {Path(paths.base) for paths in sets}
        found = set(filter(covered, bases))
        for top in {self._workspace, *(base for base in bases - found if not base.is_relative_to(self._workspace))}:
            found.update(Path(item.path) for item in _search(top, lambda item: covered(Path(item.path))))
        return {path.resolve() for path in found if os.path.exists(path)} - {self._workspace, *self._workspace.parents}

    def _secrets_outside(self) -> Iterator[Path]:
        user = Path(os.path.expanduser("~"))
        found = [self._home.config, self._home.data, *(user / name for name in _CREDENTIALS)]
        for folder in {user, *self._workspace.parents}:
            with contextlib.suppress(OSError):
                found += [folder / name for name in os.listdir(folder) if is_secret_name(name)]
        return (path.resolve() for path in found if os.path.exists(path) and path.resolve() != self._workspace)

    def _sensitive_inside(self) -> Iterator[tuple[Path, bool]]:
        """Yield the workspace's secret and protected paths, and whether each is secret."""
        for item in _search(self._workspace, lambda item: _is_secret(item) or is_protected_name(item.name)):
            yield Path(item.path), _is_secret(item)


def _existing(*folders: str) -> set[Path]:
    return {Path(folder).resolve() for folder in folders if os.path.isdir(folder)}


def _is_secret(item: os.DirEntry[str]) -> bool:
    return item.name == ".ssh" or (is_secret_name(item.name) and os.path.isfile(item))


def _search(top: Path, wanted: Callable[[os.DirEntry[str]], bool]) -> Iterator[os.DirEntry[str]]:
    """Yield what is wanted under a folder, without looking inside what is found."""
    folders, names = deque([str(top)]), 0
    while folders:
        if names > _MOST_NAMES:
            raise OSError(f"{top} has too many files to find and hide its secrets. Ask to run unconfined.")
        try:
            listing = list(os.scandir(folders.popleft()))
        except OSError:
            continue
        names += len(listing)
        for item in listing:
            if wanted(item):
                yield item
            elif item.is_dir(follow_symlinks=False) and item.name not in _DEPENDENCIES:
                folders.append(item.path)


def _try(bubblewrap: Sequence[str]) -> None:
    trial = [*bubblewrap, *_WHOLE_DISK, *_ISOLATED, "/bin/sh", "-c", ":"]
    subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=True, env={})


def _apparmor_advice(bubblewrap: str) -> str:
    with contextlib.suppress(OSError):
        if _APPARMOR_SWITCH.read_text().strip() == "1":
            return tr(
                "AppArmor restricts it on this system. To allow it, save the line `{profile}` as {file}, run "
                "`sudo apparmor_parser -r {file}`, and start Buddy again.",
                profile=f"abi <abi/4.0>, profile bwrap {os.path.realpath(bubblewrap)} flags=(unconfined) {{ userns, }}",
                file="/etc/apparmor.d/bwrap",
            )
    return ""


def _under(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
