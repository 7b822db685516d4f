"""Strings that remember who wrote each of their characters: the chat template, or one of the messages.

An Authored string holds runs, which are (start, end, author), in order and without overlap:

    text    <|user|>hi <|end|><|end|>
    runs    (0, 8, TEMPLATE), (18, 25, TEMPLATE)

Characters outside every run, and all of a plain str, have no author and no trust. So an operation that is
not followed can take trust away, but never give it.

An empty run is a bookmark. In place of an author it holds (boundary, item), which says where a block of the
template started or ended in the output.
"""

cimport cython
from cpython.unicode cimport PyUnicode_FindChar, PyUnicode_GET_LENGTH, PyUnicode_ReadChar, PyUnicode_Substring


@cython.final
@cython.no_gc
cdef class Author:
    """`message` is an index or None. A trusted author may write any control token, the assistant some."""

    cdef readonly object message
    cdef readonly bint is_trusted, is_assistant

    def __init__(self, message, bint is_trusted, bint is_assistant):
        self.message, self.is_trusted, self.is_assistant = message, is_trusted, is_assistant


TEMPLATE = Author(None, True, False)


@cython.final
cdef class Authored(str):
    cdef tuple runs  # None if the string was made by an operation that is not followed

    def __str__(self):
        return self

    def __getitem__(self, part):
        places = range(PyUnicode_GET_LENGTH(self))[part]
        if not isinstance(places, range):
            return substring(self, places, places + 1)
        if places.step == 1:
            return substring(self, places.start, places.start + len(places))
        return concatenate([substring(self, at, at + 1) for at in places])

    def __iter__(self):
        return (substring(self, at, at + 1) for at in range(len(self)))


@cython.final
@cython.internal
cdef class Sum(str):
    """An empty string that stands for its operands, which saves copying them. Only `flatten` may get one."""

    cdef tuple operands

    def __str__(self):
        return self


cpdef tuple runs_of(text):
    if type(text) is str:
        return ()
    if type(text) is Authored:
        return (<Authored>text).runs or ()
    return getattr(text, "_runs", ())  # of an AuthoredMarkup


cpdef object with_runs(text, tuple runs):
    cdef Authored result = Authored(text if type(text) is str else str.__str__(text))
    result.runs = runs
    return result


cpdef object written_by(text, Author author):
    """A string that is all one author's. With None, it is nobody's."""
    if author is None or not text:
        return str.__str__(text)
    return with_runs(text, ((0, len(text), author),))


def bookmark(boundary, item):
    return with_runs("", ((0, 0, (boundary, item)),))


cpdef object substring(text, Py_ssize_t start, Py_ssize_t end):
    """`text[start:end]`. Bookmarks outside it move to its ends, so each character stays in its block."""
    cdef Py_ssize_t first, last
    cdef list runs = []
    if not isinstance(text, str):
        raise TypeError("substring takes a str")
    for first, last, author in runs_of(text):
        first, last = min(max(first, start), end) - start, min(max(last, start), end) - start
        if first < last or type(author) is tuple:
            runs.append((first, last, author))
    piece = PyUnicode_Substring(text, start, end)
    return with_runs(piece, tuple(runs)) if runs else piece


def strip(text, chars=None, bint left=True, bint right=True):
    """As `str.strip`, at one end or both."""
    cdef Py_ssize_t start = 0, end, length = len(text)
    if not isinstance(text, str) or not (chars is None or isinstance(chars, str)):
        raise TypeError("strip takes a str, and a str or None")
    end = length
    while left and start < end and is_stripped(PyUnicode_ReadChar(text, start), chars):
        start += 1
    while right and start < end and is_stripped(PyUnicode_ReadChar(text, end - 1), chars):
        end -= 1
    return text if end - start == length else substring(text, start, end)


cdef inline bint is_stripped(Py_UCS4 character, chars) except -1:
    if chars is None:
        return character.isspace()
    return PyUnicode_FindChar(chars, character, 0, PyUnicode_GET_LENGTH(chars), 1) >= 0


cpdef object as_text(value):
    """`str(value)`. A number is the template's own, since it may count markers, as in <image_1>."""
    if isinstance(value, str):
        return value
    return written_by(str(value), TEMPLATE) if type(value) is int else str(value)


