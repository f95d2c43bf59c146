"""The user's own folders, and the log file in them."""

import hashlib
import logging
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from buddy.text.secrets import redact

_LOG_LIMIT = 2_000_000


@dataclass(frozen=True)
class Home:
    """`config` holds what the user writes and `data` what Buddy does. BUDDY_HOME makes them one folder."""

    config: Path
    data: Path
    owner: "Home | None" = None
    """Set in a guest's home, which lies inside the owner's."""

    @classmethod
    def find(cls) -> "Home":
        if chosen := os.environ.get("BUDDY_HOME"):
            return cls.at(Path(chosen))
        import platformdirs

        folders = platformdirs.PlatformDirs("buddy", appauthor=False)
        return cls(folders.user_config_path.resolve(), folders.user_data_path.resolve())

    @classmethod
    def at(cls, folder: Path) -> "Home":
        folder = folder.expanduser().resolve()
        return cls(folder, folder)

    def of(self, guest: str) -> "Home":
        """Return the home that keeps a guest's notes, copies and output apart. With no guest, it is the owner's."""
        owner = self.owner or self
        folder = owner.data / "guests" / hashlib.sha256(guest.encode()).hexdigest()[:24]
        return Home(folder, folder, owner) if guest else owner

    @property
    def settings_file(self) -> Path:
        return self.config / "config.yaml"

    @property
    def mcp_tokens(self) -> Path:
        return self.config / "mcp-tokens"

    @property
    def saved_output(self) -> Path:
        """Long command output, in a folder for each root session."""
        return self.data / "output"

    @property
    def log_file(self) -> Path:
        return (self.owner or self).data / "logs" / "buddy.log"


def write_private(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, leaving it readable by its owner only."""
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def log_to_file(home: Home) -> None:
    """Send warnings and tracebacks, the libraries' too, to the log file rather than to the user."""
    handler = _LogFile(home.log_file)
    handler.setFormatter(logging.Formatter("%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
    logging.captureWarnings(True)


class _LogFile(logging.Handler):
    """Opens the file for each record: many processes share it, and a run with no faults creates nothing."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self._path.exists() and self._path.stat().st_size > _LOG_LIMIT:
                self._path.replace(self._path.with_suffix(".old.log"))
            with self._path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                print(redact(self.format(record)), file=file)
        except OSError:
            pass  # a full disk must not hide the fault that was being logged
