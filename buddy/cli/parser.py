"""Every flag and subcommand. A subcommand `x` is run by the module `buddy.cli.x`."""

import argparse
import math
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from buddy import __version__
from buddy.text.decoding import decode_text
from buddy.text.i18n import tr
from buddy.toolkit.options import MODES, THINKING_LEVELS

_EXAMPLES = """\
  buddy                                    {tui}
  buddy --demo                             {demo}
  buddy -p "index the md files in docs"    {once}
  git diff | buddy -p "review this"        {pipe}
  buddy -c                                 {again}
"""

_AddCommand = Callable[[str, str], argparse.ArgumentParser]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if self.prog == "buddy" and "COMMAND: invalid choice" in message:
            message += "\n" + tr('To give Buddy a job, use: buddy -p "TEXT"')
        super().error(message)


def parse_flags() -> argparse.Namespace:
    parser = build_parser(commands=bool(sys.argv[1:]))
    flags = parser.parse_args()
    if flags.command and flags.prompt is not None:
        parser.error(tr("Give either -p or a command, not both."))
    if flags.front_end is not None and (
        flags.command or flags.prompt is not None or flags.resume is not None or flags.latest or flags.demo
    ):
        parser.error(tr("--front-end does not go with a command, -p, -c, --resume or --demo."))
    try:
        os.getcwd()
    except OSError:
        parser.error(tr("The current folder no longer exists. Change to another one."))
    return flags


def build_parser(*, commands: bool = True, in_full: bool = False) -> argparse.ArgumentParser:
    """Build the parser of the command line.

    The `commands` take most of the time to build, and a plain `buddy` needs none of them. `in_full` lists the shared
    flags under every command too, which suits completion but would drown --help."""
    examples = _EXAMPLES.format(
        tui=tr("work in this folder"),
        demo=tr("try it with no key"),
        once=tr("one turn, without the TUI"),
        pipe=tr("piped input joins the message"),
        again=tr("go on where you left off"),
    )
    statuses = tr("0 done, 1 failed, 2 bad usage or settings, 3 waiting for approval, 4 at a limit, 130 interrupted")
    parser = _Parser(
        prog="buddy",
        usage="buddy [OPTIONS] [COMMAND]",
        description=tr("A work agent for your folder. It asks before risky steps, and can take its changes back."),
        epilog=f"{tr('examples:')}\n{examples}\n{tr('exit status:')}\n  {statuses}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--version", action="version", version=f"buddy {__version__}", help=tr("print the version"))
    once = tr("run one turn and print the answer; - reads stdin")
    add("-p", "--print", dest="prompt", type=_text, metavar="TEXT", help=once)
    _add_starts(parser)
    add("--front-end", metavar="NAME", help=tr("run the front end of one of your plugins"))
    add("--dump-config", action="store_true", help=tr("print the settings and where each came from"))
    _add_shared(parser, visible=True)
    parser.set_defaults(command=None)
    if commands:
        _add_commands(parser, in_full)
    return parser


def _add_starts(parser: argparse.ArgumentParser, **details: Any) -> None:
    """Add the flags that choose the app's first session."""
    add = partial(parser.add_argument, **details)
    add("--resume", nargs="?", const="", metavar="ID", help=tr("reopen a session; with no id, pick one"))
    add("-c", "--continue", dest="latest", action="store_true", help=tr("reopen this folder's latest session"))
    add("--demo", action="store_true", help=tr("watch a scripted model work in a temporary folder"))


