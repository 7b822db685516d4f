"""Jinja's sandbox, set up as transformers does, and made to keep track of what the template wrote."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from functools import wraps
from typing import Any, NoReturn

from jinja2 import Template, TemplateError, nodes, pass_context
from jinja2.ext import Extension
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from pybpe._chat import authorship
from pybpe.errors import UnsupportedError

_TEXT_FILTERS = ("capitalize", "center", "format", "indent", "lower", "title", "tojson", "trim", "upper")


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset("+*%")
    concat = staticmethod(authorship.concatenate)

    def __init__(self, markers: Collection[str]) -> None:
        extensions: list[str | type[Extension]] = ["jinja2.ext.loopcontrols", _Generation]
        super().__init__(trim_blocks=True, lstrip_blocks=True, extensions=extensions)
        self._markers = markers
        self.globals.update(raise_exception=_raise, strftime_now=lambda form: datetime.now().strftime(form))
        self.filters["tojson"] = _to_json
        self.filters.update({name: self._followed(self.filters[name]) for name in _TEXT_FILTERS})
        self.filters.update(
            join=self._join,
            replace=lambda text, old, new, count=None: authorship.replace(
                str(text), str(old), str(new), count
            ),
            # Asking for the context keeps Jinja from folding these into plain constants.
            _written=pass_context(lambda _, text: authorship.written(text)),
            _concatenate=pass_context(lambda _, parts: authorship.concatenate(parts)),
        )

    def template(self, source: str) -> Template:
        tree = _MarkLiterals().visit(self.parse(source))
        return self.from_string(tree.set_environment(self))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "+" and {type(left), type(right)} <= {str, authorship.Authored}:
            return authorship.concatenate((left, right))
        if isinstance(left, str) or isinstance(right, str):
            return authorship.follow(self.binop_table[operator], (left, right), {}, self._refuse_loss)
        return self.binop_table[operator](left, right)

    def call(self, context: Context, function: Any, /, *args: Any, **options: Any) -> Any:
        method = getattr(function, "__wrapped__", function)  # the sandbox wraps str.format
        text = getattr(method, "__self__", None)
        if type(text) not in (str, authorship.Authored):
            return super().call(context, function, *args, **options)
        options = {
            name: value for name, value in options.items() if name not in ("_loop_vars", "_block_vars")
        }
        if method.__name__ == "replace":
            return authorship.replace(str(text), *args, **options)
        if method.__name__ == "join":
            return self._join(args[0], text)

        def run(text: str, /, *args: Any, **options: Any) -> Any:
            return self.getattr(text, method.__name__)(*args, **options)

        return authorship.follow(run, (text, *args), options, self._refuse_loss)

    def _join(self, items: Iterable[Any], d: Any = "", attribute: Any = None) -> str:
        for key in str(attribute).split(".") if attribute is not None else ():
            items = [self.getitem(item, int(key) if key.isdigit() else key) for item in items]
        return authorship.concatenate([part for item in items for part in (d, item)][1:])

    def _followed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return wraps(function)(
            lambda *args, **options: authorship.follow(function, args, options, self._refuse_loss)
        )

    def _refuse_loss(self, shadow: str) -> None:
        for marker in self._markers:
            if marker in shadow:
                raise UnsupportedError(
                    f"the chat template edits a string that holds both a message and its own {marker!r}, "
                    "so the two can no longer be told apart"
                )


class _MarkLiterals(NodeTransformer):
    def visit_TemplateData(self, node: nodes.TemplateData) -> nodes.Node:
        return _filtered(nodes.Const(node.data), "_written", node.lineno)

    def visit_Const(self, node: nodes.Const) -> nodes.Node:
        return _filtered(node, "_written", node.lineno) if isinstance(node.value, str) else node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        return _filtered(nodes.List([self.visit(part) for part in node.nodes]), "_concatenate", node.lineno)


def _filtered(value: nodes.Expr, name: str, line: int) -> nodes.Node:
    return nodes.Filter(value, name, [], [], None, None).set_lineno(line)


class _Generation(Extension):
    """{% generation %} marks the assistant's words for training. It changes no text."""

    tags = {"generation"}

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        return nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True), lineno=line)


def _raise(message: str) -> NoReturn:
    raise TemplateError(message)


def _to_json(
    value: Any,
    ensure_ascii: bool = False,
    indent: Any = None,
    separators: Any = None,
    sort_keys: bool = False,
) -> str:
    """Unlike Jinja's own filter, it leaves HTML and the order of keys alone."""
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )
