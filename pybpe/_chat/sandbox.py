"""Jinja's sandbox, set up as transformers does, and made to keep track of who wrote the output."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from functools import partial, wraps
from types import BuiltinMethodType
from typing import Any, NoReturn

from jinja2 import Template, TemplateError, nodes
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace

from pybpe._chat import operations
from pybpe._chat.authorship import Authored, add_all, as_text, bookmark, concatenate, output_sum, strip
from pybpe._chat.instrumenting import Generation, Instrumenter, check_attribute_name

# With those that Sandbox defines itself, these are all of Jinja's filters that make new text.
_TEXT_FILTERS = (
    *("capitalize", "center", "forceescape", "format", "indent", "lower", "pprint", "reverse", "striptags"),
    *("title", "tojson", "truncate", "upper", "urlencode", "urlize", "wordwrap", "xmlattr"),
)
_DICT_ATTRIBUTES = frozenset(dir(dict))
_TEXT_TYPES = (str, Authored)
_SIMPLE_METHODS = operations.CUTTING_METHODS | {"startswith", "endswith", "replace"}


class Sandbox(ImmutableSandboxedEnvironment):
    """It is an error for a template to lose track of one of `markers`."""

    intercepted_binops = frozenset("*%")
    concat = staticmethod(concatenate)

    def __init__(self, markers: Collection[str]) -> None:
        super().__init__(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols", Generation]
        )
        self._markers = markers
        self._is_safe: dict[tuple[type, str], bool] = {}
        self.globals.update(
            dict=_Dict(),
            namespace=_namespace,
            raise_exception=_raise,
            strftime_now=lambda form: self._follow(datetime.now().strftime, form),
        )
        self.filters["tojson"] = _to_json
        self.filters.update({name: self._followed(self.filters[name]) for name in _TEXT_FILTERS})
        self.filters.update(
            e=operations.escaped,
            escape=operations.escaped,
            join=self._join,
            replace=_replace,
            safe=operations.as_markup,
            string=as_text,
            trim=_trim,
            _add=partial(add_all, operations.add),
            _as_text=as_text,
            _bookmark=bookmark,
            _concatenate=concatenate,
            _output_sum=partial(output_sum, operations.add),
        )

    def template(self, tree: nodes.Template, marks_blocks: bool) -> Template:
        """Compiles a syntax tree, which it edits."""
        Instrumenter(self, marks_blocks).visit(tree)
        tree.set_lineno(1).set_environment(self)
        template = self.from_string(tree)
        template.globals = dict(template.globals)  # each rendering copies them, and a ChainMap is slow
        return template

    # ---- Jinja's own look-ups give the same results, but take most of the time of a rendering.

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        key = type(obj), attr
        if key not in self._is_safe:
            self._is_safe[key] = super().is_safe_attribute(obj, attr, value)
        return self._is_safe[key]

    def getattr(self, obj: Any, attribute: str) -> Any:
        kind = type(obj)
        if kind is dict and attribute not in _DICT_ATTRIBUTES:
            return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
        if kind is dict and attribute in ("get", "items"):
            return getattr(obj, attribute)
        if kind is Namespace and not attribute.startswith("_"):
            try:
                return getattr(obj, attribute)
            except AttributeError:
                return self.undefined(obj=obj, name=attribute)
        if kind is LoopContext and attribute in ("first", "last", "index", "index0"):
            return getattr(obj, attribute)
        if kind in _TEXT_TYPES and attribute in _SIMPLE_METHODS:
            return getattr(obj, attribute)
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if type(obj) is dict and isinstance(argument, str):
            if argument in obj:
                return obj[argument]
            if argument not in _DICT_ATTRIBUTES:
                return self.undefined(obj=obj, name=argument)
        return super().getitem(obj, argument)

    # ---- Operations that make text

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, str) or isinstance(right, str):
            return self._follow(self.binop_table[operator], left, right)
        return self.binop_table[operator](left, right)

    def call(self, context: Context, function: Any, /, *args: Any, **options: Any) -> Any:
        options.pop("_loop_vars", None)  # only for functions that take the context, and there are none
        options.pop("_block_vars", None)
        if type(function) is Macro:
            return function(*args, **options)
        is_builtin = type(function) is BuiltinMethodType
        method = function if is_builtin else getattr(function, "__wrapped__", function)  # as str.format is
        owner: Any = getattr(method, "__self__", None)
        if not isinstance(owner, str) and not (is_builtin and type(owner) is dict):
            return super().call(context, function, *args, **options)
        name = method.__name__
        if type(owner) is dict or name in ("startswith", "endswith"):
            return function(*args, **options)
        if isinstance(owner, str) and type(owner) in _TEXT_TYPES:
            if name in operations.CUTTING_METHODS:
                return operations.cut(owner, name, args, options)
            if name == "replace":
                return operations.replace(owner, *args, **options)
            if name == "join":
                return operations.join(owner, *args, **options)

        def run(text: str, /, *args: Any, **options: Any) -> Any:
            return self.getattr(text, name)(*args, **options)

        return self._follow(run, owner, *args, **options)

    def _follow(self, operation: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
        return operations.follow(operation, args, options, self._markers)

    def _followed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        if not hasattr(function, "jinja_pass_arg"):
            return partial(self._follow, function)
        return wraps(function)(
            lambda context, *args, **options: self._follow(partial(function, context), *args, **options)
        )

    def _join(self, items: Iterable[Any], d: Any = "", attribute: Any = None) -> str:
        for key in str(attribute).split(".") if attribute is not None else ():
            items = [self.getitem(item, int(key) if key.isdigit() else key) for item in items]
        return operations.join(d, items)


class _Dict:
    """Stands for `dict`, whose class would let a template call `dict.update` on what it was given."""

    fromkeys = staticmethod(dict.fromkeys)

    def __call__(self, /, *args: Any, **items: Any) -> dict[Any, Any]:
        return dict(*args, **items)


def _namespace(*args: Any, **items: Any) -> Namespace:
    attributes = dict(*args, **items)
    for name in attributes:
        check_attribute_name(name)
    return Namespace(attributes)


def _raise(message: str) -> NoReturn:
    raise TemplateError(message)


def _replace(s: Any, old: Any, new: Any, count: int | None = None) -> str:
    return operations.replace(str(s), str(old), str(new), count)


def _trim(value: Any, chars: str | None = None) -> str:
    if type(value) in _TEXT_TYPES:
        return strip(value, chars)
    text = strip(str(as_text(value)), chars)
    return operations.as_markup(text) if isinstance(value, operations.AuthoredMarkup) else text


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
