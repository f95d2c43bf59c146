"""What is to be done: all that a worker needs in order to start a session as `buddy -p` would have."""

import glob
import json
import os
import re
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from buddy.common.errors import UsageError
from buddy.config.workspace_config import Composition
from buddy.text.i18n import tr
from buddy.text.plain import one_line, printable, revealed
from buddy.text.secrets import redact

_PLAIN_PATH = re.compile(r"\w[\w./-]*")


@dataclass(frozen=True)
class Job:
    folder: str
    text: str
    typed: str = ""
    """The part of `text` that the user wrote. Only it can name a command or attach a file."""
    workflow: str = ""
    """The path of a workflow, whose input `text` then is."""
    each: str = ""
    """A glob: the job stands for one job per match."""
    options: dict[str, Any] = field(default_factory=dict)
    """RunOptions."""
    composition: Composition = field(default_factory=Composition)
    trusted: bool = False
    """The folder was trusted when the job was made, so its own rules are expected to hold."""

    @property
    def title(self) -> str:
        return one_line(redact(f"{os.path.basename(self.workflow)} {self.text}".strip()), 120)

    def expand(self) -> dict[str, Self]:
        """Return the jobs that this one stands for, by their match. Blocks."""
        if not self.each:
            return {"": self}
        matches = glob.glob(os.path.expanduser(self.each), root_dir=self.folder, recursive=True)
        # Word and Excel keep a ~$ file beside each document that is open.
        paths = sorted(path.replace(os.sep, "/") for path in matches if not os.path.basename(path).startswith("~$"))
        return {path: self._for(path) for path in paths}

    def _for(self, path: str) -> Self:
        if path != printable(path):
            raise UsageError(tr("The name {path} is not in this system's encoding. Rename it.", path=revealed(path)))
        # A file's name is data. In `/goal ... --check` it would reach a shell, and in a mention end the quotes.
        in_command = self.typed.startswith("/") and not _PLAIN_PATH.fullmatch(path)
        if in_command or ("@{}" in self.typed and '"' in path):
            raise UsageError(tr("The name {path} cannot go into a command or a mention. Rename it.", path=path))
        text = re.sub(r"(@?)\{\}", lambda found: f'@"{path}"' if found[1] else path, self.text)
        return replace(self, text=text, typed=self.typed.replace("@{}", f'@"{path}"'), each="")

    def to_json(self) -> str:
        return redact(json.dumps(asdict(self)))

    @classmethod
    def from_json(cls, text: str) -> Self:
        data = {name: value for name, value in json.loads(text).items() if name in cls.__dataclass_fields__}
        composition = data.pop("composition")
        return cls(**data, composition=Composition(**composition | {"patches": tuple(composition["patches"])}))
