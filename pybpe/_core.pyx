# cython: language_level=3, binding=False, embedsignature=True, embedsignature.format=clinic
# cython: auto_pickle=False, annotation_typing=False, cdivision=True, freethreading_compatible=True
"""The Cython layer. It converts arguments for the C library and holds no tokenizer logic."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.object cimport PyObject, PyTypeObject
from cpython.ref cimport Py_INCREF, Py_XDECREF, Py_XINCREF
from libc.stdint cimport (UINT32_MAX, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                          uint64_t)
from libc.string cimport memcmp, memcpy, memset, strlen

from pybpe.capi cimport *

include "_calls.pxi"
include "_texts.pxi"
include "_arrays.pxi"
include "_tokens.pxi"
include "_batch.pxi"
include "_spares.pxi"
include "_spec.pxi"
include "_encode.pxi"
include "_decode.pxi"
include "_lookups.pxi"
include "_tokenizer.pxi"
include "_bulk.pxi"
include "_wire.pxi"
include "_corpus.pxi"
include "_id_lines.pxi"
include "_trainer.pxi"
