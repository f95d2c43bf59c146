"""Keeps formulon's WebAssembly module on disk as machine code, since compiling it takes seconds.

Run as a program, this fills the cache."""

import contextlib
import os
import platform
import subprocess
import sys
import tempfile
import threading
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from buddy.common import system
from buddy.common.environment import users_environment
from buddy.config.home import Home

if TYPE_CHECKING:
    import wasmtime

_WASM = "formulon/_wasm/formulon_capi.wasm"


def cache_file() -> Path:
    """Return where the module is kept: with Buddy's data, which the model may not write, because it is run."""
    folder = Path(os.environ.get("BUDDY_CACHE") or Home.find().data / "cache")
    versions = "-".join(metadata.version(library) for library in ("formulon", "wasmtime"))
    return folder / f"formulon-{versions}-{platform.machine()}.cwasm"


def compile_in_background() -> None:
    """Start a process that fills the cache, unless it is filled. The process outlives Buddy if it has to."""
    if not (path := cache_file()).exists():
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(path)],
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            cwd=Path(sys.executable).anchor,
            env=users_environment(os.environ),
            **system.DETACHED,
        )
        threading.Thread(target=process.wait, daemon=True).start()  # so that it leaves no zombie


def compiled_module(engine: "wasmtime.Engine", path: Path) -> "wasmtime.Module":
    """Load the module from the cache. If it is not there, wait for whoever is compiling it, or else compile it."""
    import wasmtime

    def cached() -> "wasmtime.Module | None":
        try:
            return wasmtime.Module.deserialize(engine, path.read_bytes())
        except (OSError, wasmtime.WasmtimeError):  # missing, or made for another processor
            return None

    if module := cached():
        return module
    from filelock import FileLock

    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):  # a folder that cannot be written costs only time
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            held.enter_context(FileLock(path.with_name("formulon.lock")))
        if not (module := cached()):
            module = wasmtime.Module.from_file(engine, str(metadata.distribution("formulon").locate_file(_WASM)))
            with contextlib.suppress(OSError):
                _keep(module.serialize(), path)
    return module


def _keep(code: bytearray, path: Path) -> None:
    """Write the file in one step, and delete those of other versions."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        with (draft := Path(folder, path.name)).open("wb") as file:
            file.write(code)
            os.fsync(file.fileno())
        draft.replace(path)
    for other in set(path.parent.glob("formulon-*.cwasm")) - {path}:
        other.unlink()


if __name__ == "__main__":
    from wasmtime import Engine

    compiled_module(Engine(), Path(sys.argv[1]))
