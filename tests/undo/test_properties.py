"""Random file work, the user's own edits, kills and a full disk. Set UNDO_SEEDS=2000 for a long run."""

import errno
import os
import random
import shutil
import stat
import tarfile
import threading
from contextlib import closing, contextmanager, suppress

import pytest

from buddy.host.rescue import Rescue
from buddy.undo import renames
from buddy.undo.blob_store import BlobStore
from buddy.undo.execute import Obstacle
from buddy.undo.plans import Goal
from buddy.undo.recorder import Recorder
from buddy.undo.report import UndoReport
from buddy.undo.restore import Restorer, Unfinished
from buddy.undo.scan import Scope
from buddy.undo.versions import Record

SEEDS = int(os.environ.get("UNDO_SEEDS", "60"))
POSIX = os.name != "nt"
WATCHED = ["a", "b", "c", "d", "d/a", "d/b", "d/e", "d/e/a", "f", "f/a"]
UNWATCHED = ["inbox", "inbox/a", "inbox/b", "../away/a", "x.key"]
WRITING = [(os, name) for name in ("mkdir", "link", "symlink", "rename", "open")] + [(shutil, "copyfile")]
OTHERS = [(os, "unlink"), (os, "rmdir"), (os, "chmod"), (os, "utime"), (BlobStore, "commit")]


class Killed(BaseException):
    pass


def tree(top):
    return {
        str(path.relative_to(top)): (
            stat.S_IMODE(path.lstat().st_mode),
            os.readlink(path) if path.is_symlink() else None if path.is_dir() else path.read_bytes(),
        )
        for path in top.rglob("*")
    }


def contents(*tops):
    return {content for top in tops for _, content in tree(top).values() if isinstance(content, bytes)}


class Folder:
    def __init__(self, root, seed):
        self.chance, self.work, self.away = random.Random(seed), root / "work", root / "away"
        self.rescue, self.database = Rescue(root / "data"), root / "data/undo/copies.db"
        self.all_watched = self.chance.random() < 0.5
        self.names = WATCHED if self.all_watched else WATCHED + UNWATCHED
        for name in ("a", "b", "d/a", "d/e/a", "f/a", "inbox/a", "inbox/b", "../away/a", "x.key"):
            self.write(self.work / name)
        (self.work / ".gitignore").write_text("inbox/\n")

    def write(self, path, mode="w"):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(f"{self.chance.random()}\n")

    def change(self):
        one, other = (self.work / name for name in self.chance.sample(self.names, 2))
        spare = self.work / "spare"

        def archive():
            with tarfile.open(self.work / f"{one.name}.tar", "w") as file:
                file.add(one, one.name)
            remove()

        def remove():
            shutil.rmtree(one) if one.is_dir() and not one.is_symlink() else one.unlink()

        actions = [
            *(lambda: self.write(one), lambda: self.write(one, "a"), remove, archive),
            *[lambda: os.replace(one, other)] * 3,
            *[lambda: (os.replace(one, other), one.symlink_to(os.path.relpath(other, one.parent)))] * POSIX,
            lambda: (os.replace(one, spare), os.replace(other, one), os.replace(spare, other)),
            lambda: (os.replace(one, other), one.mkdir()),
            lambda: (self.write(spare), os.replace(spare, one)),
            lambda: os.link(one, other, follow_symlinks=False) if POSIX else os.link(one, other),
            lambda: shutil.copy2(one, other),
            lambda: one.chmod(self.chance.choice([0o700, 0o750, 0o755] if POSIX or one.is_dir() else [0o400, 0o600])),
            lambda: one.mkdir(parents=True),
        ]
        # A moved link may lead anywhere, and nothing here may reach beyond the test's folder.
        if all(os.path.realpath(path).startswith(str(self.work.parent) + os.sep) for path in (one, other, spare)):
            with suppress(OSError):
                self.chance.choice(actions)()

    def some_paths(self):
        """As a call names them, whether or not it goes on to change them."""
        paths = [self.work / name for name in self.chance.sample(self.names, self.chance.randint(0, 2))]
        resolved = [os.path.join(os.path.realpath(path.parent), path.name) for path in paths]
        return [path for path in resolved if path.startswith(str(self.work.parent) + os.sep)]

    def turn(self):
        records, recorder = [], Recorder(self.database, 10**9)
        with closing(recorder.blobs):
            for number in range(self.chance.randint(1, 3)):
                scope = Scope(str(self.work), named=self.some_paths(), renamed=self.some_paths())
                watch, _ = recorder.begin("s", str(number), scope, threading.Event())
                for _ in range(self.chance.randint(1, 4)):
                    self.change()
                if name := recorder.finish(watch):
                    records.append(Record.load(recorder.blobs, name))
            recorder.blobs.commit()
        return records

    def restore(self, batches):
        """As a new process would."""
        with closing(BlobStore(self.database)) as blobs:
            restorer = Restorer(str(self.work), blobs, self.rescue)
            plan = restorer.resume("s") or restorer.run("s", Goal(1, "job"), batches)
            restorer.forget("s")
            return plan

    @contextmanager
    def fault(self):
        """From some call on, either the process is dead, or nothing that needs room succeeds."""
        killed, left = self.chance.random() < 0.6, self.chance.randint(0, 25)

        def failing(function):
            def call(*arguments, **more):
                nonlocal left
                if (left := left - 1) < 0:
                    raise Killed if killed else OSError(errno.ENOSPC, "No space left on device")
                return function(*arguments, **more)

            return call

        with pytest.MonkeyPatch.context() as patch, suppress(Killed, Obstacle, Unfinished, OSError):
            for owner, name in WRITING + OTHERS * killed:
                patch.setattr(owner, name, failing(getattr(owner, name)))
            yield

    def everything(self):
        """A file that was moved in from beside the workspace may be back there."""
        return contents(self.work, self.away, self.rescue.path)

    def restore_against_odds(self, batches, meddling):
        """Gives the plan that ran to its end. Nothing is lost at any point on the way."""
        precious, plan = contents(self.work, self.away), None
        for _ in range(self.chance.choice([0, 1, 1, 3])):
            with self.fault():
                plan = self.restore(batches)
            if plan:
                break
            assert precious <= self.everything()
            if meddling and self.chance.random() < 0.5:
                had = self.everything()
                self.change()
                precious -= had - self.everything()
                precious |= contents(self.work, self.away) - had
        plan = plan or self.restore(batches)
        assert precious <= self.everything()
        assert not [name for name in tree(self.work) if ".buddy-" in name] or meddling
        return plan


@pytest.mark.parametrize("seed", range(SEEDS))
def test_undo_and_redo_lose_nothing(tmp_path, seed):
    folder = Folder(tmp_path, seed)
    for _ in range(3):
        folder.change()
    start, records = tree(folder.work), folder.turn()
    edits = folder.chance.choice([0, 0, 1, 3])
    for _ in range(edits):
        folder.change()
    before, meddling = tree(folder.work), folder.chance.random() < 0.2

    plan = folder.restore_against_odds(renames.backwards(records), meddling)
    assert all(os.path.lexists(place) for _, place in plan.missed.values() if place) or meddling
    if folder.all_watched and not (edits or meddling):
        assert tree(folder.work) == start and UndoReport(plan, str).complete

    folder.restore_against_odds([plan.inverse()], meddling)
    assert tree(folder.work) == before or meddling
    shutil.rmtree(tmp_path, ignore_errors=True)
