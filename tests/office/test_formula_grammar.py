import random

import pytest

from buddy.office.errors import DocumentError
from buddy.office.xlsx.formulas import functions, grammar
from buddy.office.xlsx.formulas.parser import parse


def bracketed(formula):
    def show(node):
        inside = [show(child) for child in node.children]
        if node.kind == "operator":
            return f"[{node.token.text} {' '.join(inside)}]"
        return f"{node.function}<{'|'.join(inside)}>" if node.kind == "call" else "".join(inside) or node.text(formula)

    return show(parse(formula))


@pytest.mark.parametrize(
    "formula, tree",
    [
        ("1+2*3<=4&5", "[<= [+ 1 [* 2 3]] [& 4 5]]"),
        ("-2^2%", "[^ [- 2] [% 2]]"),
        ("8 - 2 - 1", "[- [- 8 2] 1]"),
        ("SUM((A1,B1:B2 B2:C2),,3)", "SUM<[, A1 [  B1:B2 B2:C2]]||3>"),
        ("A1:INDEX(A:A,2)*2", "[* [: A1 INDEX<A:A|2>] 2]"),
        ("LAMBDA(x,x+1)(2)", "<LAMBDA<x|[+ x 1]>|2>"),
        ('IF(A1=",",\n"(",A1#)', 'IF<[= A1 ","]|"("|[# A1]>'),
    ],
)
def test_operators_bind_as_in_excel(formula, tree):
    assert bracketed(formula) == tree


@pytest.mark.parametrize(
    "formula, reason",
    [
        ("SUMIFS(C2:C4,MONTH(A2:A4),3)", "Argument 2 of SUMIFS must be a range, and MONTH(A2:A4)"),
        ("COUNTIF(FILTER(A:A,B:B),1)", "must be a range"),
        ("SUBTOTAL(9,C2:C4*2)", "must be a range"),
        ("RANK(1,{1,2})", "must be a range"),
        ("SUMIF(A:A,1,)", "nothing is not one"),
        ("PERCENTILE(C2:C4)", "it takes 2."),
        ("SUM({C2,C3})", "and not C2"),
        ("SUM({1+1})", "and not 1+1"),
        ("SUM({1,2;3})", "one length"),
        ("SUM(A1 2)", "can join only ranges"),
        ("(1,2)", "can join only ranges"),
        ("SUM(A1;A2)", "before ;A2)"),
        ("A1+", "at the end"),
        ("LET(A1,2,A1)", "not a cell"),
        ("IF(A1,#OOPS!)", "cannot hold #OOPS!"),
        ("1E999", "too large"),
        (f'"{"📊" * 128}"', "255 characters"),
        ("ABS(" * 66 + "1" + ")" * 66, "64 deep"),
        ("(" * 3000 + "1" + ")" * 3000, "too deeply"),
        ("1+" * 4100 + "1", "8192"),
    ],
    ids=lambda text: text[:20],
)
def test_what_excel_would_not_open_is_refused(formula, reason):
    with pytest.raises(DocumentError) as refusal:
        grammar.check(formula)
    assert reason in str(refusal.value)


@pytest.mark.parametrize(
    "formula",
    [
        "SUMIFS(INDEX(A:C,0,2),OFFSET(A1,0,0,9),1,Sales[Region],A1)",
        "COUNTIF((A1:A9),{1,-2;TRUE,#N/A})",
        "AGGREGATE(15,6,A1:A9/(B1:B9>0),1)",
        "LET(r,A1:A9,SUMIF(r,1))",
        "+".join(["A1"] * 2000),
    ],
    ids=lambda text: text[:20],
)
def test_what_excel_accepts_is_accepted(formula):
    assert grammar.check(formula) is None


def test_every_function_has_its_count_of_arguments():
    assert grammar.ARGUMENT_COUNTS.keys() == functions.KNOWN


def test_any_text_is_parsed_whole_or_refused():
    pieces = [*"()(),,;{}+-%:# <=\"'[]!@", "SUM(", "A1", "B2:C3", "1", '"a"', "x", "#N/A"]
    chance, parsed = random.Random(1), 0
    for _ in range(20_000):
        formula = "".join(chance.choices(pieces, k=chance.randint(1, 6)))
        try:
            grammar.check(formula)
        except DocumentError:
            continue
        parsed += 1
        assert parse(formula).text(formula) == formula.strip()
    assert parsed > 300
