"""Who is served: the people in the settings, and those whom the owner has added by their code. It blocks."""

import os
import secrets
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from buddy.chat.settings import Config
from buddy.common.errors import UsageError
from buddy.common.program_folders import program_folders
from buddy.config.home import Home
from buddy.text.file_names import numbered, safe_name
from buddy.text.i18n import tr
from buddy.text.plain import one_line

if TYPE_CHECKING:
    from buddy.queue.database import Database

_CODE_LETTERS, _CODE_LENGTH = "ABCDEFGHJKMNPQRSTUVWXYZ23456789", 6
_CODE_SECONDS = 7 * 86_400
_MOST_STRANGERS = 200


@dataclass(frozen=True)
class Person:
    key: str
    """The channel's name, a colon, and the person's id there."""
    name: str = ""
    folder: str = ""
    """Empty for a stranger."""
    budget: float | None = None
    code: str = ""
    """A stranger's."""


def key_of(written: str) -> str:
    """Return the key for an id in the settings. With no channel named, it is Feishu's or DingTalk's by its form."""
    return written if ":" in written else f"{'feishu' if written.startswith('ou_') else 'dingtalk'}:{written}"


class People:
    def __init__(self, database: "Database", home: Home, settings: Config) -> None:
        self._db, self._home, self.settings = database, home, settings

    def listed(self) -> dict[str, Person]:
        rows = self._db.rows("SELECT * FROM buddy_chat_people WHERE folder != '' ORDER BY created")
        added = {row["person"]: Person(row["person"], row["name"], row["folder"]) for row in rows}
        return added | {
            key_of(written): Person(key_of(written), one.name, os.path.expanduser(one.folder), one.budget)
            for written, one in self.settings.people.items()
        }

    def strangers(self) -> list[Person]:
        listed = self.listed()
        rows = self._db.rows(
            "SELECT * FROM buddy_chat_people WHERE folder = '' AND created > :since ORDER BY created",
            since=time.time() - _CODE_SECONDS,
        )
        return [Person(row["person"], row["name"], code=row["code"]) for row in rows if row["person"] not in listed]

    def code_for(self, key: str, name: str) -> str | None:
        """Return a stranger's code, or None if too many strangers have one."""
        waiting = {one.key: one.code for one in self.strangers()}
        if key in waiting or len(waiting) >= _MOST_STRANGERS:
            return waiting.get(key)
        now = time.time()
        self._db.rows("DELETE FROM buddy_chat_people WHERE folder = '' AND created <= :old", old=now - _CODE_SECONDS)
        [row] = self._db.rows(
            "INSERT INTO buddy_chat_people VALUES (:person, :name, :code, '', :now)"
            " ON CONFLICT (person) DO UPDATE SET name = :name RETURNING code",
            person=key,
            name=one_line(name, 40),
            code="".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH)),
            now=now,
        )
        return str(row["code"])

    def add(self, code: str, folder: str = "") -> Person:
        """Serve the stranger who has this code, in a new folder unless one is given. Raises UsageError."""
        found = next((one for one in self.strangers() if one.code == code.strip().upper()), None)
        if found is None:
            raise UsageError(tr("Nobody has the code {code}. Ask them to write to Buddy for a new one.", code=code))
        listed = self.listed()
        if not folder:
            top, taken = Path(self.settings.folders).expanduser(), {one.folder for one in listed.values()}
            paths = (top / name for name in numbered(safe_name(found.name or found.code)))
            folder = str(next(path for path in paths if not (os.path.lexists(path) or str(path) in taken)))
        person = Person(found.key, found.name, os.path.expanduser(folder))
        self.prepare_folder(person)
        self._db.rows("UPDATE buddy_chat_people SET folder = :at WHERE person = :key", at=person.folder, key=person.key)
        return person

    def remove(self, who: str) -> Person:
        """Stop serving the person with this id or name. Their folder stays. Raises UsageError."""
        found = [one for one in self.listed().values() if key_of(who) == one.key or who == one.name]
        if len(found) != 1:
            raise UsageError(tr("{who} does not name one person. Give an id from the list.", who=who))
        if found[0].key in map(key_of, self.settings.people):
            raise UsageError(tr("{who} is under chat.people in the settings. Remove them there.", who=who))
        self._db.rows("DELETE FROM buddy_chat_people WHERE person = :person", person=found[0].key)
        return found[0]

    def prepare_folder(self, person: Person) -> Path:
        """Make a person's folder, and return its real path. Raises UsageError if it would show what is not theirs."""
        if not os.path.isabs(person.folder):
            raise UsageError(tr("Give {folder} as a full path, or start it with ~/.", folder=person.folder))
        folder = Path(person.folder).resolve()
        others = [Path(one.folder) for one in self.listed().values() if one.key != person.key]
        shared = [self._home.config, self._home.data, Path(__file__).parents[1], *program_folders()]
        clashes = [path for path in map(Path.resolve, [*others, *shared]) if _overlap(folder, path)]
        if clashes or Path.home().resolve().is_relative_to(folder):
            other = clashes[0] if clashes else Path.home()
            raise UsageError(
                tr("{folder} overlaps {other}. Give each person a folder of their own.", folder=folder, other=other)
            )
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(tr("Cannot write {path}: {reason}.", path=folder, reason=error.strerror)) from None
        return folder


def _overlap(one: Path, other: Path) -> bool:
    """Tell whether either folder holds the other. Case is ignored, as many disks ignore it."""
    return all(a.casefold() == b.casefold() for a, b in zip(one.parts, other.parts, strict=False))
