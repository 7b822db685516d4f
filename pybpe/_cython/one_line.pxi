# The short path of `encode`, for one line of text and no option but `add_special_tokens`.
#
# Cython's wrapper takes and drops a reference to the default of each of a dozen options, which is a
# tenth of such a call. So the method's entry point is one that looks for the plain case first.

cdef extern from "Python.h":
    ctypedef struct MethodDefinition "PyMethodDef":
        void *ml_meth

    ctypedef struct PyMethodDescrObject:
        MethodDefinition *d_method

ctypedef object (*FastMethod)(object, PyObject **, Py_ssize_t, PyObject *)

cdef str ADD_SPECIAL_TOKENS = "add_special_tokens"


cdef object encode(self, PyObject **values, Py_ssize_t count, PyObject *names):
    cdef bint add_special_tokens = True
    if count != 1:
        return encode_in_full(self, values, count, names)
    if names != NULL:
        if len(<tuple>names) != 1 or (<tuple>names)[0] is not ADD_SPECIAL_TOKENS:
            return encode_in_full(self, values, count, names)
        add_special_tokens = <object>values[1]
    cdef Call call
    cdef pybpe_text text
    start_call(&call, <Tokenizer>self, NOTHING, add_special_tokens)
    _text = read_text(<object>values[0], &text)
    set_text(&call, &text)
    return take_tokens(&call, run_call(&call, <Tokenizer>self, None))


cdef object encode_method = Tokenizer.__dict__["encode"]
cdef FastMethod encode_in_full = <FastMethod>(<PyMethodDescrObject *>encode_method).d_method.ml_meth
(<PyMethodDescrObject *>encode_method).d_method.ml_meth = <void *>encode
