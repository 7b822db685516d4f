/* The platform layer on Windows. */
#include "base/platform.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <windows.h>

_Static_assert(sizeof(Mutex) == sizeof(SRWLOCK), "a Mutex is an SRWLOCK");
_Static_assert(sizeof(Condition) == sizeof(CONDITION_VARIABLE), "and so for a Condition");
_Static_assert(sizeof(Once) == sizeof(INIT_ONCE), "and so for a Once");

/* ---- Threads --------------------------------------------------------------------------------- */

typedef struct {
    void *(*run)(void *);
    void *argument;
} ThreadStart;

static unsigned __stdcall enter_thread(void *allocated) {
    ThreadStart start = *(ThreadStart *)allocated;
    free(allocated);
    start.run(start.argument);
    return 0;
}

bool pb_start_thread(Thread *thread, void *(*run)(void *), void *argument) {
    ThreadStart *start = malloc(sizeof *start);
    if (!start) return false;
    *start = (ThreadStart){run, argument};
    thread->pointer = (HANDLE)_beginthreadex(NULL, 0, enter_thread, start, 0, NULL);
    if (!thread->pointer) free(start);
    return thread->pointer != NULL;
}

void pb_join_thread(Thread thread) {
    WaitForSingleObject(thread.pointer, INFINITE);
    CloseHandle(thread.pointer);
}

/* Pins this DLL, so that FreeLibrary cannot unmap the code that the thread is running. */
bool pb_start_background_thread(Thread *thread, void *(*run)(void *), void *argument) {
    static const wchar_t inside_this_module;
    DWORD flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    HMODULE module;
    return GetModuleHandleExW(flags, &inside_this_module, &module) &&
           pb_start_thread(thread, run, argument);
}

size_t pb_allowed_cores(void) {
    DWORD_PTR allowed, all;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed != all)
        return (size_t)__builtin_popcountll(allowed);
    DWORD active = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return active > 0 ? active : 1;
}

void pb_yield_thread(void) { SwitchToThread(); }

void pb_run_once(Once *once, void (*run)(void)) {
    BOOL is_first;
    if (!InitOnceBeginInitialize((INIT_ONCE *)once, 0, &is_first, NULL) || !is_first) return;
    run();
    InitOnceComplete((INIT_ONCE *)once, 0, NULL);
}

bool pb_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)before;
    (void)in_parent;
    (void)in_child;
    return true;
}

bool pb_on_unload(void (*run)(void)) {
    (void)run;
    return true;
}

/* ---- Mutexes and condition variables --------------------------------------------------------- */

void pb_mutex_init(Mutex *mutex) { InitializeSRWLock((SRWLOCK *)mutex); }
void pb_mutex_destroy(Mutex *mutex) { (void)mutex; }
void pb_mutex_lock(Mutex *mutex) { AcquireSRWLockExclusive((SRWLOCK *)mutex); }
bool pb_mutex_try_lock(Mutex *mutex) { return TryAcquireSRWLockExclusive((SRWLOCK *)mutex); }
void pb_mutex_unlock(Mutex *mutex) { ReleaseSRWLockExclusive((SRWLOCK *)mutex); }

void pb_condition_init(Condition *condition) {
    InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}

void pb_condition_destroy(Condition *condition) { (void)condition; }

void pb_condition_signal(Condition *condition) {
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void pb_condition_broadcast(Condition *condition) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

void pb_condition_wait(Condition *condition, Mutex *mutex) {
    pb_condition_wait_for(condition, mutex, INFINITE);
}

bool pb_condition_wait_for(Condition *condition, Mutex *mutex, uint32_t milliseconds) {
    return SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex,
                                     milliseconds, 0);
}

/* ---- The clock ------------------------------------------------------------------------------- */

uint64_t pb_clock_nanoseconds(void) {
    enum { NANOSECONDS_A_SECOND = 1000 * 1000 * 1000 };
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    /* Whole seconds are taken apart, because the product of the whole count would overflow. */
    uint64_t seconds = (uint64_t)(ticks.QuadPart / frequency.QuadPart);
    uint64_t rest = (uint64_t)(ticks.QuadPart % frequency.QuadPart);
    return seconds * NANOSECONDS_A_SECOND +
           rest * NANOSECONDS_A_SECOND / (uint64_t)frequency.QuadPart;
}

/* ---- Pages of memory ------------------------------------------------------------------------- */

void *pb_map_pages(size_t size) {
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void pb_unmap_pages(void *pages, size_t size) {
    (void)size;
    VirtualFree(pages, 0, MEM_RELEASE);
}

void *pb_remap_pages(void *pages, size_t size, size_t new_size) {
    (void)pages;
    (void)size;
    (void)new_size;
    return NULL;
}

void pb_prefer_huge_pages(void *block, size_t size) {
    (void)block;
    (void)size;
}

/* ---- Files ----------------------------------------------------------------------------------- */

enum { LONGEST_PATH = 4096 };

/* Windows' narrow functions would read a path in the system's code page, not as UTF-8. */
static bool widen(const char *path, wchar_t wide[LONGEST_PATH]) {
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, LONGEST_PATH) > 0)
        return true;
    errno = GetLastError() == ERROR_INSUFFICIENT_BUFFER ? ENAMETOOLONG : EILSEQ;
    return false;
}

/* Windows would report only that access is denied. */
static bool refuse_folder(const wchar_t *path) {
    DWORD attributes = GetFileAttributesW(path);
    if (attributes == INVALID_FILE_ATTRIBUTES || !(attributes & FILE_ATTRIBUTE_DIRECTORY))
        return true;
    errno = EISDIR;
    return false;
}

FILE *pb_open_file(const char *path) {
    wchar_t wide[LONGEST_PATH];
    return widen(path, wide) && refuse_folder(wide) ? _wfopen(wide, L"rb") : NULL;
}

bool pb_file_size(FILE *stream, uint64_t *size) {
    struct _stat64 status;
    if (_fstat64(_fileno(stream), &status) != 0) return false;
    if ((status.st_mode & _S_IFMT) != _S_IFREG) {
        errno = ESPIPE;
        return false;
    }
    *size = (uint64_t)status.st_size;
    return true;
}

/* The older of Windows' two C libraries does not know fopen's mode "x". */
FILE *pb_create_file(const char *path) {
    wchar_t wide[LONGEST_PATH];
    if (!widen(path, wide)) return NULL;
    int descriptor = _wopen(wide, _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY, _S_IREAD | _S_IWRITE);
    if (descriptor < 0) return NULL;
    FILE *stream = _fdopen(descriptor, "wb");
    if (!stream) _close(descriptor);
    return stream;
}

bool pb_sync_file(FILE *stream) { return fflush(stream) == 0 && _commit(_fileno(stream)) == 0; }

bool pb_replace_file(const char *from, const char *to) {
    wchar_t wide_from[LONGEST_PATH], wide_to[LONGEST_PATH];
    if (!widen(from, wide_from) || !widen(to, wide_to) || !refuse_folder(wide_to)) return false;
    if (MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING)) return true;
    errno = EACCES; /* the file is read-only, or a program has it open */
    return false;
}

void pb_remove_file(const char *path) {
    wchar_t wide[LONGEST_PATH];
    if (widen(path, wide)) _wremove(wide);
}

#endif
