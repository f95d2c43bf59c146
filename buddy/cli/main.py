"""The `buddy` program: parses flags, hands over to a subcommand, and turns any error into words and a status."""

import asyncio
import gc
import importlib
import io
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Awaitable
from typing import NoReturn

from buddy.cli.parser import parse_flags
from buddy.common.errors import BuddyError, explain
from buddy.common.system import reader_has_gone
from buddy.config.home import Home, log_to_file
from buddy.text.i18n import set_language, tr
from buddy.text.plain import printable
from buddy.text.secrets import redact

INTERRUPTED = 130

_START_UP_SECONDS = 2
_MODULES = {"approve": "approvals", "reject": "approvals", "web": "chat", "acp": "chat", None: "chat"}


def main() -> NoReturn:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed, as by `<&-`
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    set_language()
    gc.disable()  # imports make many objects and no garbage
    status = _run(parse_flags())
    gc.freeze()  # or the interpreter would spend a quarter of a second collecting garbage on its way out
    sys.exit(status)


def _run(flags: Namespace) -> int:
    home = Home.find()
    log_to_file(home)
    name = "dump_config" if flags.dump_config else _MODULES.get(flags.command, flags.command)
    try:
        status = asyncio.run(_starting_up(importlib.import_module(f"buddy.cli.{name}").run(flags)))
        sys.stdout.flush()
    except (KeyboardInterrupt, asyncio.CancelledError):
        return INTERRUPTED
    except BuddyError as error:
        print(f"buddy: {printable(redact(str(error)))}", file=sys.stderr)
        return error.exit_status
    except Exception as error:
        if reader_has_gone(error):  # as in `buddy sessions | head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        logging.getLogger(__name__).exception("Buddy failed")
        message = tr("Unexpected error: {error}. The details are in {path}.", error=explain(error), path=home.log_file)
        print(f"buddy: {printable(redact(message))}", file=sys.stderr)
        return 1
    return status


async def _starting_up(subcommand: Awaitable[int]) -> int:
    asyncio.get_running_loop().call_later(_START_UP_SECONDS, _resume_collecting)
    return await subcommand


def _resume_collecting() -> None:
    """Switch the garbage collector back on.

    What start-up made lives as long as the process, so no collection needs to look at it again."""
    gc.freeze()
    gc.set_threshold(20_000)  # at the usual 700, it goes through each later import again and again
    gc.enable()
