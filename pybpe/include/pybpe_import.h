/* pybpe.h for Python extensions: the functions are those of the installed pybpe, so there is
 * nothing to link. Call import_pybpe() when your module starts. Cython code gets this through
 * `cimport pybpe.capi`. */
#ifndef PYBPE_IMPORT_H
#define PYBPE_IMPORT_H

#include <Python.h>

#include "pybpe.h"

#ifndef PYBPE_BUILDING_CORE
/* ---- What differs between systems and compilers ---------------------------------------------- */

#ifdef _WIN32
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

/* The library, once it has been checked. All the files of one extension share this. */
__declspec(selectany) void *pybpe_imported_library = NULL;

static inline void *pybpe_open_library(PyObject *file) {
    wchar_t *path = PyUnicode_AsWideCharString(file, NULL);
    void *library = path ? (void *)LoadLibraryW(path) : NULL;
    PyMem_Free(path);
    return library;
}

static inline void pybpe_close_library(void *library) { FreeLibrary((HMODULE)library); }

static inline void *pybpe_symbol(void *library, const char *name) {
    return (void *)GetProcAddress((HMODULE)library, name);
}
#else
#include <dlfcn.h>

/* The library, once it has been checked. All the files of one extension share this. */
__attribute__((weak, visibility("hidden"))) void *pybpe_imported_library;

static inline void *pybpe_open_library(PyObject *file) {
    PyObject *path = PyUnicode_EncodeFSDefault(file);
    void *library = path ? dlopen(PyBytes_AsString(path), RTLD_NOW) : NULL;
    Py_XDECREF(path);
    return library;
}

static inline void pybpe_close_library(void *library) { dlclose(library); }
static inline void *pybpe_symbol(void *library, const char *name) { return dlsym(library, name); }
#endif

#ifdef _MSC_VER
#define PYBPE_ACQUIRE(place) ReadPointerAcquire(place)
#define PYBPE_RELEASE(place, value) WritePointerRelease(place, value)
#else
#define PYBPE_ACQUIRE(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define PYBPE_RELEASE(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#endif

/* ---- Importing ------------------------------------------------------------------------------- */

/* The first function of this header that `library` lacks, or NULL. */
static inline const char *pybpe_missing_function(void *library) {
#define PYBPE_FUNCTION(Result, name, parameters, result)                                           \
    if (!pybpe_symbol(library, #name)) return #name;
#define PYBPE_STATUS_FUNCTION(name, parameters) PYBPE_FUNCTION(pybpe_status, name, , )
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
    const char *installed = ((const char *(*)(void))pybpe_symbol(library, "pybpe_version"))();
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
    void *library = file ? pybpe_open_library(file) : NULL;
    if (!library) {
        PyErr_Clear();
        PyErr_Format(PyExc_ImportError, "pybpe._core cannot be opened as a library: %V", file,
                     "it has no file");
    }
    Py_XDECREF(file);
    Py_DECREF(core);
    if (!library) return -1;
    if (pybpe_check_library(library) < 0) {
        pybpe_close_library(library);
        return -1;
    }
    PYBPE_RELEASE(&pybpe_imported_library, library);
    return 0;
}

/* ---- Calling --------------------------------------------------------------------------------- */

/* After import_pybpe() this needs no Python. Before it, this imports pybpe, and leaves the thread's
 * exception as it was. Returns NULL if that fails. */
static inline void *pybpe_find_function(const char *name) {
    if (!PYBPE_ACQUIRE(&pybpe_imported_library) && Py_IsInitialized()) {
        PyGILState_STATE gil = PyGILState_Ensure();
        PyObject *type, *value, *traceback;
        PyErr_Fetch(&type, &value, &traceback);
        import_pybpe();
        PyErr_Restore(type, value, traceback);
        PyGILState_Release(gil);
    }
    void *library = PYBPE_ACQUIRE(&pybpe_imported_library);
    return library ? pybpe_symbol(library, name) : NULL;
}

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

/* For each function, NAME_imported() gives the library's or, in a module that goes on without a
 * successful import_pybpe(), a stand-in that fails. The sizeof checks the table against pybpe.h. */
#define PYBPE_DEFINE(Result, name, parameters, statement)                                          \
    typedef Result name##_type parameters;                                                         \
    static inline Result name##_stand_in parameters { statement; }                                 \
    static inline name##_type *name##_imported(void) {                                             \
        static void *known;                                                                        \
        void *function = PYBPE_ACQUIRE(&known);                                                    \
        if (!function) {                                                                           \
            function = pybpe_find_function(#name);                                                 \
            PYBPE_RELEASE(&known, function);                                                       \
        }                                                                                          \
        (void)sizeof(&name == &name##_stand_in);                                                   \
        return function ? (name##_type *)function : name##_stand_in;                               \
    }
#define PYBPE_FUNCTION(Result, name, parameters, result)                                           \
    PYBPE_DEFINE(Result, name, parameters, return result)
#define PYBPE_STATUS_FUNCTION(name, parameters)                                                    \
    PYBPE_FUNCTION(pybpe_status, name, parameters, pybpe_not_imported(error))
#define PYBPE_DESTRUCTOR(name, Object) PYBPE_DEFINE(void, name, (Object * object), return)
#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#endif
#include "pybpe_table.h"
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif
#undef PYBPE_DEFINE
#undef PYBPE_STATUS_FUNCTION
#undef PYBPE_FUNCTION
#undef PYBPE_DESTRUCTOR

#include "pybpe_functions.h"
#endif
#endif
