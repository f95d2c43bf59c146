"""Reads a command line with tree-sitter-bash.

That grammar was made for editors, and it parts ways with bash over line continuations, escaped blanks and
here-documents. So its tree is checked against the text, and any doubt makes the line one that was not parsed."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING

from buddy.safety.shell.words import Command, Word, WordBuilder, names

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_RESERVED = names("! [[ ]] { } case coproc do done elif else esac fi for function if in select then until while")
_OPERATORS = _RESERVED | {";", "&", "&&", "||", "|", "|&", "(", ")", "$(", "<(", ">(", "`"}
_SUBSHELLS = ("subshell", "pipeline", "command_substitution", "process_substitution")
_BRANCHES = ("if_statement", "elif_clause", "else_clause", "while_statement", "do_group")
_SEQUENCES = ("program", "list", "negated_command", "compound_statement", *_BRANCHES, *_SUBSHELLS)
_COMMANDS = ("command", "declaration_command", "unset_command")
_ASSIGNMENTS = ("variable_assignment", "variable_assignments")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_HARMLESS_FILES = ("/dev/null", "/dev/stdout", "/dev/stderr")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_BETWEEN_WORDS = re.compile(r"((\\\n)*[ \t]([ \t]|\\\n)*)?")
_BETWEEN_COMMANDS = re.compile(r"([ \t\n]|\\\n)*")
_BARE = re.compile(r"""(\\[^\n]|[^ \t\n\\;&|<>()`$"'])*""")
_QUOTED = re.compile(r"""(\\.|\$(?![\w({\[@*#?$!\\-])|[^\\`$"])*""", re.DOTALL)
_VARIABLE = re.compile(r"\$([A-Za-z_]\w*|[\d@*#?$!-])|\$\{\w+\}", re.ASCII)
_SUBSTITUTION = re.compile(r"`|[$<>]\(")


@dataclass
class Script:
    commands: list[Command] = field(default_factory=list)
    """Every simple command, those in substitutions too."""
    after_cd: dict[Command, tuple[Word, ...]] = field(default_factory=dict)
    """Where each `cd` before a command goes, if all of them run."""
    reads: list[Word] = field(default_factory=list)
    writes: list[Word] = field(default_factory=list)
    """The files that redirections name."""
    overwrites: list[Word] = field(default_factory=list)
    """Those of `writes` that lose what they held."""
    listed: list[Word] = field(default_factory=list)
    """What its `for` loops go through."""
    fed: list[str] = field(default_factory=list)
    """Here-documents and here-strings."""
    parsed: bool = True
    """False if bash may see other commands than these."""
    plain: bool = True
    """False if it has syntax that can do more than run these commands, such as arithmetic or a function."""


def parse(line: str) -> Script:
    """Parse a command line. This loads the grammar on first use, so call it off the event loop."""
    source = line.encode(errors="replace")
    root = syntax_tree(source)
    first, last = (root.children[0], root.children[-1]) if root.children else (root, root)
    reader = _Reader(source)
    reader.expect(not root.has_error and not _CONTROL.search(line))
    reader.expect(_BETWEEN_COMMANDS.fullmatch((source[: first.start_byte] + source[last.end_byte :]).decode()))
    reader.script.plain = not re.search(r"\{\w+\}[<>]", line)  # `{name}>file` assigns to a variable
    try:
        reader.visit(root)
    except RecursionError:
        reader.expect(False)
    return reader.script


def syntax_tree(source: bytes) -> "Node":
    from tree_sitter import Parser

    # The grammar loses the dash of `python - <<EOF`. Words are read from `source`, so a stand-in does no harm.
    return Parser(_grammar()).parse(source.replace(b" - <<", b" _ <<")).root_node


@functools.cache
def _grammar() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


class _Reader:
    def __init__(self, source: bytes) -> None:
        self.script, self._source = Script(), source
        self._cds: tuple[Word, ...] = ()

    def expect(self, condition: object) -> None:
        self.script.parsed &= bool(condition)

    def visit(self, node: "Node", redirects: Sequence["Node"] = ()) -> None:
        """Read one node of the syntax tree.

        `redirects` follow the node in the text. The grammar hangs them on a whole list, with any later words."""
        if node.type == "redirected_statement":
            self._expect_one_line(node.children)
            first, *rest = node.children
            if first.type in _REDIRECTS:
                self._command([*node.children, *redirects])
            else:
                self.visit(first, [*rest, *redirects])
        elif node.type in _COMMANDS:
            self._command([*node.children, *redirects])
        elif node.type in _ASSIGNMENTS:
            self._command([*(node.children if node.type == "variable_assignments" else [node]), *redirects])
        elif node.type in ("list", "pipeline", "negated_command"):
            self._sequence(node, redirects)
        elif redirects:
            self.visit(node)
            self.expect(not any(self._redirect(redirect) for redirect in redirects))
        elif node.type in _SEQUENCES and not self._text(node).startswith(("((", "$((")):
            self._sequence(node)
        elif node.type == "for_statement":
            self._loop(node)
        elif node.type in _REDIRECTS:
            self.expect(not self._redirect(node))
        elif node.type == "comment":
            self.expect(self._source[max(node.start_byte - 1, 0)] in b" \t\n;" or node.start_byte == 0)
            self.expect(not self._source.endswith(b"\\\n", 0, node.start_byte))
        else:
            self._other(node)

    def _other(self, node: "Node") -> None:
        self.script.plain = False
        self.expect(node.type != "test_command" or re.match(r"\[\[?[ \t]", self._text(node)))
        if node.is_named and not node.children and node.type != "raw_string":
            self.expect(not _SUBSTITUTION.search(self._text(node)))
        for child in node.children:
            self.visit(child)

    def _sequence(self, node: "Node", redirects: Sequence["Node"] = ()) -> None:
        children, cds = node.children, self._cds
        if node.type == "command_substitution" and self._text(node).endswith("`"):
            self.expect(re.fullmatch(r"\s*`[^`\\#]*`", self._text(node)))
        for left, right in pairwise(children):
            gap = self._gap(left, right)
            self.expect(_BETWEEN_COMMANDS.fullmatch(gap))
            if left.is_named and right.is_named and right.type not in ("comment", *_BRANCHES):
                self.expect("\n" in gap.replace("\\\n", ""))
            elif left.type in _RESERVED:
                self.expect(gap.replace("\\\n", "") or not right.is_named)
        for child in children:
            if child.is_named:
                self.visit(child, redirects if child == children[-1] else ())
            else:
                self.expect(child.type in _OPERATORS)
        if node.type in _SUBSHELLS:
            self._cds = cds

    def _loop(self, node: "Node") -> None:
        name, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        # A loop over PATH or the like changes what its commands mean.
        self.script.plain &= name is not None and re.fullmatch(r"(?!.*proxy)[a-z_]+", self._text(name)) is not None
        self._expect_one_line(values := node.children_by_field_name("value"))
        self.script.listed += self._words(values)
        if body:
            self.visit(body)

    def _command(self, parts: Sequence["Node"]) -> None:
        self._expect_one_line(parts)
        position = len(self.script.commands)
        nodes = [node for part in parts for node in (self._redirect(part) if part.type in _REDIRECTS else [part])]
        if not (command := self._words(nodes)):
            return
        self.expect(command[0].text not in _RESERVED)
        self.script.commands.insert(position, command)
        self.script.after_cd[command] = self._cds
        if command[0].text in ("cd", "pushd", "popd"):
            self._cds += (command[1] if len(command) == 2 and command[1].text != "-" else Word("", dynamic=True),)

    def _redirect(self, node: "Node") -> list["Node"]:
        """Note what it reads or writes, and give back the words after it, which are the command's."""
        self.expect(re.match(r"[0-9]*[<>]|&>", self._text(node)))
        if node.type == "heredoc_redirect":
            return self._here_document(node)
        self._expect_one_line(node.children)
        operator = next((child.type for child in node.children if not child.is_named), "")
        groups = _touching([child for child in node.named_children if child.type != "file_descriptor"])
        if operator not in (">&-", "<&-") and groups:
            [target] = self._words(groups.pop(0))
            if operator == "<<<":
                self.script.fed.append(target.text)
            elif target.text not in _HARMLESS_FILES and not (operator.endswith("&") and _is_descriptor(target)):
                (self.script.reads if operator == "<" else self.script.writes).append(target)
                self.script.overwrites += [target] * (operator in (">", ">|", ">&", "&>"))
                self.script.plain &= not (target.dynamic or target.text.startswith(("/dev/tcp", "/dev/udp")))
        return [node for group in groups for node in group]

    def _here_document(self, node: "Node") -> list["Node"]:
        opening = re.match(r"""\d*<<(-?)[ \t]*(['"]?)(\w+)\2(?=\s)([^\n]*)\n(.*)""", self._text(node), re.DOTALL)
        self.expect(opening)
        if opening:
            tabs, quoted, mark, rest_of_line, body = opening.groups()
            *lines, last = [line.lstrip("\t") if tabs else line for line in body.split("\n")]
            self.expect(last == mark and mark not in lines and self._source[node.end_byte :][:1] in b"\n")
            self.expect(not rest_of_line.endswith("\\") and (quoted or not re.search(r"`|\$[(\[]|\\\n", body)))
            self.script.plain &= bool(quoted) or not re.search(r"\$\{(?!\w+\})", body)
            self.script.fed.append("\n".join(lines))
        words = node.children_by_field_name("argument")
        for child in node.named_children:
            if not child.type.startswith("heredoc_") and child.type != "file_descriptor":
                self.expect(b"\n" not in self._source[node.start_byte : child.end_byte])
                if child.type in _REDIRECTS:
                    words += self._redirect(child)
                elif child not in words:
                    self.visit(child)
        return words

    def _words(self, nodes: Sequence["Node"]) -> Command:
        words = []
        for group in _touching(nodes):
            builder = WordBuilder()
            for node in group:
                self._piece(node, builder)
            self.expect(not self._text(group[0]).startswith("#"))
            words.append(builder.build())
        return tuple(words)

    def _piece(self, node: "Node", word: WordBuilder) -> None:
        text = self._text(node)
        if node.type in ("concatenation", "command_name", "variable_assignment"):
            self.expect(len(_touching(node.children)) == 1)
            for child in node.children:
                self._piece(child, word)
        elif node.type == "raw_string":
            word.quoted(text[1:-1])
        elif node.type == "string":
            self._string(node, word)
        elif node.type == "brace_expression" or (not node.children and _BARE.fullmatch(text)):
            word.bare(text)
        else:
            self.expect(node.type != "word")
            self._expansion(node, word)

    def _string(self, node: "Node", word: WordBuilder) -> None:
        position = node.start_byte + 1
        self.expect(self._text(node).startswith('"'))
        for child in (*(child for child in node.named_children if child.type != "string_content"), None):
            text = self._source[position : child.start_byte if child else node.end_byte - 1].decode(errors="replace")
            self.expect(_QUOTED.fullmatch(text))
            word.double_quoted(text)
            if child:
                self._expansion(child, word, quoted=True)
                position = child.end_byte

    def _expansion(self, node: "Node", word: WordBuilder, *, quoted: bool = False) -> None:
        text = self._text(node)
        word.expansion(text)
        if node.type == "simple_expansion":
            self.expect(_VARIABLE.match(text.lstrip() if quoted else text))
        elif not _VARIABLE.fullmatch(text.lstrip() if quoted else text):
            self.expect(quoted or not text[:1].isspace())
            self.visit(node)

    def _expect_one_line(self, nodes: Sequence["Node"]) -> None:
        self.expect(all(_BETWEEN_WORDS.fullmatch(self._gap(left, right)) for left, right in pairwise(nodes)))

    def _gap(self, left: "Node", right: "Node") -> str:
        return self._source[left.end_byte : right.start_byte].decode(errors="replace")

    def _text(self, node: "Node") -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")


def _touching(nodes: Sequence["Node"]) -> list[list["Node"]]:
    groups: list[list[Node]] = []
    for node in nodes:
        if groups and groups[-1][-1].end_byte == node.start_byte:
            groups[-1].append(node)
        else:
            groups.append([node])
    return groups


def _is_descriptor(word: Word) -> bool:
    return re.fullmatch(r"[0-9]+-?|-", word.text) is not None
