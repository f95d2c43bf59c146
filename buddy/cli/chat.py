"""`buddy`, `buddy -p`, `buddy web` and `buddy acp`: start the front end that the flags ask for."""

import os
import sys
from argparse import Namespace

from buddy.cli.launching import prepare, run_front_end
from buddy.common.errors import UsageError
from buddy.text.i18n import tr


async def run(flags: Namespace) -> int:
    if flags.front_end is not None:
        from buddy.frontends import custom

        return await custom.run(prepare(flags), flags.front_end)
    row = flags.command or ("tui" if flags.prompt is None else "headless")
    if flags.latest and flags.resume is not None:
        raise UsageError(tr("Give either -c or --resume, not both."))
    if row == "tui" and flags.json:
        raise UsageError(tr("--json needs -p or a command. The TUI has no JSON form."))
    if row == "tui" and not _has_screen():
        raise UsageError(tr("The TUI needs a terminal. In a script or a pipe, use: buddy -p TEXT"))
    if not flags.demo:
        return await run_front_end(prepare(flags), row)
    from buddy.cli.demo import add_demo_files, demo_folder, demo_settings

    folder = None
    if not (flags.cwd or flags.resume):
        if flags.latest:
            raise UsageError(
                tr("Each demo starts in a new folder. To go on with one, use the command that it printed.")
            )
        folder = demo_folder()
        flags.cwd = str(folder)
    prepare(flags)  # the settings choose the language, which the files and the script are then written in
    if folder:
        add_demo_files(folder)
    return await run_front_end(prepare(flags, demo_settings()), row)


def _has_screen() -> bool:
    return "TEXTUAL_DRIVER" in os.environ or (sys.stdin.isatty() and sys.stdout.isatty())
