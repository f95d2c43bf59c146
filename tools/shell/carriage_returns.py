"""A lone carriage return either redraws a progress bar, or ends a row as old Macs and some exports do."""

import re

_LINE = re.compile(r"^[^\r\n]*\r+[^\r\n].*", re.MULTILINE)
_DELIMITER = re.compile(r"[,;](?! )|\t")
_PROGRESS = re.compile(
    r"\d ?%|(?<![\d/])\d+/\d+(?![\d/])|[\u2580-\u259f\u2800-\u28ff━]|[#=]{3}|\d:\d\d:\d\d .*\d:\d\d|\x1b\[2?K"
)
_CHANGING = re.compile(r"[\d\s.|/\\-]+")


def without_redrawing(text: str) -> str:
    """Keep only the last state of each progress bar, and each row on a line of its own.

    In doubt, nothing is dropped."""
    return _LINE.sub(_settled, text) if "\r" in text else text


def _settled(line: re.Match[str]) -> str:
    pieces = line[0].strip("\r").split("\r")
    states = [piece for piece in pieces if piece.strip()] or [""]
    return states[-1] if _is_progress(states) else "\n".join(pieces)


def _is_progress(states: list[str]) -> bool:
    if all(map(_DELIMITER.search, states[1:-1] or states)):
        return False
    if 2 * sum(_PROGRESS.search(state) is not None for state in states) >= len(states):
        return True
    # A counter or a spinner: the same few words, again and again.
    wordings = {_CHANGING.sub("", state) for state in states[:-1]}
    return len(states) > 2 and len(wordings) == 1 and all(" " in state for state in states[:-1]) and any(wordings)
