"""Microsoft's Open XML SDK as the judge of Office files. `.ci/run` installs it as `ooxml-validator`."""

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import platformdirs

PROGRAM = shutil.which("ooxml-validator")
_SUFFIXES = {"xl/": ".xls", "word/": ".doc", "ppt/": ".ppt"}
_VERDICTS = platformdirs.user_cache_path("buddy-ci") / "verdicts"
"""A verdict takes a second, and most tests make the same file on every run."""
_TIME = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")


def assert_valid(data, *, like=None):
    """Fail if the file has a schema error, other than those of the file `like` that it was made from."""
    assert PROGRAM or not os.environ.get("NO_SKIPS"), "ooxml-validator is not on PATH"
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
            report = json.loads(subprocess.run([PROGRAM, file], capture_output=True).stdout)
            draft.write_text(json.dumps([error["description"][:300] for error in report["errors"]]))
            draft.replace(verdict)
    return set(json.loads(verdict.read_text()))


def _fingerprint(archive):
    """Hash the validator's size and what it reads: every member's name, and the XML without its timestamps."""
    digest = hashlib.sha256(str(Path(PROGRAM).stat().st_size).encode())
    for name in sorted(archive.namelist()):
        content = archive.read(name) if name.endswith((".xml", ".rels", ".vml")) else b""
        digest.update(name.encode() + b"\0" + _TIME.sub(b"", content) + b"\0")
    return digest.hexdigest()
