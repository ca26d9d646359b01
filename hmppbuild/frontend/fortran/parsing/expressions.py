"""Expressions and lists of them, parsed by tree-sitter-fortran.

The grammar is shown each name and constant as a neutral word of the same length. So it cannot take
a variable for a keyword, and needs no rule for Hollerith constants, `%val` or `*10`. A tree that
has an error anywhere is thrown away whole.
"""

import re

import tree_sitter
import tree_sitter_fortran

from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.parsing import precedence
from hmppbuild.frontend.fortran.parsing.phrases import NAME, NotUnderstood, Phrase
from hmppbuild.frontend.fortran.syntax import LiteralKind, Node

_PARSER = tree_sitter.Parser(tree_sitter.Language(tree_sitter_fortran.language()))
_LEAF = re.compile(
    r"(?P<logical>\.(?:true|false)\.(?:_\w+)?)"
    r"|(?P<operator>\.[a-z]+\.)"
    r"|(?P<bits>[bozx]''|''[bozx](?!\w))"
    r"|(?P<string>(?:\w+_)?(?:'')+)"
    r"|(?P<number>(?:\d+(?:\.(?![a-z]+\.)\d*)?|\.\d+)(?:[edq][-+]?\d+)?(?:_\w+)?)"
    rf"|(?P<name>(?:(?<![^(,])%)?{NAME}|\.\.)"
    r"|(?P<label>(?<![^(,])[*&]\d+)"
    r"|(?P<star>(?<![^(,:=\[])\*(?![^,)\]]))"
)
_CONSTRUCTOR = re.compile(r"(?:\[|\(/)q+")
_PREFIX = "q=q("
_SPELLINGS = {
    ".eq.": "==",
    ".ne.": "/=",
    ".lt.": "<",
    ".le.": "<=",
    ".gt.": ">",
    ".ge.": ">=",
    ".xor.": ".neqv.",
}
_OPERATIONS = frozenset(
    f"{kind}_expression" for kind in ("math", "logical", "relational", "concatenation", "unary")
)


def operator_name(spelling: str) -> str:
    return _SPELLINGS.get(spelling, spelling)


def read_list(phrase: Phrase) -> tuple[Node, ...]:
    """Read what could be an argument list: expressions, ranges, keywords and implied DOs."""
    try:
        return _ExpressionReader(phrase).read() if phrase else ()
    except RecursionError:
        raise NotUnderstood(precedence.TOO_DEEP) from None


def read_expression(phrase: Phrase) -> Node:
    nodes = read_list(phrase)
    if len(nodes) != 1:
        raise NotUnderstood
    return nodes[0]


