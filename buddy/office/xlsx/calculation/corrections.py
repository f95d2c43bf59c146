"""Rewrites the calls that an engine would get wrong into equivalents that it gets right."""

import functools
import re
from collections.abc import Container

from buddy.office.xlsx import tables
from buddy.office.xlsx.calculation.dependencies import Node
from buddy.office.xlsx.calculation.extract import literal
from buddy.office.xlsx.formulas import arrays, functions, parser, tokenizer
from buddy.office.xlsx.formulas.parser import rebuilt
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

_WITH_CRITERIA = functions.names("AVERAGEIF AVERAGEIFS COUNTIF COUNTIFS MAXIFS MINIFS SUMIF SUMIFS")
_ERROR_CRITERION = re.compile(r'"(?:=|<>)?#(?:N/A|[A-Z/0]+[!?])"', re.IGNORECASE)
_ERRORS = ("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A")
_ANY_NUMBER = '">=-1E+307"'
_REWRITTEN = _WITH_CRITERIA | functions.names("""
    ANCHORARRAY DATESTRING FORMULATEXT INDIRECT INT ISFORMULA NUMBERSTRING OFFSET ROUNDDOWN ROUNDUP SEQUENCE
    SUBTOTAL TEXT TEXTJOIN
""")
MAP = "_xlfn.MAP"
_MOST_CASES = 126
_GENERAL = "G/通用格式"
_CHINESE_NUMERALS = re.compile(r'^("\[DBNum\d\](?:\[\$-\w+\])?)(?:General)?"$', re.IGNORECASE)
_YEAR = re.compile(r'(?<=^")e+(?=["年/.]|-?m)', re.IGNORECASE)
_LOOK_AT_CELLS = functions.names("ANCHORARRAY FORMULATEXT ISFORMULA")
_TAKE_MANY_RANGES = functions.names("AVERAGEIF COUNTIF COUNTIFS N SUBTOTAL SUMIF SUMIFS T")


class UntranslatableError(Exception):
    """No engine can calculate the formula. The message says why."""


