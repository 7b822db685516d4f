"""Rewrites a template's syntax tree, so that its output says what the template wrote, and in which block."""

from __future__ import annotations

from itertools import count
from typing import NamedTuple

from pybpe._chat.authorship import TEMPLATE, written_by
from pybpe._support.extras import needs_extra
from pybpe.errors import UnsupportedError

with needs_extra("chat", "a chat template"):
    from jinja2 import Environment, nodes
    from jinja2.ext import Extension
    from jinja2.parser import Parser
    from jinja2.visitor import NodeTransformer

GENERATION = -1  # the block of every {% generation %}; loops count from 0


class Boundary(NamedTuple):
    """What a bookmark stands for: the start of one more pass through a block, or the end of the last."""

    block: int
    is_end: bool


class Generation(Extension):
    """{% generation %} encloses what the assistant says. It changes no text."""

    tags = {"generation"}

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        # Jinja has no other use for this node, and lets no one define a new kind.
        return nodes.OverlayScope(nodes.Dict([]), body, lineno=line)


class Instrumenter(NodeTransformer):
    """With `marks_blocks`, each loop and each {% generation %} also leaves bookmarks."""

    def __init__(self, environment: Environment, marks_blocks: bool) -> None:
        self._environment = environment
        self._marks_blocks = marks_blocks
        self._numbers = count()

    def _constant(self, value: object) -> nodes.Expr:
        """Unlike a Const, it keeps its type, and Jinja cannot fold it into its neighbours."""
        name = f"constant_{next(self._numbers)}"
        setattr(self._environment, name, value)
        return nodes.EnvironmentAttribute(name)

    def visit_TemplateData(self, node: nodes.TemplateData) -> nodes.Node:
        return self._constant(written_by(node.data, TEMPLATE))

    def visit_Const(self, node: nodes.Const) -> nodes.Node:
        return self._constant(written_by(node.value, TEMPLATE)) if isinstance(node.value, str) else node

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        node.nodes = [_as_output(self.visit(child)) for child in node.nodes]
        return node

    def visit_Getitem(self, node: nodes.Getitem) -> nodes.Node:
        if not isinstance(node.arg, nodes.Const):
            return self.generic_visit(node)
        node.node = self.visit(node.node)  # a key is never written, and is found sooner as a plain str
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        return _filter("_concatenate", nodes.List([self.visit(part) for part in node.nodes]))

    def visit_Add(self, node: nodes.Add) -> nodes.Node:
        operands: list[nodes.Expr] = [node]
        while isinstance(operands[0], nodes.Add):
            operands[:1] = operands[0].left, operands[0].right
        return _filter("_add", *map(self.visit, operands))

    def visit_NSRef(self, node: nodes.NSRef) -> nodes.Node:
        check_attribute_name(node.attr)
        return node

    def visit_ScopedEvalContextModifier(self, node: nodes.Node) -> nodes.Node:
        raise UnsupportedError(f"line {node.lineno} of the chat template has {{% autoescape %}}")

    def visit_OverlayScope(self, node: nodes.OverlayScope) -> nodes.Node:
        self.generic_visit(node)
        if not self._marks_blocks:
            return nodes.Scope(node.body)
        start, end = (nodes.Output([self._bookmark(GENERATION, is_end)]) for is_end in (False, True))
        return nodes.Scope([start, *node.body, end])

    def visit_For(self, node: nodes.For) -> list[nodes.Node]:
        if not self._marks_blocks:
            return [self.generic_visit(node)]
        writes = node.find((nodes.Output, nodes.CallBlock)) is not None  # type: ignore[arg-type]
        targets = [None] * writes + _accumulators(node)
        self.generic_visit(node)
        item = nodes.Name(node.target.name, "load") if isinstance(node.target, nodes.Name) else None
        ends = []
        for target in targets:
            block = next(self._numbers)
            node.body.insert(0, _write(self._bookmark(block, False, item), target))
            ends.append(_write(self._bookmark(block, True), target))
        return [node, *ends]

    def _bookmark(self, block: int, is_end: bool, item: nodes.Expr | None = None) -> nodes.Expr:
        return _filter("_bookmark", self._constant(Boundary(block, is_end)), item or nodes.Const(None))


def check_attribute_name(name: object) -> None:
    """Python itself calls attributes such as `__html__`, without the sandbox's checks."""
    if str(name).startswith("_"):
        raise UnsupportedError(f"the chat template sets {name!r} on a namespace, which is unsafe")


def _filter(name: str, value: nodes.Expr, *args: nodes.Expr) -> nodes.Expr:
    """Filters are the one kind of call that the sandbox does not slow down."""
    return nodes.Filter(value, name, list(args), [], None, None)


def _as_output(value: nodes.Expr) -> nodes.Expr:
    if isinstance(value, nodes.Filter) and value.name == "_add":
        value.name = "_output_sum"
        return value
    return value if isinstance(value, nodes.EnvironmentAttribute) else _filter("_as_text", value)


def _accumulators(loop: nodes.For) -> list[tuple[str, str] | None]:
    """Each (namespace, attribute) to which the loop appends, as in `set ns.text = ns.text + ...`."""
    local = {name.name for name in loop.find_all(nodes.Name) if name.ctx == "store"}
    found: dict[tuple[str, str] | None, None] = {}
    for assignment in loop.find_all(nodes.Assign):
        target, first = assignment.target, assignment.node
        while isinstance(first, nodes.Add | nodes.Concat):
            first = first.left if isinstance(first, nodes.Add) else first.nodes[0]
        if not isinstance(target, nodes.NSRef) or target.name in local:
            continue
        if first == _attribute(target.name, target.attr):
            found[target.name, target.attr] = None
    return list(found)


def _attribute(namespace: str, name: str) -> nodes.Expr:
    return nodes.Getattr(nodes.Name(namespace, "load"), name, "load")


def _write(bookmark: nodes.Expr, accumulator: tuple[str, str] | None) -> nodes.Node:
    """A statement that appends a bookmark to the output, or to an accumulator if that holds text."""
    if accumulator is None:
        return nodes.Output([bookmark])
    value = _attribute(*accumulator)
    assignment = nodes.Assign(nodes.NSRef(*accumulator), _filter("_add", value, bookmark))
    holds_text = nodes.And(
        nodes.Test(nodes.Name(accumulator[0], "load"), "defined", [], [], None, None),
        nodes.Test(value, "string", [], [], None, None),
    )
    return nodes.If(holds_text, [assignment], [], [])
