/* pybpe.h for Python extensions: each function is found in the installed pybpe when it is first
 * called, so there is nothing to link. Cython code gets this through `cimport pybpe.capi`. */
#ifndef PYBPE_IMPORT_H
#define PYBPE_IMPORT_H

#include <Python.h>

#include "pybpe.h"

#ifndef PYBPE_BUILDING_CORE
#include <dlfcn.h>

/* Call this once, with the GIL. Returns -1, with an exception set, if pybpe cannot be imported. */
static inline int import_pybpe(void) {
    PyObject *core = PyImport_ImportModule("pybpe._core");
    Py_XDECREF(core);
    return core ? 0 : -1;
}

static inline void *pybpe_find_function(const char *name) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *core = PyImport_ImportModule("pybpe._core");
    PyObject *file = core ? PyModule_GetFilenameObject(core) : NULL;
    PyObject *path = file ? PyUnicode_EncodeFSDefault(file) : NULL;
    void *library = path ? dlopen(PyBytes_AsString(path), RTLD_NOW) : NULL;
    void *function = library ? dlsym(library, name) : NULL;
    if (!function) Py_FatalError("pybpe is missing, or older than the one this was built with");
    Py_DECREF(path);
    Py_DECREF(file);
    Py_DECREF(core);
    PyGILState_Release(gil);
    return function;
}

#define PYBPE_IMPORTED(name)                                                                       \
    (__extension__({                                                                               \
        static void *known;                                                                        \
        void *function = __atomic_load_n(&known, __ATOMIC_RELAXED);                                \
        if (!function)                                                                             \
            __atomic_store_n(&known, function = pybpe_find_function(#name), __ATOMIC_RELAXED);     \
        (__typeof__(name) *)function;                                                              \
    }))

#include "pybpe_functions.h"
#endif
#endif