class Corrector:
    def __init__(self, book: Workbook, calculated: Container[object]) -> None:
        """`calculated` has the cells that the engine is to calculate, and so knows the spills of."""
        self._book, self._calculated = book, calculated
        self._is_filtered = functools.cache(self._has_filter)
        self._model = functools.cache(lambda first: self.corrected(first, first.formula.text))
        self._named_ranges = functools.cache(self._list_named_ranges)
        self._sheet = functools.cache(book.sheet)

    def corrected(self, node: Node, text: str) -> str:
        """Return the formula's text with the corrections made. Raises UntranslatableError."""
        if _REWRITTEN.isdisjoint(node.functions):
            return text
        if (first := node.copy_of) and _LOOK_AT_CELLS.isdisjoint(node.functions):
            if (model := self._model(first)) == first.formula.text:
                return text
            return tokenizer.copied(model, node.place[0] - first.place[0], 0)
        if node.opaque:
            text = _range_by_range(text)
        return self._corrected(node, text, parser.parse(text))

    def _corrected(self, node: Node, text: str, tree: parser.Node) -> str:
        def correction(call: parser.Node) -> str | None:
            if call.function not in _REWRITTEN:
                return None
            match call.function, [self._corrected(node, text, child).strip() for child in call.children]:
                case "INT", [number]:  # Excel goes by 15 digits, so 4.35*100 is 435 and not just under it
                    return f"INT(({number})+ABS({number})*5E-16)"
                case "ROUNDDOWN" | "ROUNDUP", [number, digits]:  # or 45350.8 comes out as 45350.799999999996
                    return f"ROUND({call.function}({number},{digits}),{digits})"
                case "INDIRECT", [wanted, *style] if ranges := self._named_ranges(node.sheet):
                    return _with_names(wanted, style, ranges)
                case "TEXTJOIN", [delimiter, "", *texts]:
                    return f"{call.token.text}({delimiter},TRUE,{','.join(texts)})"
                case "TEXT", [value, code]:
                    code = _YEAR.sub("yyyy", _CHINESE_NUMERALS.sub(rf'\1{_GENERAL}"', code))
                    return f"TEXT({value},{code})"
                case "NUMBERSTRING", [number, kind]:
                    return (
                        f'TEXT(ROUND({number},0),CHOOSE({kind},"[DBNum1]{_GENERAL}","[DBNum2]{_GENERAL}","[DBNum1]0"))'
                    )
                case "DATESTRING", [date]:
                    return f'TEXT({date},"yy年mm月dd日")'
                case "SUBTOTAL", [kind, *ranges] if any(self._is_filtered(name) for name, _ in node.inputs):
                    return f"SUBTOTAL(MOD({kind},100)+100,{','.join(ranges)})"  # hidden rows count as filtered out
                case "ANCHORARRAY", [_]:
                    return self._spill_range(node, call.children[0].token)
                case "ISFORMULA" | "FORMULATEXT", [_]:
                    return self._about_formula(node, call)
                case "SEQUENCE", ["", *sizes]:
                    return f"{call.token.text}(1,{','.join(sizes)})"
                case name, arguments if name in _WITH_CRITERIA and any(map(_ERROR_CRITERION.fullmatch, arguments)):
                    return _matching_errors(name, arguments)
                case "SUMIF" | "AVERAGEIF", [cells, criterion, _] if stretched := _stretched(call):
                    return f"{call.function}({cells},{criterion},{stretched})"
                case _, arguments:
                    return f"{call.token.text}({','.join(arguments)})"

        return rebuilt(text, tree, correction)

    def _about_formula(self, node: Node, call: parser.Node) -> str:
        """Answer ISFORMULA or FORMULATEXT here, since the engines are given most formulas as values."""
        token = call.children[0].token
        if not token.reference or token.reference.area.size > 1:
            raise UntranslatableError(f"{call.function} is not given one plain cell")
        cell = (self._sheet(token.sheets[0]) if token.sheets else node.sheet).get(*token.reference.area.corner)
        formula = cell.formula if cell else None
        if call.function == "ISFORMULA":
            return literal(formula is not None)
        if not formula:
            return "NA()"
        text = "=" + re.sub(r"_xl(?:fn|ws|pm)\.", "", formula.text)
        return literal(f"{{{text}}}" if formula.array and not formula.spills else text)

    def _spill_range(self, node: Node, token: Token) -> str | None:
        if not token.reference:
            return None
        sheet = self._sheet(token.sheets[0]) if token.sheets else node.sheet
        anchor = sheet.get(*token.reference.area.corner)
        if anchor and anchor.formula and anchor.formula.spills and anchor in self._calculated:
            return None
        area = anchor and anchor.formula and (anchor.formula.array or token.reference.area)
        return tokenizer.absolute(sheet.name, area) if area else tokenizer.BROKEN

    def _list_named_ranges(self, sheet: Sheet) -> dict[str, str]:
        """Return the address of each named range, table and table's column, by its name in lower case."""
        ranges = {}
        for table in tables.all_tables(self._book).values():
            ranges[table.name.lower()] = tokenizer.absolute(table.sheet_name, table.body)
            for column, name in zip(table.area.columns, table.column_names, strict=False):
                cells = table.body._replace(left=column, right=column)
                ranges[f"{table.name}[{name}]".lower()] = tokenizer.absolute(table.sheet_name, cells)
        for scope in (None, str(self._book.names.index(sheet.name))):
            for defined in self._book.defined_names:
                if defined.get("localSheetId") == scope and defined.text and not defined.get("name").startswith("_xl"):
                    ranges[defined.get("name").lower()] = ranges.get(defined.text.lower(), defined.text)
        return {name: text for name, text in ranges.items() if [t.kind for t in tokenizer.tokens(text)] == ["area"]}

    def _has_filter(self, name: str) -> bool:
        sheet: Sheet = self._sheet(name)
        holders = [sheet.root, *(table.root for table in tables.tables_of(self._book, sheet))]
        return any(holder.find("{*}autoFilter/{*}filterColumn/*") is not None for holder in holders)


