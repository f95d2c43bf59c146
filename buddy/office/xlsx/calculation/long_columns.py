"""Quicker forms of a formula that is filled far down. The witness still checks its cells as they are written."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from buddy.office.xlsx.calculation.corrections import MAP
from buddy.office.xlsx.calculation.dependencies import Node
from buddy.office.xlsx.calculation.extract import Entry
from buddy.office.xlsx.formulas import arrays, functions, parser, tokenizer
from buddy.office.xlsx.references import Area, address
from buddy.office.xlsx.workbook import Workbook

_FEWEST_ROWS = 1000
_NEED_THEIR_CELL = (
    functions.DEPEND_ON_POSITION
    | functions.HIDE_THEIR_INPUTS
    | functions.RANDOM
    | functions.SKIP_HIDDEN_ROWS
    | {"ISFORMULA", "SINGLE"}
)
_CHOOSERS = functions.names("CHOOSE IF IFS SWITCH")
"""They pass a reference on, perhaps to SUM, which treats it otherwise than a value."""


def shortened(book: Workbook, entries: Mapping[Node, Entry]) -> Iterator[Entry]:
    """Yield the entries, with each long run of copies of one formula in a quicker form that means the same."""
    runs: dict[Node, list[Node]] = defaultdict(list)
    for node in entries:
        runs[node.copy_of or node].append(node)
    calculated = {(node.sheet.name.lower(), column) for node in runs for column in node.outputs.columns}
    has_spills = any(node.formula.spills and node.formula.array for node in runs)

    def reads_only_values(first: Node) -> bool:
        """Calculated inputs cannot be compared yet, and might make one array of the run seem circular."""
        reads = (
            name == sheet and column in area.columns for sheet, column in calculated for name, area in first.inputs
        )
        return not (has_spills or first.functions & _NEED_THEIR_CELL or any(reads))

    for first, run in runs.items():
        if len(run) >= _FEWEST_ROWS and _has_one_value(entries[run[0]]) and reads_only_values(first):
            run.sort(key=lambda node: node.place)
            yield from (
                _without_repeats(book, run, entries) or _as_one(run, entries[run[0]]) or map(entries.__getitem__, run)
            )
        else:
            yield from map(entries.__getitem__, run)


def _has_one_value(entry: Entry) -> bool:
    """Return whether the formula works on no array, of which it would take the item in its own row."""
    shape = arrays.shape_of(entry.text, set())
    return not entry.is_array and shape is not None and not (shape.needs_array or shape.gives_many)


def _without_repeats(book: Workbook, run: list[Node], entries: Mapping[Node, Entry]) -> list[Entry]:
    """Let rows with the same inputs share one result, if the formula searches a range, as SUMIF(B:B,B2,C:C) does."""
    moving = [at for at, cells in enumerate(run[0].inputs) if cells != run[1].inputs[at]]
    if all(area.size == 1 for _, area in run[0].inputs) or any(run[0].inputs[at][1].size > 1 for at in moving):
        return []
    sheets = {at: book.sheet(run[0].inputs[at][0]) for at in moving}
    firsts: dict[object, Node] = {}
    shared = []
    for node in run:
        values = (book.value(sheets[at].get(*node.inputs[at][1].corner)) for at in moving)
        first = firsts.setdefault(tuple((type(value), value) for value in values), node)
        shared.append(entries[node] if first is node else entries[node]._replace(text=address(*first.place)))
    return shared if len(firsts) * 2 <= len(run) else []


def _as_one(run: list[Node], entry: Entry) -> list[Entry]:
    """Make the run one MAP over its rows, which formulon loads ten times as fast."""
    if run[-1].place[0] - run[0].place[0] + 1 != len(run):
        return []
    tree, columns = parser.parse(entry.text), {}
    for parent in tree.walk():
        for at, child in enumerate(parent.children):
            if (reference := child.token.reference) and not (reference.fixed[0] and reference.fixed[2]):
                if reference.shape != "cell" or not _takes_a_value(parent, at, is_outermost=parent is tree):
                    return []
                area = reference.area._replace(bottom=reference.area.top + len(run) - 1)
                columns[child.text(entry.text)] = f"{child.token.prefix}{area}"
    if not columns:
        return []
    if len(columns) == 1 and (sought := _sought(tree)):
        text = parser.rebuilt(entry.text, tree, lambda one: columns[one.text(entry.text)] if one is sought else None)
        return [Entry(entry.sheet, Area(*run[0].place, *run[-1].place), text, is_array=True)]
    names = {text: f"_xlpm.cell_{at}" for at, text in enumerate(columns)}
    body = tokenizer.rewritten(
        entry.text, lambda t: tokenizer.Token("name", names[key]) if (key := t.prefix + t.text) in names else t
    )
    text = f"{MAP}({','.join(columns.values())},_xlfn.LAMBDA({','.join(names.values())},{body}))"
    return [Entry(entry.sheet, Area(*run[0].place, *run[-1].place), text, is_array=True)]


def _sought(tree: parser.Node) -> parser.Node | None:
    """Return the cell that the formula looks up, if it is a lookup alone and nothing else in it moves.

    Given all the sought values at once, formulon reads the table once instead of once for each."""
    lookup = tree.children[0] if tree.function in ("IFERROR", "IFNA") else tree
    if lookup.function not in ("VLOOKUP", "XLOOKUP"):
        return None
    moving = [one for one in tree.walk() if (reference := one.token.reference) and not reference.fixed[0]]
    return moving[0] if moving == [lookup.children[0]] else None


def _takes_a_value(parent: parser.Node, argument: int, *, is_outermost: bool) -> bool:
    """Return whether a cell's value in that place does just what a reference to the cell would."""
    if parent.kind == "operator":
        return parent.token.text not in parser.REFERENCE_OPERATORS
    if parent.function in _CHOOSERS:
        return argument == 0 or is_outermost
    return functions.takes_one_value(parent.function, argument)
