"""The files by which a launch finds the one server that runs for a home."""

from filelock import FileLock, Timeout

from buddy.config.home import Home


class Instance:
    def __init__(self, home: Home) -> None:
        folder = home.data / "launcher"
        for needed in (home.data, folder, home.log_file.parent):
            needed.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.launching = FileLock(folder / "launching.lock")
        """Launches take turns under it, so that two clicks start one server."""
        self.serving = FileLock(folder / "serving.lock")
        """The server holds it for as long as it lives."""
        self.link = folder / "link"
        """The server's address and token, once it listens. A killed server leaves a stale one."""
        self.output = home.log_file.with_name("launcher.log")
        """What the server and its apps would have printed in a terminal."""

    def is_running(self) -> bool:
        try:
            with self.serving.acquire(blocking=False):
                return False
        except Timeout:
            return True

    def last_output(self) -> str:
        """Return the last line that was printed, which after a failure gives its cause."""
        text = self.output.read_text("utf-8", "replace") if self.output.exists() else ""
        return text.strip().rpartition("\n")[2].removeprefix("buddy: ")