def _range_by_range(text: str) -> str:
    """Use MAP where OFFSET or INDIRECT gives several ranges at once, of which the engines would take one or none."""
    shape = arrays.Shape(text, set())

    def lists_in(call: parser.Node) -> list[parser.Node]:
        arguments = {"INDIRECT": call.children, "OFFSET": call.children[1:]}.get(call.function, ())
        return [argument for argument in arguments if shape.is_many(argument)]

    def mapped(call: parser.Node) -> str | None:
        if lists_in(call):
            raise UntranslatableError(f"{call.function} gives several ranges at once")
        lists = [one for child in call.children for one in lists_in(child)]
        if not lists or call.function not in _TAKE_MANY_RANGES:
            return None
        names = {one.span.start: f"_xlpm.item_{at}" for at, one in enumerate(lists)}
        body = rebuilt(text, call, lambda part: names[part.span.start] if part in lists else None)
        given = ",".join(one.text(text) for one in lists)
        return f"{MAP}({given},_xlfn.LAMBDA({','.join(names.values())},{body}))"

    return rebuilt(text, parser.parse(text), mapped)


def _with_names(wanted: str, style: list[str], ranges: dict[str, str]) -> str:
    """Return a call of INDIRECT that looks its text up among the names first, since the engines know only addresses."""
    if [token.kind for token in tokenizer.tokens(wanted)] == ["string"]:
        address = literal(ranges[key]) if (key := wanted[1:-1].lower()) in ranges else wanted
    else:
        address, cases = wanted, [f"{literal(name)},{literal(cells)}" for name, cells in ranges.items()]
        for start in range(0, len(cases), _MOST_CASES):
            address = f"_xlfn.SWITCH(LOWER({wanted}),{','.join(cases[start : start + _MOST_CASES])},{address})"
    return f"INDIRECT({','.join([address, *style])})"


def _matching_errors(function: str, arguments: list[str]) -> str:
    """Spell out a criterion such as "<>#N/A", which formulon takes for ordinary text."""
    excluded = [at for at, one in enumerate(arguments) if at and _ERROR_CRITERION.fullmatch(one) and "<>" in one]
    spelled = [one.strip('"=<>').upper() if _ERROR_CRITERION.fullmatch(one) else one for one in arguments]
    if not excluded:
        return f"{function}({','.join(spelled)})"
    if function in ("SUMIF", "AVERAGEIF"):
        return _matching_errors(f"{function}S", [(arguments[2:] or arguments)[0], *arguments[:2]])
    if function.startswith("COUNT"):  # those that meet the other criteria, less those with the error
        at = excluded[0]
        others = [*arguments[: at - 1], *arguments[at + 1 :]]
        every = _matching_errors("COUNTIFS", others) if others else f"ROWS({arguments[0]})*COLUMNS({arguments[0]})"
        return f"({every}-{_matching_errors('COUNTIFS', [*others, arguments[at - 1], spelled[at]])})"
    values, at = arguments[0], excluded[0]
    cells, error, others = arguments[at - 1], spelled[at], [*spelled[1 : at - 1], *spelled[at + 1 :]]
    if excluded[1:] or (others and cells != values):
        raise UntranslatableError(f"{function} looks for an error value")
    if others:  # only numbers are added up, unless a row that meets the criteria has another error
        rest = ",".join(others)
        result = f"{'_xlfn.' * function.startswith('M')}{function}({values},{values},{_ANY_NUMBER},{rest})"
        for other in (one for one in _ERRORS if one != error):
            result = f"IF(COUNTIFS({values},{other},{rest})>0,{other},{result})"
        return result
    is_left_out = "ISNA(_xlpm.a)" if error == "#N/A" else f"IFERROR(ERROR.TYPE(_xlpm.a),0)=ERROR.TYPE({error})"
    kept = f'IF({is_left_out},"",IF(ISNUMBER(_xlpm.b),_xlpm.b,IF(ISERROR(_xlpm.b),_xlpm.b,"")))'
    return f"{function.removesuffix('IFS')}({MAP}({cells},{values},_xlfn.LAMBDA(_xlpm.a,_xlpm.b,{kept})))"


def _stretched(call: parser.Node) -> str | None:
    """Return the range that SUMIF really adds up, which has the size of its first range whatever is written."""
    first, _, last = (child.token for child in call.children)
    if not (first.reference and last.reference):
        return None
    size, (top, left) = first.reference.area, last.reference.area.corner
    area = Area(top, left, min(top + size.height - 1, LAST_ROW), min(left + size.width - 1, LAST_COLUMN))
    return None if area == last.reference.area else f"{last.prefix}{area}"
