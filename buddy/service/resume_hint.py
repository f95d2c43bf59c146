"""The command that is printed on leaving."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from typing import Any

from buddy.agent.session import Session
from buddy.config.workspace_config import Composition


def resume_command(session: Session, flags: Mapping[str, Any]) -> str:
    """Return the command that reopens a session.

    It repeats the flags that chose the plugins and the model. Rights are given afresh each time, so not those."""
    config, words = session.workspace.config, ["buddy"]
    model = config.composition.overrides.get("model", {})
    if model.get("plugin") == "scripted":
        words += ["--demo", "--cwd", str(config.folder)]
    elif model.get("plugin") == "llama":
        words += ["--local", *filter(None, [model.get("model")])]
    if config.composition.profile != Composition().profile:
        words += ["--profile", config.composition.profile]
    for patch in config.composition.patches:
        words += ["--patch", patch]
    for name in ("model", "thinking"):
        if flags.get(name) and flags[name] == getattr(session.options, name):
            words += [f"--{name}", flags[name]]
    words += ["--resume", session.id]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
