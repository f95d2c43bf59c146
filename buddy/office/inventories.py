"""What a document holds beyond its text, and the words for losing it."""

from collections import Counter
from typing import Literal

from buddy.text.i18n import tr

Feature = Literal[
    "formulas",
    "saved results",
    "charts",
    "pictures",
    "macros",
    "comments",
    "tracked changes",
    "form fields",
    "unchecked",
]
"""`unchecked` stands for all of a file that cannot be looked into."""
Inventory = Counter[tuple[Feature, bytes]]
"""How many there are of each thing, by its kind and its fingerprint."""


def by_kind(inventory: Inventory) -> Counter[Feature]:
    counts: Counter[Feature] = Counter()
    for (kind, _), count in inventory.items():
        counts[kind] += count
    return counts


def listed(counts: Counter[Feature]) -> str:
    """For the user, such as "formulas (12), charts (1)"."""
    names: dict[Feature, str] = {
        "formulas": tr("formulas ({count})", count=counts["formulas"]),
        "saved results": tr("saved results of formulas ({count})", count=counts["saved results"]),
        "charts": tr("charts ({count})", count=counts["charts"]),
        "pictures": tr("pictures ({count})", count=counts["pictures"]),
        "macros": tr("macros"),
        "comments": tr("comments ({count})", count=counts["comments"]),
        "tracked changes": tr("tracked changes ({count})", count=counts["tracked changes"]),
        "form fields": tr("form fields ({count})", count=counts["form fields"]),
        "unchecked": tr("any formulas, charts or pictures (Buddy cannot check this file for them)"),
    }
    if counts["saved results"] <= counts["formulas"]:  # they go without saying
        del names["saved results"]
    return ", ".join(name for kind, name in names.items() if counts[kind])
