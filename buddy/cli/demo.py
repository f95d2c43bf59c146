"""`buddy --demo`: two small jobs in a temporary folder. Only the model is scripted."""

import tempfile
from pathlib import Path
from typing import Any

from buddy.text.i18n import tr

_PAGES = {
    "docs/getting-started.md": "# Getting started\n\nInstall the app and sign in.\n",
    "docs/faq.md": "# Questions and answers\n\nWhat people ask most.\n",
    "docs/部署指南.md": "# 部署指南\n\n如何把服务部署到生产环境。\n",
}
_INDEX = """\
# Index

- [Getting started](docs/getting-started.md)
- [Questions and answers](docs/faq.md)
- [部署指南](docs/部署指南.md)
"""


def demo_folder() -> Path:
    """Create an empty temporary folder.

    It is left in place, so that the session can be resumed and its files looked at."""
    return Path(tempfile.mkdtemp(prefix="buddy-demo-"))


def add_demo_files(folder: Path) -> None:
    (folder / "docs").mkdir()
    files = {**_PAGES, "sales.csv": _sales_csv(), "old-notes.log": "Notes that nobody needs any more.\n"}
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


def demo_settings() -> dict[str, Any]:
    """Return the settings that put the demo's script in the model's place."""
    tasks = [tr("List the docs folder"), tr("Read each file"), tr("Write INDEX.md"), tr("Write the sales report")]

    def todo(done: int) -> dict[str, Any]:
        statuses = ["done"] * done + ["active"] + ["pending"] * len(tasks)
        return _call("todo", items=[{"text": text, "status": statuses[n]} for n, text in enumerate(tasks)])

    name = tr("Sales report.docx")
    answer = [
        tr("`docs` holds **3** Markdown files, and `INDEX.md` lists them."),
        tr("`{name}` is one page, with a table and a chart. To see it, press F3, choose it and press `v`.", name=name),
        tr("Now ask me to delete `old-notes.log`, and see me wait for your key."),
    ]
    replies = [
        {"text": tr("I'll see what is there first."), "calls": [todo(0), _call("list_dir", path="docs")]},
        {"calls": [_call("read_file", path=path) for path in [*_PAGES, "sales.csv"]]},
        {"calls": [_call("write_file", path="INDEX.md", content=_INDEX), todo(3)]},
        {"calls": [_call("write_file", path=name, content=_report()), todo(4)]},
        {"text": "\n\n".join(answer)},
        {"calls": [_call("delete_file", path="old-notes.log")]},
        {"text": tr("That was your decision. `/undo` takes back file changes, a turn at a time.")},
    ]
    ending = tr("The demo's script ends here. Run `buddy` in a folder of your own to use a real model.")
    return {"model": {"plugin": "scripted", "replies": replies, "ending": ending, "pause": 0.02}}


def _sales() -> list[tuple[str, int, int]]:
    """Return each region's sales in two quarters. The report's sentences quote these figures."""
    return [(tr("East"), 390, 507), (tr("South"), 380, 418), (tr("North"), 300, 324), (tr("West"), 200, 194)]


def _sales_csv() -> str:
    rows = [(tr("Region"), tr("Q2"), tr("Q3")), *_sales()]
    return "".join(f"{region},{before},{after}\n" for region, before, after in rows)


def _sales_table() -> str:
    def row(name: str, before: int, after: int, mark: str = "") -> list[str]:
        return [f"{mark}{cell}{mark}" for cell in (name, f"{before:,}", f"{after:,}", f"{after / before - 1:+.0%}")]

    sales = _sales()
    total = row(tr("Total"), sum(entry[1] for entry in sales), sum(entry[2] for entry in sales), mark="**")
    heading = [tr("Region"), tr("Q2"), tr("Q3"), tr("Growth")]
    rows = [heading, ["---", "--:", "--:", "--:"], *(row(*entry) for entry in sales), total]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def _report() -> str:
    """Return the report as Markdown, which is how a model writes a Word file."""
    parts = [
        tr("# Third-quarter sales"),
        tr("Sales rose by **14%** to $1,443,000. The East brought two thirds of the growth. Only the West fell."),
        tr("## By region, in thousands of dollars"),
        _sales_table(),
        f"```chart\ncolumn: {tr('The East grew fastest')}\n{_sales_csv()}```",
        tr("## Next steps"),
        tr("1. Find out what worked in the East, and try it in the South and the North."),
        tr("2. Visit the West's largest customers before the next quarter's targets are set."),
    ]
    return "\n\n".join(parts)


def _call(name: str, **arguments: Any) -> dict[str, Any]:
    return {"name": name, "arguments": arguments}
