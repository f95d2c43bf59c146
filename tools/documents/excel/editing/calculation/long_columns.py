"""Turns a formula that is filled far down into one MAP over its rows, which formulon loads ten times as fast."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from .. import formulas, functions, parser, syntax
from ..areas import Area
from ..dependencies import Node
from .corrections import MAP
from .extract import Entry

_FEWEST_ROWS = 1000
_NEED_THEIR_CELL = functions.DEPEND_ON_POSITION | functions.HIDE_THEIR_INPUTS | functions.RANDOM
_CHOOSERS = functions.names("CHOOSE IF IFS SWITCH")
"""They pass a reference on, perhaps to SUM, which treats it otherwise than a value."""


def combined(entries: Mapping[Node, Entry]) -> Iterator[Entry]:
    """Yield the entries, with each long run of copies of one formula as a single entry where that means the same."""
    runs: dict[Node, list[Node]] = defaultdict(list)
    for node in entries:
        runs[node.copy_of or node].append(node)
    # The engine orders a run as a whole, so one that read other calculated cells might seem to be circular.
    unordered = {(node.sheet.name.lower(), node.place[1]) for node in runs}
    for first, run in runs.items():
        run.sort(key=lambda node: node.place)
        others = unordered if len(run) >= _FEWEST_ROWS else ()
        is_ordered = not any(
            name == sheet and column in area.columns for sheet, column in others for name, area in first.inputs
        )
        if len(run) >= _FEWEST_ROWS and is_ordered and (entry := _as_one(run, entries[run[0]])):
            yield entry
        else:
            yield from (entries[node] for node in run)


def _as_one(run: list[Node], entry: Entry) -> Entry | None:
    if entry.is_array or run[0].functions & _NEED_THEIR_CELL or run[-1].place[0] - run[0].place[0] + 1 != len(run):
        return None
    shape = syntax.shape_of(entry.text, set())
    if not shape or shape.needs_array or shape.gives_many or run[0].functions & functions.SKIP_HIDDEN_ROWS:
        return None
    tree, columns = parser.parse(entry.text), {}
    for parent in tree.walk():
        for at, child in enumerate(parent.children):
            if (reference := child.token.reference) and not (reference.fixed[0] and reference.fixed[2]):
                if reference.shape != "cell" or not _takes_a_value(parent, at, is_outermost=parent is tree):
                    return None
                area = reference.area._replace(bottom=reference.area.top + len(run) - 1)
                columns[child.text(entry.text)] = f"{child.token.prefix}{area}"
    if not columns:
        return None
    names = {text: f"_xlpm.cell_{at}" for at, text in enumerate(columns)}
    body = formulas.rewritten(
        entry.text, lambda t: formulas.Token("name", names[key]) if (key := t.prefix + t.text) in names else t
    )
    text = f"{MAP}({','.join(columns.values())},_xlfn.LAMBDA({','.join(names.values())},{body}))"
    return Entry(entry.sheet, Area(*run[0].place, *run[-1].place), text, is_array=True)


def _takes_a_value(parent: parser.Node, argument: int, *, is_outermost: bool) -> bool:
    """Return whether a cell's value in that place does just what a reference to the cell would."""
    if parent.kind == "operator":
        return parent.token.text not in parser.REFERENCE_OPERATORS
    if parent.function in _CHOOSERS:
        return argument == 0 or is_outermost
    return functions.takes_one_value(parent.function, argument)