def _add_shared(parser: argparse.ArgumentParser, visible: bool) -> None:
    """Add the flags that work before a subcommand or after it."""

    def group(title: str) -> Callable[..., None]:
        section = parser.add_argument_group(title if visible else None)

        def add(flag: str, help: str, **details: object) -> None:
            hidden = {"help": argparse.SUPPRESS, "default": argparse.SUPPRESS}
            section.add_argument(flag, **details, **({"help": help} if visible else hidden))  # type: ignore[arg-type]

        return add

    add = group(tr("permissions"))
    add("--mode", tr("what runs without asking"), choices=MODES)
    add("--allow", tr("allow calls that match, as in 'shell(git status *)'; repeats"), action="append", metavar="RULE")
    add("--trust", tr("trust this folder's .buddy/ and .env for this run"), action="store_true")
    add("--on-ask", tr("with nobody to ask: wait for buddy approve, or refuse the call"), choices=("park", "deny"))
    add = group(tr("model and limits"))
    add("--model", tr("a named endpoint, or a model on the default one"), metavar="NAME")
    add("--thinking", tr("on, off, or an effort such as low or high"), metavar="LEVEL", choices=THINKING_LEVELS)
    add("--local", tr("run a GGUF file or Hugging Face model here, with no key"), nargs="?", const="", metavar="MODEL")
    add("--max-steps", tr("stop a turn after this many requests (200)"), type=_positive(int), metavar="N")
    add("--max-cost", tr("stop a turn at this cost, in the price's currency"), type=_positive(float), metavar="X")
    add("--timeout", tr("stop a turn after this many seconds"), type=_positive(float), metavar="S")
    add = group(tr("place and output"))
    add("--cwd", tr("work in this folder"), metavar="DIR")
    add("--profile", tr("which plugins run: default, code, cloud or your own"), metavar="NAME")
    add("--patch", tr("apply a settings file on top; repeats"), action="append", metavar="FILE")
    add("--json", tr("print events, one per line, or a listing as one array"), action="store_true")
    add("--quiet", tr("print no progress"), action="store_true")


def _add_commands(parser: argparse.ArgumentParser, in_full: bool) -> None:
    def level(parent: argparse.ArgumentParser, dest: str) -> _AddCommand:
        choices = parent.add_subparsers(dest=dest, title=tr("commands"), metavar="COMMAND", prog=parent.prog)

        def command(name: str, help: str) -> argparse.ArgumentParser:
            epilog = tr("The options of `buddy --help`, such as --json and --cwd, work here too.")
            sub = choices.add_parser(name, help=help, description=help, epilog=epilog, allow_abbrev=False)
            _add_shared(sub, visible=in_full)
            return sub

        return command

    command = level(parser, "command")
    action = level(command("sessions", tr("list, search, export, trace or delete sessions")), "action")
    action("search", tr("find sessions by their words")).add_argument("text", nargs="+", type=_text, metavar="TEXT")
    action("export", tr("print a session's whole history")).add_argument("id", metavar="ID")
    action("trace", tr("print a timeline of requests, calls and decisions")).add_argument("id", metavar="ID")
    action("delete", tr("delete a session")).add_argument("id", metavar="ID")
    command("approvals", tr("list the calls that wait for approval"))
    approve = command("approve", tr("allow a waiting call and finish its turn"))
    approve.add_argument("id", metavar="ID")
    approve.add_argument("--answer", default="", metavar="TEXT", help=tr("answer a question, by number or in words"))
    approve.add_argument("--always", action="store_true", help=tr("and save a rule that allows its like there"))
    reject = command("reject", tr("refuse a waiting call and finish its turn"))
    reject.add_argument("id", metavar="ID")
    reject.add_argument("--reason", default="", metavar="TEXT", help=tr("tell the model why"))
    undo = command("undo", tr("take back the file changes of the latest turn that made any"))
    undo.add_argument("--resume", default=argparse.SUPPRESS, metavar="ID", help=tr("in this session"))
    instead = undo.add_mutually_exclusive_group()
    instead.add_argument("--redo", action="store_true", help=tr("put back what was last undone"))
    instead.add_argument(
        "--list", action="store_true", help=tr("list the turns that can be taken back, and the rescued files")
    )
    command("doctor", tr("check the settings, the endpoint, the sandbox and the database"))
    cost = command("cost", tr("report spending by day, model and session"))
    cost.add_argument("--days", type=_positive(int), default=30, metavar="N", help=tr("how far back (30)"))
    run = command("run", tr("run a workflow and print its last output"))
    run.add_argument("workflow", nargs="?", metavar="WORKFLOW", help=tr("a .yaml or .py file, or a saved one's name"))
    run.add_argument("text", nargs="?", type=_text, metavar="TEXT", help=tr("its input; - reads stdin"))
    run.add_argument("--resume", default=argparse.SUPPRESS, metavar="ID", help=tr("go on with an unfinished run"))
    _add_queue(level(command("queue", tr("list, add or cancel runs that a worker does")), "action"))
    _add_schedule(level(command("schedule", tr("list, add or change runs that repeat")), "action"))
    worker = command("worker", tr("do queued and scheduled runs"))
    _add_worker(worker, level(worker, "action"))
    _add_people(level(command("people", tr("list, add or remove the people in your chat app")), "action"))
    action = level(command("store", tr("say where sessions are kept, or copy them to PostgreSQL")), "action")
    copy = action("copy", tr("copy this computer's sessions into the postgres store"))
    copy.add_argument("file", nargs="?", type=Path, metavar="FILE", help=tr("another buddy.db to copy from"))
    evaluate = command("eval", tr("run test cases against a model or a profile"))
    evaluate.add_argument("file", metavar="FILE")
    evaluate.add_argument("--models", metavar="A,B", help=tr("compare these models"))
    evaluate.add_argument("--profiles", metavar="A,B", help=tr("compare these profiles"))
    evaluate.add_argument("--case", action="append", metavar="NAME", help=tr("run only this case; repeats"))
    evaluate.add_argument("--from-session", metavar="ID", help=tr("add a case to FILE, made from this session"))
    web = command("web", tr("serve the app to a browser"))
    web.add_argument("--port", type=int, default=3080, metavar="N", help=tr("the port (3080)"))
    web.add_argument("--bind", default="127.0.0.1", metavar="ADDRESS", help=tr("listen beyond this computer"))
    _add_starts(web, default=argparse.SUPPRESS)  # or it would overwrite a flag that stood before the command
    command("acp", tr("serve an editor over the Agent Client Protocol"))
    completion = command("completion", tr("print a completion script for your shell"))
    completion.add_argument("shell", choices=("bash", "zsh", "fish", "tcsh"))


