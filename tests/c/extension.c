/* A Python extension that uses pybpe_import.h. test_import_header.py builds it. */
#include <pybpe_import.h>

static PyObject *start(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    if (import_pybpe() < 0) return NULL;
    return PyUnicode_FromString(pybpe_version());
}

/* Returns the message for a file that is empty. */
static PyObject *load(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    pybpe_tokenizer *tokenizer = NULL;
    pybpe_error error;
    pybpe_status status = pybpe_load_bytes("", 0, NULL, &tokenizer, &error);
    pybpe_tokenizer_free(tokenizer);
    return PyUnicode_FromString(status == PYBPE_OK ? "" : error.message);
}

PyMODINIT_FUNC PyInit_extension(void) {
    static PyMethodDef methods[] = {{"start", start, METH_NOARGS, NULL},
                                    {"load", load, METH_NOARGS, NULL},
                                    {NULL, NULL, 0, NULL}};
    static PyModuleDef module = {
        PyModuleDef_HEAD_INIT, "extension", NULL, 0, methods, NULL, NULL, NULL, NULL};
    return PyModule_Create(&module);
}
