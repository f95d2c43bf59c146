"""Decides which formulas still work in the workbook that their sheet goes to, and brings the names that they use."""

import itertools

from buddy.office.ooxml.package import add_child, ensure_child
from buddy.office.xlsx import tables
from buddy.office.xlsx.formulas import functions, tokenizer
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.workbook import ORDER, Workbook

_NEED_MORE = {*functions.REACHING_OUT, "GETPIVOTDATA", "DISPIMG"}


class _LeftBehind(Exception):
    pass


class Formulas:
    def __init__(self, source: Workbook, target: Workbook, sheets: dict[str, str]) -> None:
        """`sheets` has the new name of each sheet that comes along."""
        self._source, self._target = source, target
        self._sheets = {old.lower(): new for old, new in sheets.items()}
        self._taken = {*tables.all_tables(target), *(name.get("name").lower() for name in target.defined_names)}
        self._defined = {(one.get("localSheetId"), one.get("name").lower()): one for one in source.defined_names}
        self._names: dict[tuple[str, str], bool] = {}
        self._global: set[str] = set()
        self.tables: dict[str, str] = {}
        """The new name of each table that comes along, by its old one in lower case."""
        for key, table in tables.all_tables(source).items():
            if table.sheet_name in sheets:
                names = (f"{table.name}{f'_{count}' * (count > 1)}" for count in itertools.count(1))
                self.tables[key] = name = next(free for free in names if free.lower() not in self._taken)
                self._taken.add(name.lower())

    def carried(self, text: str, sheet: str) -> str | None:
        """Return a formula of one of the source's sheets as it reads in the target, or None if it cannot work there."""
        if "INDIRECT" in text.upper() and any(
            "!" in one.text for one in tokenizer.tokens(text) if one.kind == "string"
        ):
            return None
        try:
            return tokenizer.rewritten(text, lambda token: self._token(token, sheet))
        except _LeftBehind:
            return None

    def _token(self, token: Token, sheet: str) -> Token:
        if token.external or token.sheets[1:] or (token.kind == "sign" and token.text in "|[]!"):
            raise _LeftBehind
        if token.prefix:
            if (sheet := token.sheets[0]).lower() not in self._sheets:
                raise _LeftBehind
            token = token._replace(prefix=tokenizer.sheet_prefix(self._sheets[sheet.lower()]))
        if token.function in _NEED_MORE:
            raise _LeftBehind
        is_plain = token.function in functions.KNOWN or token.text.upper() in ("TRUE", "FALSE")
        if token.kind not in ("name", "table", "function") or is_plain or token.text.startswith(("_xlpm.", "_xleta.")):
            return token
        if (name := tables.table_name(token)) in self.tables:
            return token._replace(text=self.tables[name] + token.text[len(name) :])
        if name and not self.bring_name(name, sheet):
            raise _LeftBehind
        return token

    def bring_name(self, name: str, sheet: str) -> bool:
        """Define a name as a sheet sees it, and return whether that was possible. One that is taken becomes its own."""
        if (key := (sheet.lower(), name := name.lower())) not in self._names:
            self._names[key] = False  # it may refer to itself
            scope = str([one.lower() for one in self._source.names].index(key[0]))
            own = self._defined.get((scope, name))
            found = self._defined.get((None, name)) if own is None else own
            runs = found is None or "auto_" in name or found.get("function") or found.get("xlm")
            if found is not None and not runs and (text := self.carried(found.text or "", sheet)):
                self._names[key] = True
                if own is not None or name not in self._global:
                    self._define(found.get("name"), text, sheet if own is not None or name in self._taken else None)
        return self._names[key]

    def _define(self, name: str, text: str, sheet: str | None) -> None:
        element = add_child(ensure_child(self._target.root, "definedNames", ORDER), "definedName", name=name)
        element.text = text
        if sheet:
            element.set("localSheetId", str(self._target.names.index(self._sheets[sheet.lower()])))
        else:
            self._global.add(name.lower())
        if name == "_xlnm._FilterDatabase":
            element.set("hidden", "1")