cpdef tuple flatten(parts):
    """The joined text of `parts` as a plain str, and its runs."""
    cdef list texts = [], runs = []
    cdef tuple own
    cdef Py_ssize_t start, end, length = 0, open_start = 0, open_end = 0
    open_author = None  # of the latest run, which is not in `runs` yet because the next one may lengthen it
    cdef list operands = []
    for part in parts:
        if type(part) is Sum:
            operands.extend((<Sum>part).operands)
        else:
            operands.append(part)
    for part in operands:
        text = as_text(part)
        own = runs_of(text)
        if length == 0 and open_author is None and len(own) > 1:  # some templates append to one long string
            runs.extend(own[:-1])
            own = own[-1:]
        for start, end, author in own:
            if author is not open_author or length + start != open_end:
                if open_author is not None:
                    runs.append((open_start, open_end, open_author))
                open_start, open_author = length + start, author
            open_end = length + end
        texts.append(text)
        length += PyUnicode_GET_LENGTH(text)
    if open_author is not None:
        runs.append((open_start, open_end, open_author))
    return "".join(texts), tuple(runs)


cpdef object concatenate(parts):
    text, runs = flatten(parts)
    return with_runs(text, runs) if runs else text


def add_all(add, *operands):
    """`a + b + ...`, in one step if all are ordinary strings, and otherwise by `add`."""
    return concatenate(operands) if are_ordinary(operands) else add_in_turn(add, operands)


def output_sum(add, *operands):
    """As `as_text(add_all(...))`, for a sum that goes straight to the output."""
    if not are_ordinary(operands):
        return as_text(add_in_turn(add, operands))
    cdef Sum total = Sum()
    total.operands = operands
    return total


cdef bint are_ordinary(tuple operands) noexcept:
    for operand in operands:
        if type(operand) is not str and type(operand) is not Authored:
            return False
    return True


cdef object add_in_turn(add, tuple operands):
    total = operands[0]
    for operand in operands[1:]:
        total = add(total, operand) if isinstance(operand, str) else total + operand
    return total


def copy_data(value, Author author, convert):
    """A copy of JSON's types, with each string written by `author`. `convert` handles any other type."""
    return copied(value, author, convert, 0)


cdef object copied(value, Author author, convert, int depth):
    if type(value) is str:
        return value if author is None else written_by(value, author)
    if value is None or type(value) is bool or type(value) is int or type(value) is float:
        return value
    if depth > 200:
        raise RecursionError("the data is nested too deeply")
    if type(value) is dict:
        return {
            key if is_word(key) else copied(key, author, convert, depth + 1):
            copied(item, author, convert, depth + 1)
            for key, item in (<dict>value).items()
        }
    if type(value) is list:
        return [copied(item, author, convert, depth + 1) for item in <list>value]
    return convert(value, author)


cdef inline bint is_word(key) except -1:
    """Such a key cannot hold a marker, so it needs no author, and look-ups are quicker without one."""
    return type(key) is str and key.isidentifier()


cpdef list strings_in(value, list found):
    """Appends the strings in `value` to `found`, and None for each object that may hide some."""
    if isinstance(value, str):
        found.append(value)
    elif isinstance(value, dict):
        for key, item in value.items():
            strings_in(key, found)
            strings_in(item, found)
    elif isinstance(value, (list, tuple)):
        for item in value:
            strings_in(item, found)
    elif value is not None and not isinstance(value, (int, float)):
        found.append(None)
    return found


@cython.final
cdef class ReplyMarkers:
    """The markers that the assistant may write."""

    cdef readonly frozenset texts
    cdef dict lengths  # by first character, then by second: the lengths of the markers, the longest first

    def __init__(self, texts):
        self.texts = frozenset(texts)
        self.lengths = {}
        for text in sorted(self.texts, key=len, reverse=True):
            lengths = self.lengths.setdefault(text[0], {}).setdefault(text[1:2], [])
            if len(text) not in lengths:
                lengths.append(len(text))

    def occur_in(self, str text not None):
        if not self.lengths:
            return False
        cdef list spans = []
        self.add_markers(text, 0, len(text), spans)
        return bool(spans)

    def trusted_spans(self, str text not None, tuple runs not None):
        """The (start, end) of each part of a prompt that may give control tokens, in order."""
        cdef list spans = []
        for start, end, author in runs:
            if type(author) is not Author:
                continue
            if (<Author>author).is_trusted:
                spans.append((start, end))
            elif (<Author>author).is_assistant:
                self.add_markers(text, start, end, spans)
        return spans

    cdef int add_markers(self, str text, Py_ssize_t start, Py_ssize_t end, list spans) except -1:
        cdef Py_ssize_t at, length, covered = start
        cdef list found = []
        for first, by_second in self.lengths.items():
            at = PyUnicode_FindChar(text, ord(first), start, end, 1)
            while at >= 0:
                for length in (<dict>by_second).get(text[at + 1:at + 2], ()):
                    if at + length <= end and text[at:at + length] in self.texts:
                        found.append((at, length))
                        break
                at = PyUnicode_FindChar(text, ord(first), at + 1, end, 1)
        if len(found) > 1:
            found.sort()
        for at, length in found:
            if at >= covered:
                covered = at + length
                spans.append((at, covered))
        return 0
