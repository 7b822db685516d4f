/* pybpe.h for Python extensions: the functions are those of the installed pybpe, so there is
 * nothing to link. Call import_pybpe() when your module starts. Cython code gets this through
 * `cimport pybpe.capi`. */
#ifndef PYBPE_IMPORT_H
#define PYBPE_IMPORT_H

#include <Python.h>

#include "pybpe.h"

#ifndef PYBPE_BUILDING_CORE
#include <dlfcn.h>

/* The library, once it has been checked. All the files of one extension share this. */
__attribute__((weak, visibility("hidden"))) void *pybpe_imported_library;

static inline pybpe_status pybpe_not_imported(pybpe_error *error) {
    const pybpe_error cause = {
        PYBPE_UNSUPPORTED,
        "pybpe is missing or does not match this module; import_pybpe() raises the cause"};
    if (error) *error = cause;
    return cause.status;
}

static inline pybpe_bytes pybpe_no_bytes(void) {
    const pybpe_bytes none = {NULL, 0};
    return none;
}

/* A stand-in for each function, for a module that goes on without a successful import_pybpe(). */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define PYBPE_STATUS_FUNCTION(name, parameters)                                                    \
    PYBPE_FUNCTION(pybpe_status, name, parameters, pybpe_not_imported(error))
#define PYBPE_FUNCTION(Result, name, parameters, result)                                           \
    static inline Result name##_stand_in parameters { return result; }
#define PYBPE_DESTRUCTOR(name, Object)                                                             \
    static inline void name##_stand_in(Object *object) {}
#include "pybpe_table.h"
#undef PYBPE_FUNCTION
#undef PYBPE_DESTRUCTOR
#pragma GCC diagnostic pop

/* The first function of this header that `library` lacks, or NULL. */
static inline const char *pybpe_missing_function(void *library) {
#define PYBPE_FUNCTION(Result, name, parameters, result)                                           \
    if (!dlsym(library, #name)) return #name;
#define PYBPE_DESTRUCTOR(name, Object) PYBPE_FUNCTION(void, name, , )
#include "pybpe_table.h"
#undef PYBPE_STATUS_FUNCTION
#undef PYBPE_FUNCTION
#undef PYBPE_DESTRUCTOR
    return NULL;
}

static inline int pybpe_check_library(void *library) {
    const char *missing = pybpe_missing_function(library);
    if (missing) {
        PyErr_Format(PyExc_ImportError,
                     "this module was built with pybpe %s, but the installed pybpe has no %s; "
                     "upgrade pybpe, or build the module again",
                     PYBPE_VERSION, missing);
        return -1;
    }
    const char *built = PYBPE_VERSION;
    const char *installed = ((__typeof__(pybpe_version) *)dlsym(library, "pybpe_version"))();
    const char *second_dot = strchr(strchr(built, '.') + 1, '.');
    if (strncmp(installed, built, (size_t)(second_dot - built) + 1) == 0) return 0;
    PyErr_Format(
        PyExc_ImportError,
        "this module was built with pybpe %s, but pybpe %s is installed; build the module again",
        built, installed);
    return -1;
}

/* Call this once, with the GIL. Returns 0, or -1 with ImportError set if pybpe is missing, lacks a
 * function of this header, or has another major or minor version. */
static inline int import_pybpe(void) {
    PyObject *core = PyImport_ImportModule("pybpe._core");
    if (!core) return -1;
    PyObject *file = PyModule_GetFilenameObject(core);
    PyObject *path = file ? PyUnicode_EncodeFSDefault(file) : NULL;
    void *library = path ? dlopen(PyBytes_AsString(path), RTLD_NOW) : NULL;
    if (!library)
        PyErr_Format(PyExc_ImportError, "pybpe._core cannot be opened as a library: %s",
                     path ? dlerror() : "it has no file");
    Py_XDECREF(path);
    Py_XDECREF(file);
    Py_DECREF(core);
    if (!library) return -1;
    if (pybpe_check_library(library) < 0) {
        dlclose(library);
        return -1;
    }
    __atomic_store_n(&pybpe_imported_library, library, __ATOMIC_RELEASE);
    return 0;
}

/* After import_pybpe() this needs no Python. Before it, this imports pybpe, and leaves the thread's
 * exception as it was. Returns NULL if that fails. */
static inline void *pybpe_find_function(const char *name) {
    if (!__atomic_load_n(&pybpe_imported_library, __ATOMIC_ACQUIRE) && Py_IsInitialized()) {
        PyGILState_STATE gil = PyGILState_Ensure();
        PyObject *type, *value, *traceback;
        PyErr_Fetch(&type, &value, &traceback);
        import_pybpe();
        PyErr_Restore(type, value, traceback);
        PyGILState_Release(gil);
    }
    void *library = __atomic_load_n(&pybpe_imported_library, __ATOMIC_ACQUIRE);
    return library ? dlsym(library, name) : NULL;
}

#define PYBPE_IMPORTED(name)                                                                       \
    (__extension__({                                                                               \
        static void *known;                                                                        \
        void *function = __atomic_load_n(&known, __ATOMIC_RELAXED);                                \
        if (!function) {                                                                           \
            function = pybpe_find_function(#name);                                                 \
            __atomic_store_n(&known, function, __ATOMIC_RELAXED);                                  \
        }                                                                                          \
        function ? (__typeof__(name) *)function : name##_stand_in;                                 \
    }))

#include "pybpe_functions.h"
#endif
#endif
