"""How this copy of Buddy was installed, so that advice about it can be pasted."""

import json
import sys
import tomllib
from importlib.metadata import PackageNotFoundError, distribution
from importlib.util import find_spec
from pathlib import Path

DISTRIBUTION = "buddy-work-agent"


def is_from_installer() -> bool:
    """Tell whether this is the Windows installer's own Python, to which nothing can be added."""
    return Path(sys.prefix).name == "buddy-python"


def command_to_add(extra: str) -> str:
    receipt = Path(sys.prefix, "uv-receipt.toml")
    if receipt.exists():  # uv installs a tool afresh, and drops the extras that are not named again
        return f"uv tool install --force {_requirement({extra, *_extras_in(receipt)})}"
    requirement = _requirement({extra})
    if find_spec("pip") is None:
        return f'uv pip install --python "{sys.executable}" {requirement}'
    return f"{sys.executable} -m pip install {requirement}"


def _extras_in(receipt: Path) -> list[str]:
    requirements = tomllib.loads(receipt.read_text(encoding="utf-8")).get("tool", {}).get("requirements", [])
    return [extra for item in requirements if item["name"] == DISTRIBUTION for extra in item.get("extras", [])]


def _requirement(extras: set[str]) -> str:
    return f'"{DISTRIBUTION}[{",".join(sorted(extras))}] @ {_source()}"'


def _source() -> str:
    try:
        origin = json.loads(distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        origin = {}
    return ("git+" if "vcs_info" in origin else "") + str(origin.get("url", "PATH-OR-GIT-URL"))
