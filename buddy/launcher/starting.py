"""One launch: it starts the server unless one is running, opens the browser, and exits."""

import argparse
import asyncio
import json
import logging
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from buddy.common import desktop, hidden_console, system
from buddy.common.errors import BuddyError, explain
from buddy.common.private_address import private_address
from buddy.config.home import Home, log_to_file
from buddy.launcher.instance import Instance
from buddy.text.i18n import set_language, tr
from buddy.text.secrets import redact

_PATIENCE_SECONDS = 120  # antivirus software reads every file at a first start


def main() -> NoReturn:
    set_language()
    parser = argparse.ArgumentParser(prog="python -m buddy.launcher", description=tr("serve the app to a browser"))
    parser.add_argument("folder", nargs="?", type=Path, help=tr("work in this folder"))
    parser.add_argument("--quit", action="store_true", help=tr("Quit Buddy"))
    flags, home = parser.parse_args(), Home.find()
    log_to_file(home)
    try:
        quit_buddy(home) if flags.quit else show_buddy(home, flags.folder)
    except BuddyError as error:
        message = str(error)
    except Exception as error:
        logging.getLogger(__name__).exception("The launcher failed")
        message = tr("Unexpected error: {error}. The details are in {path}.", error=explain(error), path=home.log_file)
    else:
        sys.exit(0)
    desktop.show_error(redact(message))
    sys.exit(1)


def show_buddy(home: Home, folder: Path | None) -> None:
    """Open the browser on a folder. With none, it shows the folder that was opened last, or else asks for one."""
    instance = Instance(home)
    with instance.launching:
        if not instance.is_running():
            _start_server(instance, home)
        link = _ask(instance, {"do": "open", "folder": str(folder.resolve())} if folder else {"do": "show"})["link"]
    os.chdir(Path(sys.executable).anchor)  # Explorer starts us in the folder, where Python would look for a browser
    if not asyncio.run(desktop.open_in_browser(private_address(link, instance.link.parent))):
        raise BuddyError(tr("No browser could be opened. Open this link in one: {link}", link=link))


def quit_buddy(home: Home) -> None:
    """Stop the server if it is running, and wait until it has gone."""
    instance = Instance(home)
    with instance.launching:
        if instance.is_running():
            _ask(instance, {"do": "quit"})
            _wait(lambda: not instance.is_running(), instance)


def _start_server(instance: Instance, home: Home) -> None:
    instance.link.unlink(missing_ok=True)
    chosen_home = {"BUDDY_HOME": str(home.data)} if os.environ.get("BUDDY_HOME") else {}  # it may be relative
    with instance.output.open("wb") as output:
        server = subprocess.Popen(
            [hidden_console.PYTHON, "-P", "-m", "buddy.launcher.server"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=Path(sys.executable).anchor,  # Windows lets nobody rename a program's current folder
            env=os.environ | chosen_home,
            **system.DETACHED,
        )
    _wait(lambda: instance.link.exists() or server.poll() is not None, instance)
    if not instance.link.exists():
        reason, path = instance.last_output(), instance.output
        raise BuddyError(tr("Buddy stopped: {reason}\nThe details are in {path}.", reason=reason, path=path))


def _wait(is_done: Callable[[], bool], instance: Instance) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            raise _unanswered(instance)
        time.sleep(0.05)


def _ask(instance: Instance, request: dict[str, str]) -> dict[str, str]:
    """Send the server a request as its page would: with the cookie, the token and the origin."""
    _wait(lambda: instance.link.exists() or not instance.is_running(), instance)
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    try:
        link = instance.link.read_text()
        origin, token = link.split("/?token=")
        browser.open(link, timeout=_PATIENCE_SECONDS).close()
        post = urllib.request.Request(f"{origin}/launcher/{token}", json.dumps(request).encode(), {"Origin": origin})
        with browser.open(post, timeout=_PATIENCE_SECONDS) as response:
            return dict(json.load(response))
    except urllib.error.HTTPError as error:
        raise BuddyError(error.read().decode()) from None
    except OSError:
        raise _unanswered(instance) from None


def _unanswered(instance: Instance) -> BuddyError:
    return BuddyError(
        tr("Buddy does not answer. Try again in a moment. The details are in {path}.", path=instance.output)
    )
