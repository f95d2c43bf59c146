"""Folder trust: a folder's `.buddy/` runs code and its `.env` can redirect a key, so each needs the user's word."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from buddy.common.errors import UsageError
from buddy.config.env_file import env_file_url
from buddy.config.home import Home, write_private
from buddy.config.workspace_config import Composition, WorkspaceConfig
from buddy.text.i18n import tr


def locate(folder: Path, home: Home, composition: Composition, *, trust: bool = False) -> WorkspaceConfig:
    """Return the config of a folder, trusted if it is as the user last approved it.

    `trust` approves it for this run. A guest's folder is never trusted."""
    if not folder.is_dir():
        raise UsageError(tr("The folder {folder} does not exist. Restore it, or choose one with --cwd.", folder=folder))
    config = WorkspaceConfig(folder.resolve(), home.of(composition.guest), composition)
    record = _record(config)
    if composition.guest or not (trust or composition.trust or record.exists()):
        return config
    current = _fingerprint(config)
    if trust:
        config = replace(config, composition=replace(composition, trust=current))
    approved = config.composition.trust == current or (record.exists() and record.read_text().split()[:1] == [current])
    return replace(config, trusted=approved)


def has_own_settings(config: WorkspaceConfig) -> bool:
    """Tell whether the folder has a `.buddy/`, other than the user's own home."""
    own = config.folder / ".buddy"
    return own.is_dir() and own.resolve() != config.home.config and any(own.iterdir())


def own_files(config: WorkspaceConfig) -> list[Path]:
    """Return all that `.buddy/` holds, through links too, since loading follows them."""
    files: list[Path] = []
    visited: set[Path] = set()
    for folder, subfolders, names in os.walk(config.folder / ".buddy", followlinks=True):
        visited.add(Path(folder).resolve())
        subfolders[:] = [name for name in subfolders if Path(folder, name).resolve() not in visited]
        files += [Path(folder, name) for name in names]
    return sorted(files) if has_own_settings(config) else []


def remember_trust(config: WorkspaceConfig) -> WorkspaceConfig:
    """Trust the folder as it is now, until it changes."""
    write_private(_record(config), f"{_fingerprint(config)}\n{str(config.folder)!a}\n")
    return replace(config, trusted=True)


def _record(config: WorkspaceConfig) -> Path:
    return config.home.data / "trusted" / hashlib.sha256(os.fsencode(config.folder)).hexdigest()[:32]


def _fingerprint(config: WorkspaceConfig) -> str:
    digest = hashlib.sha256(env_file_url(config.folder).encode())
    for path in filter(Path.is_file, own_files(config)):
        with path.open("rb") as file:
            digest.update(b"\0" + os.fsencode(path) + b"\0" + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
