"""`buddy --demo`: the main job in a temporary folder. Only the model is scripted."""

import tempfile
from pathlib import Path
from typing import Any

from buddy.text.i18n import tr

_FILES = {
    "docs/getting-started.md": "# Getting started\n\nInstall the app and sign in.\n",
    "docs/faq.md": "# Questions and answers\n\nWhat people ask most.\n",
    "docs/部署指南.md": "# 部署指南\n\n如何把服务部署到生产环境。\n",
    "old-notes.log": "Notes that nobody needs any more.\n",
}
_INDEX = """\
# Index

- [Getting started](docs/getting-started.md)
- [Questions and answers](docs/faq.md)
- [部署指南](docs/部署指南.md)
"""


def demo_folder() -> Path:
    """Create a temporary folder with the demo's files.

    It is left in place, so that the session can be resumed and its files looked at."""
    folder = Path(tempfile.mkdtemp(prefix="buddy-demo-"))
    (folder / "docs").mkdir()
    for name, text in _FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def demo_settings() -> dict[str, Any]:
    tasks = [tr("List the docs folder"), tr("Read each file"), tr("Write INDEX.md"), tr("Chart their lengths")]

    def todo(done: int) -> dict[str, Any]:
        statuses = ["done"] * done + ["active"] + ["pending"] * len(tasks)
        return _call("todo", items=[{"text": text, "status": statuses[n]} for n, text in enumerate(tasks)])

    summary = tr("`docs` holds **3** Markdown files. I wrote `INDEX.md`:")
    workbook = tr("`INDEX.xlsx` has their lengths, with formulas and a chart. Open it in Excel or WPS.")
    invitation = tr("Now ask me to delete `old-notes.log`, and see me wait for your key.")
    replies = [
        {"text": tr("I'll see what is there first."), "calls": [todo(0), _call("list_dir", path="docs")]},
        {"calls": [_call("read_file", path=name) for name in _FILES if name.endswith(".md")]},
        {"calls": [_call("write_file", path="INDEX.md", content=_INDEX), todo(3)]},
        {"calls": [*_workbook_calls(), todo(4)]},
        {"text": f"{summary}\n\n```markdown\n{_INDEX}```\n\n{workbook}\n\n{invitation}"},
        {"calls": [_call("delete_file", path="old-notes.log")]},
        {"text": tr("That was your decision. `/undo` takes back file changes, a turn at a time.")},
    ]
    ending = tr("The demo's script ends here. Run `buddy` in a folder of your own to use a real model.")
    return {"model": {"plugin": "scripted", "replies": replies, "ending": ending, "pause": 0.02}}


def _workbook_calls() -> list[dict[str, Any]]:
    lengths = [f"{Path(name).name},{len(text)}" for name, text in _FILES.items() if name.endswith(".md")]
    rows = [",".join([tr("File"), tr("Characters"), tr("Share")]), *lengths, tr("Total")]
    edits = [
        {"op": "formula", "range": "B5", "formula": "=SUM(B2:B4)"},
        {"op": "formula", "range": "C2:C5", "formula": "=B2/$B$5"},
        {"op": "format", "range": "C2:C5", "number_format": "0%"},
        {"op": "format", "range": "A5:C5", "bold": True},
        {"op": "format", "range": "C1", "align": "right"},
        {"op": "chart", "kind": "column", "data": "A1:B4", "at": "A7", "title": tr("Characters in each file")},
    ]
    return [
        _call("write_file", path="INDEX.xlsx", content="\n".join(rows)),
        _call("edit_document", path="INDEX.xlsx", edits=edits),
    ]


def _call(name: str, **arguments: Any) -> dict[str, Any]:
    return {"name": name, "arguments": arguments}
