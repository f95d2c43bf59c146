"""Checks a formula as someone would type it, and spells it as a file must store it."""

import re

from buddy.common.errors import did_you_mean
from buddy.office.errors import DocumentError
from buddy.office.xlsx import tables
from buddy.office.xlsx.formulas import functions, grammar, tokenizer
from buddy.office.xlsx.formulas.parser import Node, parse, rebuilt
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.references import Place
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

_THIS_ROW = re.compile(r"\[@(?:(\[.*\])|(.*))\]", re.DOTALL)
_FULL_WIDTH = re.compile("[（），：；＝＋＊“”‘’！]")


def stored(book: Workbook, sheet: Sheet, place: Place, typed: str) -> str:
    """Raises DocumentError for what Excel would refuse to open."""
    text = typed.strip().removeprefix("=")
    if text.startswith("{=") and text.endswith("}"):
        raise DocumentError('Leave out the braces, and give "array": true.', "bad_arguments")
    grammar.check(text)
    text = _with_functions_for_signs(text, parse(text))
    local = {name.token.text.lower() for node in parse(text).walk() for name in grammar.declarations(node)}
    names = {name.get("name").lower() for name in book.defined_names} | {*tables.all_tables(book), "true", "false"}
    takes_functions = tokenizer.functions(text) & functions.TAKE_FUNCTIONS

    def spell(token: Token) -> Token:
        token = _with_sheet(book, token)
        if token.external:
            return token
        if token.kind in ("name", "function") and token.text.lower() in local:
            return token._replace(text="_xlpm." + token.text.removeprefix("_xlpm."))
        if token.kind == "function" and (token.text.lower() not in names or token.function in functions.KNOWN):
            return token._replace(text=_function(book, token))
        if token.kind == "table":
            return _table_reference(book, sheet, place, token)
        if takes_functions and token.text.lower() not in names and token.text.upper() in functions.KNOWN:
            return token._replace(text=f"_xleta.{token.text.upper()}")  # as in GROUPBY(A2:A9,B2:B9,SUM)
        if token.kind == "name" and token.text.lower() not in names:
            advice = "Use plain punctuation." if _FULL_WIDTH.search(token.text) else "Text needs double quotes."
            raise DocumentError(f"The workbook has no name {token.text!r}. {advice}", "bad_arguments")
        if token.kind == "sign" and token.text in "@#!'[]":
            raise DocumentError(f"A formula cannot hold that {token.text}. Name the cells plainly.", "bad_arguments")
        return token._replace(text=token.text.upper()) if token.kind == "area" else token

    return tokenizer.rewritten(text, spell)


def _with_functions_for_signs(text: str, tree: Node) -> str:
    """Spell A1#, a whole spill, and @A1:A9, the one cell in the formula's row, as a file does."""

    def spelled(node: Node) -> str | None:
        if node.kind != "operator" or node.token.text not in ("#", "@"):
            return None
        inner = _with_functions_for_signs(text, operand := node.children[0])
        if node.token.text == "@":
            return f"SINGLE({inner})"
        if not (operand.token.reference and operand.token.reference.shape == "cell"):
            raise DocumentError("# must follow the first cell of a spill, as in D2#.", "bad_arguments")
        return f"ANCHORARRAY({inner})"

    return rebuilt(text, tree, spelled)


def _function(book: Workbook, token: Token) -> str:
    name = token.function
    if name in functions.REACHING_OUT:
        raise DocumentError(f"{name} would reach outside the workbook when it is opened, so it is not written.")
    if name in functions.KNOWN:
        return functions.stored_name(name)
    if book.package.related(book.part, "vbaProject"):  # a macro may define it
        return token.text
    raise DocumentError(f"Excel has no function {name}.{did_you_mean(name, functions.KNOWN)}", "bad_arguments")


def _with_sheet(book: Workbook, token: Token) -> Token:
    if token.external and not re.match(r"'?\[[0-9]+\]", token.prefix):
        raise DocumentError("A formula cannot be linked to another file. Copy that data into a sheet.", "bad_arguments")
    if token.external or not token.prefix:
        return token
    return token._replace(prefix=tokenizer.sheet_prefix(*(book.sheet(name).name for name in token.sheets)))


def _table_reference(book: Workbook, sheet: Sheet, place: Place, token: Token) -> Token:
    name, bracket, rest = token.text.partition("[")
    known = tables.all_tables(book)
    around = (table for table in tables.tables_of(book, sheet) if table.area.holds(*place))
    if not (table := known.get(name.lower()) if name else next(around, None)):
        listed = ", ".join(table.name for table in known.values()) or "none"
        raise DocumentError(f"{token.text} names no table. The tables are: {listed}.", "bad_arguments")
    inside = bracket + rest
    if short := _THIS_ROW.fullmatch(inside):
        inside = f"[[#This Row],{short[1] or f'[{short[2]}]'}]" if short[1] or short[2] else "[#This Row]"
    token = token._replace(text=table.name + inside)
    if not table.resolve(token, None):
        raise DocumentError(f"The columns of {table.name} are: {', '.join(table.column_names)}.", "bad_arguments")
    return token