class _ExpressionReader:
    def __init__(self, phrase: Phrase) -> None:
        self._phrase = phrase
        self._code = phrase.code
        self._leaves: dict[int, tuple[Node, int]] = {}
        """By their first byte in what the grammar is shown, with their end."""
        self._typed: set[int] = set()
        self._deepest = 0

    def read(self) -> tuple[Node, ...]:
        masked = _LEAF.sub(self._mask, self._code)
        words = masked.split(",")
        if len(words) == len(self._leaves) and all(word and not word.strip("q") for word in words):
            return tuple(leaf for leaf, _ in self._leaves.values())
        if "&" in masked or "#" in masked:
            raise NotUnderstood
        text = f"{_PREFIX}{self._without_types(masked)})\nend\n".encode()
        root = _PARSER.parse(text).root_node
        end = len(_PREFIX) + len(masked) + 1
        arguments = root.descendant_for_byte_range(len(_PREFIX) - 1, end)
        if root.has_error or arguments is None or arguments.type != "argument_list":
            raise NotUnderstood
        return self._each(arguments.named_children, 0)

    def _mask(self, token: re.Match[str]) -> str:
        text, kind = token[0], token.lastgroup
        if kind == "operator":
            return text
        start, end = token.span()
        leaf: Node
        if kind == "name":
            leaf = syntax.Identifier(text, self._offset(start), self._offset(end - 1) + 1)
        elif kind in ("string", "bits"):
            spelling = self._phrase.sentence.origin.text[
                self._offset(start) : self._offset(end - 1) + 1
            ]
            leaf = syntax.Constant(
                LiteralKind.STRING if kind == "string" else LiteralKind.NUMBER, spelling
            )
        else:
            leaf = syntax.Constant(
                LiteralKind(kind), text[1:].lstrip("0") if kind == "label" else text
            )
        self._leaves[start + len(_PREFIX)] = leaf, end + len(_PREFIX)
        return "q" * len(text)

    def _offset(self, position: int) -> int:
        return self._phrase.sentence.offsets[self._phrase.start + position]

    def _extent(self, node: tree_sitter.Node) -> tuple[int, int]:
        first, last = node.start_byte - len(_PREFIX), node.end_byte - len(_PREFIX) - 1
        return self._offset(first), self._offset(last) + 1

    def _identifier(self, node: tree_sitter.Node) -> syntax.Identifier:
        leaf = self._convert(node, 0)
        if not isinstance(leaf, syntax.Identifier):
            raise NotUnderstood
        return leaf

    def _each(self, nodes: list[tree_sitter.Node], depth: int) -> tuple[Node, ...]:
        return tuple([self._convert(node, depth + 1) for node in nodes])

    def _convert(self, node: tree_sitter.Node, depth: int) -> Node:
        self._deepest = max(self._deepest, depth)
        leaf = self._leaves.get(node.start_byte)
        if leaf and leaf[1] == node.end_byte:
            return leaf[0]
        if depth > precedence.MAX_EXPRESSION_DEPTH:
            raise NotUnderstood(precedence.TOO_DEEP)
        kind = node.type
        if kind in _OPERATIONS:
            return self._operation(node, depth)
        parts = node.named_children
        match kind:
            case "call_expression" if len(parts) == 2:
                base = self._convert(parts[0], depth + 1)
                arguments = self._each(parts[1].named_children, depth)
                return syntax.Apply(base, arguments, *self._extent(node))
            case "derived_type_member_expression":
                base, name = self._convert(parts[0], depth + 1), self._identifier(parts[1]).name
                return syntax.Component(base, name, *self._extent(node))
            case "parenthesized_expression":
                return syntax.Operation("()", self._each(parts, depth))
            case "complex_literal":
                return syntax.Operation("(,)", self._each(parts, depth))
            case "keyword_argument":
                name = self._identifier(parts[0]).name
                return syntax.Keyword(name, self._convert(parts[1], depth + 1))
            case "extent_specifier" | "assumed_shape":
                return self._range(node, depth)
            case "array_literal":
                operator = "[::]" if node.start_byte in self._typed else "[]"
                return syntax.Operation(operator, self._each(parts, depth))
            case "implied_do_loop_expression":
                index, *bounds = parts[-1].named_children
                control = syntax.RangeSubscript(*self._each(bounds, depth))
                items = self._each(parts[:-1], depth)
                return syntax.Iteration(self._identifier(index), control, items)
            case "coarray_expression":
                images = self._each(parts[1].named_children, depth)
                return syntax.Operation("@", (self._convert(parts[0], depth + 1), *images))
        raise NotUnderstood

    def _range(self, node: tree_sitter.Node, depth: int) -> syntax.RangeSubscript:
        ends: list[Node | None] = [None]
        for child in node.children:
            if child.is_named:
                ends[-1] = self._convert(child, depth + 1)
            else:
                ends += [None] * len(child.type)
        return syntax.RangeSubscript(*[*ends, None][:3])

    def _without_types(self, masked: str) -> str:
        """Show the grammar `[real(8) :: x]` as `[real(8), x]`, since its keywords are masked."""
        for start in _CONSTRUCTOR.finditer(masked) if "::" in masked else ():
            rest = Phrase(self._phrase.sentence, self._phrase.start + start.end(), self._phrase.end)
            if rest.starts("("):
                rest.group()
            colons = rest.start - self._phrase.start
            if rest.take("::"):
                self._typed.add(start.start() + len(_PREFIX))
                separator = "  " if rest.starts("]", "/)") else ", "
                masked = masked[:colons] + separator + masked[colons + 2 :]
        return masked

    def _operator(self, node: tree_sitter.Node) -> str:
        start, end = node.start_byte - len(_PREFIX), node.end_byte - len(_PREFIX)
        return operator_name(self._code[start:end])

    def _operation(self, node: tree_sitter.Node, depth: int) -> Node:
        row: list[precedence.Term | str] = []
        deepest, pending = self._deepest, [node]
        while pending:
            part = pending.pop()
            if part.type in _OPERATIONS:
                pending += reversed(part.children)
            elif part.is_named and part.type != "user_defined_operator":
                self._deepest = depth
                row.append(precedence.Term(self._convert(part, depth), self._deepest - depth))
            else:
                row.append(self._operator(part))
        whole = precedence.grouped(row)
        self._deepest = max(deepest, depth + whole.depth)
        return whole.node
