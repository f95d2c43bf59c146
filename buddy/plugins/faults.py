"""Words for an error in a user's plugin."""

import traceback

from buddy.common.errors import explain
from buddy.text.i18n import tr

FILE_MODULE = "buddy_plugin_"
"""How the module name of every plugin file starts."""


def explain_plugin_error(error: BaseException) -> str:
    """Return the error, with the line of the plugin's file that it came through last."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_globals.get("__name__", "").startswith(FILE_MODULE)]
    return tr("line {line}: {reason}", line=lines[-1], reason=explain(error)) if lines else explain(error)
