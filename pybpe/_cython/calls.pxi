# What every call into C needs: errors, Ctrl-C, checked numbers, scratch memory and a thread count.

from cpython.mem cimport PyMem_Free, PyMem_Malloc

import os
import sys
from _collections_abc import Mapping  # which os has loaded, unlike collections

from pybpe.errors import (ArgumentError, ArgumentTypeError, DataError, FileError, LimitError,
                          OutOfMemoryError, UnknownIdError, UnsupportedError)


cdef extern from "Python.h":
    # Declared as unable to fail, so that a handler's exception stays pending while C unwinds.
    int run_signal_handlers "PyErr_CheckSignals"() noexcept
    PyObject *PyErr_Occurred()

cdef extern from "base/platform.h" nogil:
    uint64_t pb_clock_nanoseconds()

cdef double SECONDS_BETWEEN_SIGNAL_CHECKS = 0.05

cdef dict ERRORS = {
    PYBPE_INVALID_DATA: DataError,
    PYBPE_UNSUPPORTED: UnsupportedError,
    PYBPE_UNKNOWN_ID: UnknownIdError,
    PYBPE_LIMIT_EXCEEDED: LimitError,
    PYBPE_OUT_OF_MEMORY: OutOfMemoryError,
    PYBPE_IO_ERROR: FileError,
}


cdef inline int check(pybpe_status status, const pybpe_error *error) except -1:
    """Raises the exception for a status or, after an interrupt, the one that caused it."""
    return 0 if status == PYBPE_OK else raise_error(status, error)


cdef int raise_error(pybpe_status status, const pybpe_error *error) except -1:
    if PyErr_Occurred():
        return -1
    raise ERRORS.get(status, ArgumentError)(error.message[:strlen(error.message)].decode("utf-8", "replace"))


cdef struct SignalWatch:
    double next_check
    bint raised
    bint is_off


cdef inline pybpe_interrupt watch_signals(SignalWatch *watch, size_t threads) except *:
    """An interrupt that runs Python's signal handlers. `watch` must outlive the call."""
    watch[0] = SignalWatch(0, False, must_leave_gil(threads))  # handlers run only on the main thread anyway
    return pybpe_interrupt(signal_raised, watch)


cdef inline bint must_leave_gil(size_t threads) except -1:
    """At exit, Python ends a daemon thread that asks for the GIL, and its helpers would go on using its
    stack. So of the threads that have helpers, only the main one may ask."""
    return threads > 1 and not is_main_thread()


cdef bint is_main_thread() except -1:
    threading = sys.modules.get("threading")  # importing it would slow the start of one that has no threads
    return threading is None or threading.get_ident() == threading.main_thread().ident


cdef int signal_raised(void *user) noexcept nogil:
    cdef SignalWatch *watch = <SignalWatch *>user
    cdef double now = 1e-9 * pb_clock_nanoseconds()
    if now >= watch.next_check and not watch.raised and not watch.is_off:
        if watch.next_check:  # the first question only starts the clock
            with gil:
                watch.raised = run_signal_handlers() != 0
        watch.next_check = now + SECONDS_BETWEEN_SIGNAL_CHECKS
    return watch.raised


cpdef Py_ssize_t whole_number(value, str name, Py_ssize_t least) except -1:
    cdef Py_ssize_t number
    try:
        number = value
    except TypeError:
        raise ArgumentTypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    except OverflowError:
        raise ArgumentError(f"{name} is out of range: {value}") from None
    if number < least:
        raise ArgumentError(f"{name} must be at least {least}, not {number}")
    return number


cdef int choice(value, str name, tuple choices) except -1:
    """The position of `value` among the values that an option takes."""
    for position in range(len(choices)):
        if value == choices[position]:
            return position
    raise ArgumentError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


cdef void *allocate(size_t size) except NULL:
    """Memory to release with PyMem_Free."""
    cdef void *memory = PyMem_Malloc(size)
    if memory == NULL:
        raise OutOfMemoryError(f"cannot allocate {size} bytes")
    return memory


cpdef uint32_t usable_cores() except 0:
    """The default number of threads: PYBPE_THREADS, or what affinity and the cgroup's quota allow."""
    cdef uint32_t threads
    cdef pybpe_error error
    check(pybpe_default_threads(&threads, &error), &error)
    return threads
