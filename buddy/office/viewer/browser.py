"""A headless Edge, Chrome or Chromium that shows one page of ours, in a profile of its own."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from buddy.common.private_address import private_address
from buddy.common.process_tree import end_trees
from buddy.common.programs import find_program
from buddy.office.viewer.server import ViewerServer

_NAMES = ("microsoft-edge", "google-chrome", "chromium", "chromium-browser")
_ON_WINDOWS = ("Microsoft/Edge/Application/msedge.exe", "Google/Chrome/Application/chrome.exe")
_ON_MACOS = ("Microsoft Edge", "Google Chrome", "Chromium")
_FLAGS = (
    "--headless",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup",  # or it loads an address bar that nobody sees
    "--disable-gpu",
    "--disable-sync",
    "--password-store=basic",  # this and the next keep it from asking to unlock the user's keychain
    "--use-mock-keychain",
    "--edge-skip-compat-layer-relaunch",  # or Edge may hand over to a process that is not our child
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


def program() -> str | None:
    """Return a browser's path, if one is installed. Their installers for Windows and macOS leave them off the PATH."""
    roots = filter(None, map(os.environ.get, ("PROGRAMFILES(X86)", "PROGRAMFILES", "LOCALAPPDATA")))
    places = [
        *(f"{root}/{path}" for root in roots for path in _ON_WINDOWS),
        *(f"/Applications/{name}.app/Contents/MacOS/{name}" for name in _ON_MACOS),
        *_NAMES,
    ]
    return next(filter(None, map(find_program, places)), None)


@contextlib.contextmanager
def showing(browser: str, server: ViewerServer, page: str) -> Iterator["subprocess.Popen[bytes]"]:
    """Keep a page open for the length of the block.

    Our server is also the browser's proxy, and refuses whatever is meant for another address."""
    with tempfile.TemporaryDirectory(prefix="browser-", ignore_cleanup_errors=True) as folder:
        proxy = [f"--proxy-server=http://{server.host}", f"--proxy-bypass-list=<-loopback>;{server.host}"]
        as_root = ["--no-sandbox"] if sys.platform == "linux" and os.geteuid() == 0 else []  # it would not start
        address = private_address(server.address_of(page), Path(folder))
        command = [browser, *_FLAGS, *proxy, *as_root, f"--user-data-dir={folder}", address]
        # It makes a socket in TMPDIR, and a socket's path may have only about a hundred characters.
        environment = os.environ | {"TMPDIR": ".", "CHROME_CONFIG_HOME": folder}
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, cwd=folder, env=environment) as process:
            try:
                yield process
            finally:
                end_trees({process.pid}, ())
