"""Which language servers there are, and which of them this host has."""

import sys
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from pydantic import Field

from buddy.config.options import Options
from buddy.host.base import Host


class ServerSettings(Options):
    command: list[str] = Field(min_length=1, description="The program, on the host, and its arguments.")
    suffixes: list[str] = Field(min_length=1, description="The files that it serves, such as `.py`.")
    settings: dict[str, Any] = Field({}, description="Its settings, by section.")


_PYTHON = [".py", ".pyi"]
_SCRIPTS = [".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs"]
_ONLY_READ = [
    (["basedpyright-langserver", "--stdio"], _PYTHON),
    (["pyright-langserver", "--stdio"], _PYTHON),
    (["clangd"], [".c", ".h", ".cc", ".cpp", ".hpp"]),
]
# These may run the project's own code (build scripts, plugins, toolchains), and a server starts with no question.
_NEED_TRUST = [
    (["ty", "server"], _PYTHON),
    (["pylsp"], _PYTHON),
    (["typescript-language-server", "--stdio"], _SCRIPTS),
    (["gopls"], [".go"]),
    (["rust-analyzer"], [".rs"]),
]
_LANGUAGES = {
    "python": _PYTHON,
    "typescript": [".ts"],
    "typescriptreact": [".tsx"],
    "javascript": [".js", ".mjs", ".cjs"],
    "javascriptreact": [".jsx"],
    "rust": [".rs"],
    "c": [".c", ".h"],
    "cpp": [".cc", ".cpp", ".hpp"],
    "csharp": [".cs"],
    "ruby": [".rb"],
    "kotlin": [".kt"],
    "shellscript": [".sh"],
}


def language_of(path: PurePath) -> str:
    return next((name for name, suffixes in _LANGUAGES.items() if path.suffix in suffixes), path.suffix[1:])


async def available(
    host: Host, configured: Mapping[str, ServerSettings], trusted: bool
) -> tuple[list[ServerSettings], list[str]]:
    """Return the servers that are installed, the preferred first; and the names of configured ones that are not."""
    found, missing = [], []
    for name, server in configured.items():
        if program := await _locate(host, server.command[0]):
            found.append(server.model_copy(update={"command": [program, *server.command[1:]]}))
        else:
            missing.append(name)
    for (name, *arguments), suffixes in _ONLY_READ + (_NEED_TRUST if trusted else []):
        if program := await _locate(host, name):
            settings = {} if trusted or suffixes is not _PYTHON else await _outside_python(host)
            found.append(ServerSettings(command=[program, *arguments], suffixes=suffixes, settings=settings))
    return found, missing


async def _locate(host: Host, program: str) -> str | None:
    """Find a server's program on the PATH, or else beside Buddy."""
    found = await host.which(program)
    return found or (await host.which(str(Path(sys.executable).parent / program)) if host.is_local else None)


async def _outside_python(host: Host) -> dict[str, Any]:
    """Return settings that name a Python outside the workspace.

    Left to itself, basedpyright runs whatever the folder has at `.venv/bin/python`."""
    python = await _locate(host, "python3") or await _locate(host, "python") or "/usr/bin/python3"
    return {"python": {"pythonPath": python}}