def _add_queue(action: _AddCommand) -> None:
    _add_job(action("add", tr("queue a turn in this folder, and print its session's id")))
    action("cancel", tr("cancel a run, begun or not")).add_argument("id", metavar="ID")


def _add_schedule(action: _AddCommand) -> None:
    add = action("add", tr("repeat a turn in this folder"))
    add.add_argument("name", type=_text, metavar="NAME")
    add.add_argument("cron", metavar="CRON", help=tr("minute, hour, day, month and weekday; seconds may come first"))
    add.add_argument("--timezone", metavar="ZONE", help=tr("such as Asia/Shanghai; this computer's by default"))
    _add_job(add)
    for name, help in (
        ("pause", tr("skip its ticks until it is resumed")),
        ("resume", tr("go on from its next tick")),
        ("run", tr("queue its run now")),
        ("remove", tr("remove a schedule")),
    ):
        action(name, help).add_argument("name", type=_text, metavar="NAME")


def _add_people(action: _AddCommand) -> None:
    add = action("add", tr("serve the person who was given this code"))
    add.add_argument("code", metavar="CODE")
    add.add_argument("--folder", type=Path, metavar="DIR", help=tr("their folder; a new one by default"))
    action("remove", tr("stop serving a person, and keep their files")).add_argument("id", type=_text, metavar="ID")


def _add_job(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    # Not nargs="?", with which Python 3.11 loses a TEXT that follows both NAME and a flag.
    add(
        "text", type=_text, metavar="TEXT", help=tr("the message, or a workflow's input; - reads stdin")
    ).required = False
    add("--workflow", metavar="W", help=tr("run this workflow"))
    add("--key", metavar="K", help=tr("adding the same key again in this folder gives the first"))
    add("--each", type=_text, metavar="GLOB", help=tr("one run for each match, with {{}} in TEXT as its path"))


def _add_worker(worker: argparse.ArgumentParser, action: _AddCommand) -> None:
    worker.add_argument("--drain", action="store_true", help=tr("exit once nothing is queued or running"))
    install = action("install", tr("start a worker now and at each login"))
    action("uninstall", tr("stop and remove the installed worker"))
    for parser, default in ((worker, 4), (install, argparse.SUPPRESS)):
        at_once = tr("how many runs at once (4)")
        parser.add_argument("--concurrency", type=_positive(int), default=default, metavar="N", help=at_once)


def _text(argument: str) -> str:
    """Decode an argument. A script saved as GBK passes bytes that the locale cannot read."""
    undecoded = any("\udc80" <= character <= "\udcff" for character in argument)
    return decode_text(os.fsencode(argument)) if undecoded else argument


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(tr("it must be more than zero"))
        return value

    return number
