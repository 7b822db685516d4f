"""Shortcuts through the work that surrounds a chat template, which takes longer than encoding its text."""

cimport cython

from types import BuiltinMethodType, MethodType


cdef enum:
    DEEPEST = 32

cdef frozenset DICT_ATTRIBUTES = frozenset(dir(dict))
cdef object MISSING = object()


def copy_plain(value):
    """A deep copy of data that holds nothing but JSON's own types, or else NotImplemented."""
    return copy_value(value, DEEPEST)


cdef inline bint is_scalar(value) except -1:
    return type(value) is int or type(value) is str or value is None or type(value) in (bool, float)


cdef object copy_value(value, int depth):
    cdef Py_ssize_t index
    cdef list items
    cdef dict fields
    if is_scalar(value):
        return value
    if depth and type(value) is list:
        items = list(<list>value)
        for index in range(len(items)):
            if not is_scalar(items[index]):
                items[index] = copy_value(items[index], depth - 1)
                if items[index] is NotImplemented:
                    return NotImplemented
        return items
    if depth and type(value) is dict:
        fields = {}
        for key, item in (<dict>value).items():
            item = copy_value(item, depth - 1)
            if item is NotImplemented or not is_scalar(key):
                return NotImplemented
            fields[key] = item
        return fields
    return NotImplemented


def shorten_sandbox(environment):
    shortcuts = Shortcuts(environment)
    environment.getattr, environment.call = shortcuts.getattr, shortcuts.call


@cython.final
@cython.internal
cdef class Shortcuts:
    """Gives the answers of Jinja's sandbox sooner. It allows nothing that the sandbox would refuse."""

    cdef object environment, sandbox_getattr, sandbox_call
    cdef tuple known_types  # whose attributes the sandbox judges by the type and the name alone
    cdef dict allowed  # for each type, the names that the sandbox has allowed

    def __cinit__(self, environment):
        from jinja2.runtime import LoopContext
        from jinja2.utils import Namespace

        self.environment = environment
        self.sandbox_getattr, self.sandbox_call = environment.getattr, environment.call
        self.known_types = (str, dict, list, LoopContext, Namespace, environment.globals["namespace"])
        self.allowed = {}

    def getattr(self, owner, name):
        kind = type(owner)
        if kind is dict and name not in DICT_ATTRIBUTES:  # such as message.role
            value = (<dict>owner).get(name, MISSING)
            return self.environment.undefined(obj=owner, name=name) if value is MISSING else value
        if kind not in self.known_types:
            return self.sandbox_getattr(owner, name)
        value = getattr(owner, name, MISSING)
        if value is MISSING or is_format_method(value):
            return self.sandbox_getattr(owner, name)
        cdef set names = self.allowed.get(kind) or self.allowed.setdefault(kind, set())
        if name not in names:
            if not self.environment.is_safe_attribute(owner, name, value):
                return self.sandbox_getattr(owner, name)
            names.add(name)
        return value

    def call(self, context, function, /, *arguments, **options):
        is_plain = type(function) is BuiltinMethodType and type(function.__self__) in (str, dict)
        if not is_plain or is_format_method(function):
            return self.sandbox_call(context, function, *arguments, **options)
        options.pop("_loop_vars", None)  # Jinja's own, for functions that take the context
        options.pop("_block_vars", None)
        return function(*arguments, **options)


cdef bint is_format_method(value) except -1:
    """The sandbox guards these, since a format string can reach attributes."""
    is_method = type(value) is BuiltinMethodType or type(value) is MethodType
    return is_method and value.__name__ in ("format", "format_map")
