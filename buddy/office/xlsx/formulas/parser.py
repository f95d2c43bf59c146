"""Parses a formula's tokens into a tree."""

import functools
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from buddy.office.errors import DocumentError
from buddy.office.xlsx.formulas.tokenizer import Token, tokens

Kind = Literal["constant", "reference", "array", "call", "operator", "brackets", "omitted"]

REFERENCE_OPERATORS = (":", " ", ",")
_BINDING = {
    **dict.fromkeys(("=", "<>", "<", "<=", ">", ">="), 1),
    "&": 2,
    "+": 3,
    "-": 3,
    "*": 4,
    "/": 4,
    "^": 5,
    "%": 6,
    ",": 8,
    " ": 9,
    ":": 11,
    "#": 12,
}
"""How tightly each operator holds its operands."""
_PREFIX_BINDING = {"+": 7, "-": 7, "@": 10}
_END = Token("end", "")
_DEEPEST = 200


class Node(NamedTuple):
    kind: Kind
    token: Token
    """The constant, reference, function or operator. A call of a LAMBDA's result has "(", and that as first child."""
    children: tuple["Node", ...] = ()
    span: slice = slice(0)
    """Which of the formula's tokens it covers."""

    @property
    def function(self) -> str:
        """The name of the function that it calls, or nothing."""
        return self.token.function

    def walk(self) -> Iterator["Node"]:
        """Yield this node and all that are below it."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def text(self, formula: str) -> str:
        return "".join(token.prefix + token.text for token in tokens(formula)[self.span]).strip()


@functools.lru_cache(1024)
def parse(formula: str) -> Node:
    """Return the tree of a formula that is given without its equals sign. Raises DocumentError if it has none."""
    parser = _Parser(formula)
    tree = parser.expression()
    parser.expect("")
    return tree


def rebuilt(formula: str, tree: Node, replacement: Callable[[Node], str | None]) -> str:
    """Return the text of a part of a formula, with the outermost nodes that have a replacement replaced."""
    if (text := replacement(tree)) is not None:
        return text
    found, at, pieces = tokens(formula), tree.span.start, []
    for child in tree.children:
        pieces += [token.prefix + token.text for token in found[at : child.span.start]]
        pieces.append(rebuilt(formula, child, replacement))
        at = child.span.stop
    return "".join([*pieces, *(token.prefix + token.text for token in found[at : tree.span.stop])])


class _Parser:
    def __init__(self, formula: str) -> None:
        self._tokens, self._at, self._depth = (*tokens(formula), _END), 0, 0

    def expression(self, binding: int = 0, *, unions: bool = False) -> Node:
        """Read operands and the operators that bind more tightly than `binding`. A comma is one only in brackets."""
        if (depth := self._depth) > _DEEPEST:
            raise DocumentError("The formula is nested too deeply. Split it over several cells.", "bad_arguments")
        self._depth += 1
        self._peek()
        start, node = self._at, self._operand(unions)
        while True:
            operator, end = self._next_operator()
            if _BINDING.get(operator, 0) <= binding or (operator == "," and not unions):
                self._depth = depth
                return node
            self._at = end
            right = () if operator in "%#" else (self.expression(_BINDING[operator], unions=unions),)
            node = Node("operator", Token("sign", operator), (node, *right), slice(start, self._at))

    def expect(self, sign: str) -> None:
        if not self._take(sign):
            raise self._error(f"{sign or 'its end'} was expected")

    def _next_operator(self) -> tuple[str, int]:
        """Return the operator that follows an operand, if one does, and where it ends."""
        at = self._past_spaces()
        token = self._tokens[at]
        if token.kind == "sign" and token.text != "(":
            pair = token.text + self._tokens[at + 1].text
            return (pair, at + 2) if pair in ("<>", "<=", ">=") else (token.text, at + 1)
        return (" " if at > self._at and token is not _END else ""), at

    def _operand(self, unions: bool) -> Node:
        start, token = self._at, self._peek()
        if token is _END or (token.kind == "sign" and token.text not in (*_PREFIX_BINDING, "(", "{")):
            raise self._error("a value was expected")
        self._at += 1
        kind: Kind
        children: tuple[Node, ...] = ()
        if token.kind == "function":
            kind, children = "call", self._arguments()
        elif token.kind != "sign":
            kind = "constant" if _is_constant(token) else "reference"
        elif token.text == "(":
            kind, children = "brackets", (self.expression(unions=True),)
            self.expect(")")
        elif token.text == "{":
            kind, children = "array", self._array()
        else:
            kind, children = "operator", (self.expression(_PREFIX_BINDING[token.text], unions=unions),)
        node = Node(kind, token, children, slice(start, self._at))
        while kind in ("call", "brackets") and (bracket := self._tokens[self._at]).text == "(":
            node = Node("call", bracket, (node, *self._arguments()), slice(start, self._at))
        return node

    def _arguments(self) -> tuple[Node, ...]:
        self.expect("(")
        if self._take(")"):
            return ()
        found = []
        while True:
            omitted = self._peek().text in (",", ")")
            found.append(Node("omitted", _END, (), slice(self._at, self._at)) if omitted else self.expression())
            if not self._take(","):
                self.expect(")")
                return tuple(found)

    def _array(self) -> tuple[Node, ...]:
        """Read the rest of an array constant, and return its items row by row."""
        rows = [[self.expression()]]
        while not self._take("}"):
            if self._take(";"):
                rows.append([])
            else:
                self.expect(",")
            rows[-1].append(self.expression())
        if len({len(row) for row in rows}) > 1:
            raise DocumentError("The rows of an array constant must be of one length.", "bad_arguments")
        return tuple(item for row in rows for item in row)

    def _past_spaces(self) -> int:
        at = self._at
        while self._tokens[at].text.isspace():
            at += 1
        return at

    def _peek(self) -> Token:
        self._at = self._past_spaces()
        return self._tokens[self._at]

    def _take(self, sign: str) -> bool:
        found = self._peek().text == sign
        self._at += found
        return found

    def _error(self, problem: str) -> DocumentError:
        rest = "".join(token.prefix + token.text for token in self._tokens[self._at :])
        where = f"before {rest[:30]}" if rest else "at the end"
        advice = "Use plain punctuation, with commas between arguments."
        return DocumentError(f"The formula does not parse: {problem} {where}. {advice}", "bad_arguments")


def _is_constant(token: Token) -> bool:
    if token.kind == "name":
        return not token.prefix and token.text.upper() in ("TRUE", "FALSE")
    return token.kind in ("string", "number") or (token.kind == "error" and token.text != "#REF!")
