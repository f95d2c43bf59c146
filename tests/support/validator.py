"""Microsoft's Open XML SDK as the judge of Office files. `.ci/run` installs it as `ooxml-validator`.

One process of it serves a whole test process, through `validator_loop.cs`, which Mono's `mcs` compiles."""

import atexit
import functools
import hashlib
import io
import itertools
import json
import os
import re
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import platformdirs

_COMPILER = shutil.which("mcs")
PROGRAM = _COMPILER and shutil.which("ooxml-validator")
_SUFFIXES = {"xl/": ".xls", "word/": ".doc", "ppt/": ".ppt"}
_VERDICTS = platformdirs.user_cache_path("buddy-ci") / "verdicts"
"""Most tests make the same file on every run."""
_TIME = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")


def assert_valid(data, *, like=None):
    """Fail if the file has a schema error, other than those of the file `like` that it was made from."""
    assert PROGRAM or not os.environ.get("NO_SKIPS"), "ooxml-validator or mcs is not on PATH"
    if PROGRAM and data.startswith(b"PK") and (errors := schema_errors(data)):
        assert not errors - (schema_errors(like) if like else set())


def schema_errors(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        assert len({name.lower() for name in names}) == len(names), "two members have one name"
        verdict = _VERDICTS / _fingerprint(archive)
    if not verdict.exists():
        suffix = next(suffix for folder, suffix in _SUFFIXES.items() if any(n.startswith(folder) for n in names))
        _VERDICTS.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_VERDICTS) as scratch:
            file, draft = Path(scratch, f"file{suffix}x"), Path(scratch, "verdict")
            file.write_bytes(data)
            draft.write_text(json.dumps([error["description"][:300] for error in _report(file)["errors"]]))
            draft.replace(verdict)
    return set(json.loads(verdict.read_text()))


def _report(file):
    """Return the validator's report on a file: the JSON that it prints, up to an empty line."""
    process = _process()
    try:
        print(file, file=process.stdin, flush=True)
        report = json.loads("".join(itertools.takewhile(str.strip, process.stdout)))
        assert report["file"] == str(file)
        return report
    except BaseException:  # such as a test's time limit, after which the next test would read this one's report
        process.kill()
        _process.cache_clear()
        raise


@functools.cache
def _process():
    """Start the validator with the hook that keeps it running. It ends when its input closes, with this process."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    hook, source = Path(folder, "validator_loop.dll"), Path(__file__).with_name("validator_loop.cs")
    subprocess.run([_COMPILER, "-target:library", f"-out:{hook}", source], check=True)
    settings = {
        "DOTNET_STARTUP_HOOKS": str(hook),
        "DOTNET_TieredPGO": "0",  # profiling costs more than it saves in so short a life
        "DOTNET_EnableDiagnostics": "0",  # or a process that is killed leaves its debugging sockets behind
    }
    pipe = subprocess.PIPE
    return subprocess.Popen([PROGRAM], stdin=pipe, stdout=pipe, encoding="utf-8", env=os.environ | settings, cwd=folder)


def _fingerprint(archive):
    """Hash the validator's size and what it reads: every member's name, and the XML without its timestamps."""
    digest = hashlib.sha256(str(Path(PROGRAM).stat().st_size).encode())
    for name in sorted(archive.namelist()):
        content = archive.read(name) if name.endswith((".xml", ".rels", ".vml")) else b""
        digest.update(name.encode() + b"\0" + _TIME.sub(b"", content) + b"\0")
    return digest.hexdigest()
