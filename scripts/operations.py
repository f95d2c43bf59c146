"""Writes what the operations' classes say into the model's guides and the manual: `python -m scripts.operations`.

In a guide, each line that starts with an operation's example is replaced whole. To add one, write only that start."""

import re
from pathlib import Path

from buddy import office
from buddy.office.types import Editable

ROOT = Path(__file__).parents[1]
MANUAL = ROOT / "docs" / "operations.md"
LINE = re.compile(r'^- `\{"op": "(\w+)".*', re.MULTILINE)
TITLES: dict[Editable, str] = {"xlsx": "Workbooks", "docx": "Word files", "pptx": "Decks", "pdf": "PDFs"}


def guides(kind: Editable) -> list[Path]:
    folder = ROOT / "tools" / "guides"
    return sorted(folder.glob(f"{kind}*.md")) + [folder / "xml.md"] * (kind != "pdf")


def generated() -> dict[Path, str]:
    """Return the text that each file should have."""
    files = {}
    manual = [
        "# Operations\n",
        "These are the edits that [`edit_document`](editing.md) takes, as the model is told of them. A field in",
        "bold is required. `python -m scripts.operations` writes this page from the code.",
    ]
    for kind, title in TITLES.items():
        operations = {operation.op: operation for operation in office.operations(kind)}
        for guide in guides(kind):
            files[guide] = LINE.sub(lambda line, ops=operations: f"- {ops[line[1]].form()}", guide.read_text("utf-8"))
        manual += [f"\n## {title}\n", "| `op` | Fields | What it does |", "|---|---|---|"]
        for name, operation in operations.items():
            fields = ((field.alias or key, "**" * field.is_required()) for key, field in operation.model_fields.items())
            names = ", ".join(f"{bold}`{key}`{bold}" for key, bold in fields)
            meaning = re.sub(r" ?Also `[^.]*\.$", "", operation.explanation()).replace("|", r"\|")
            manual.append(f"| `{name}` | {names} | {meaning} |")
    return files | {MANUAL: "\n".join(manual) + "\n"}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
