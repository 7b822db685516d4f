"""The Cython layer, built as pybpe._core. It converts arguments for the C library and results from it.

Each file below uses only those before it, and the names of Tokenizer's fields.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.object cimport PyObject, PyTypeObject
from cpython.ref cimport Py_INCREF, Py_XDECREF, Py_XINCREF
from libc.stdint cimport (UINT32_MAX, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                          uint64_t)
from libc.string cimport memcmp, memcpy, memset, strlen

from pybpe._cython.alphabet cimport read_alphabet
from pybpe._cython.memory cimport address_of, allocate_in
from pybpe.capi cimport *

include "calls.pxi"
include "texts.pxi"
include "arrays.pxi"
include "tokens.pxi"
include "layouts.pxi"
include "batch.pxi"
include "ids.pxi"
include "spec.pxi"
include "compiled.pxi"
include "spares.pxi"
include "encode.pxi"
include "words.pxi"
include "trace.pxi"
include "nbest.pxi"
include "decode.pxi"
include "tokenizer.pxi"
include "one_line.pxi"
include "trainer.pxi"
