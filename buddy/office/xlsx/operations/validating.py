"""Drop-down lists, and other limits on what may be typed into cells."""

import builtins
import re
from typing import ClassVar, Literal

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.ooxml.package import add_child, ensure_child
from buddy.office.operation import Example
from buddy.office.xlsx import attachments
from buddy.office.xlsx.cells import number_text
from buddy.office.xlsx.criteria import operand
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.operations.fields import OnSheet
from buddy.office.xlsx.operations.highlighting import rule_formula
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.report import Report, label
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.workbook import Workbook
from buddy.text.i18n import tr

_LONGEST_LIST = 255
_NO_PLAIN_LIST = re.compile(r"^=|!|^\$?[A-Z]+\$?[0-9]*:")


class Validation(OnSheet):
    """Limits what may be typed, in place of any earlier rule. Give `list`, or `allow` with `min` or `max`, or
    `formula`, written for the first cell."""

    op = "validation"
    example: ClassVar[Example] = {"range": "B2:B99", "list": ["Yes", "No"]}
    range: str
    list: builtins.list[str | float] | str | None = Field(None, description='a drop-down; or its cells, "Lists!A1:A9"')
    allow: Literal["whole", "decimal", "date", "length"] | None = None
    min: float | str | None = Field(None, description='a number, "2026-03-01" or "=A1"')
    max: float | str | None = None
    formula: str | None = Field(None, min_length=1, max_length=_LONGEST_LIST)
    hint: str | None = Field(None, max_length=255)
    error: str | None = Field(None, max_length=225)
    remove: bool = False


def validate(book: Workbook, edit: Validation, report: Report) -> None:
    sheet, area = book.locate(edit.sheet, edit.range)
    attachments.clear_rules(sheet, area, "dataValidation")
    if edit.remove:
        report.did(tr("{range}: takes any entry", range=label(sheet, area)))
        return
    settings, formulas = _rule(book, sheet, area, edit)
    settings |= {name: storable(text) for name, text in (("prompt", edit.hint), ("error", edit.error)) if text}
    listing = ensure_child(sheet.root, "dataValidations", ORDER)
    rule = add_child(listing, "dataValidation", allowBlank=1, showInputMessage=1, showErrorMessage=1, sqref=area)
    rule.attrib.update(settings)
    for number, text in enumerate(formulas, 1):
        add_child(rule, f"formula{number}").text = text
    listing.set("count", str(len(listing)))
    given = edit.model_dump(include={"list", "allow", "min", "max", "formula"}, exclude_none=True)
    words = ", ".join(f"{name} = {value}" for name, value in given.items())
    report.did(tr("{range}: entries are limited ({settings})", range=label(sheet, area), settings=words))
    report.note(f"{label(sheet, area)} has a {'drop-down' if edit.list else 'rule for entries'}.")


def _rule(book: Workbook, sheet: Sheet, area: Area, edit: Validation) -> tuple[dict[str, str], list[str]]:
    limits = [limit for limit in (edit.min, edit.max) if limit is not None]
    if sum(map(bool, (edit.list, edit.formula, limits))) != 1:
        raise DocumentError(f"Give one of list, formula, or min and max. The form is {edit.form()}", "bad_arguments")
    if edit.list:
        return {"type": "list"}, [_choices(book, sheet, area, edit.list)]
    if edit.formula:
        return {"type": "custom"}, [rule_formula(book, sheet, area, edit.formula)]
    values = [operand(book, limit) if isinstance(limit, str) else limit for limit in limits]
    if len(numbers := [value for value in values if isinstance(value, float)]) == 2 and numbers[0] > numbers[1]:
        raise DocumentError("min is greater than max.", "bad_arguments")
    is_date = any(re.match("[0-9]{4}-", str(limit)) for limit in limits)
    kind = (edit.allow or ("date" if is_date else "decimal")).replace("length", "textLength")
    sign = "between" if limits[1:] else "lessThanOrEqual" if edit.min is None else "greaterThanOrEqual"
    texts = [
        number_text(one) if isinstance(one, float) else rule_formula(book, sheet, area, str(one)) for one in values
    ]
    return {"type": kind, "operator": sign}, texts


def _choices(book: Workbook, sheet: Sheet, area: Area, given: list[str | float] | str) -> str:
    if isinstance(given, str) and (_NO_PLAIN_LIST.search(given) or "," not in given):
        text = rule_formula(book, sheet, area, given)
        return tokenizer.rewritten(text, _fixed) if len(tokenizer.tokens(text)) == 1 else text
    items = [one.strip() for one in given.split(",")] if isinstance(given, str) else given
    texts = [storable(item) if isinstance(item, str) else number_text(item) for item in items]
    if len(joined := ",".join(texts)) > _LONGEST_LIST or any("," in text or text.startswith("=") for text in texts):
        problem = f"Excel takes {_LONGEST_LIST} characters in a list, and no comma or leading = in a choice."
        raise DocumentError(f"{problem} Set the choices in cells, and give list their range.", "bad_arguments")
    return '"' + joined.replace('"', '""') + '"'


def _fixed(token: Token) -> Token:
    """Every cell offers the same choices."""
    if not (reference := token.reference):
        return token
    if min(reference.area.height, reference.area.width) > 1:
        raise DocumentError("A drop-down's choices must lie in one column or one row.", "bad_arguments")
    return token.pointing_at(reference._replace(fixed=(True,) * 4))
