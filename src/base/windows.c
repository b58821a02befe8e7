// system.h and windows_libc.h for Windows.
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <io.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

// These need windows.h.
#include <ntsecapi.h>
#include <shellapi.h>

void *memmem(const void *bytes, size_t size, const void *sought, size_t sought_size)
{
    for (size_t i = 0; i + sought_size <= size; i++)
        if (memcmp((const char *)bytes + i, sought, sought_size) == 0)
            return (void *)((uintptr_t)bytes + i);
    return NULL;
}

char *strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

double system_seconds(void)
{
    LARGE_INTEGER now, per_second;
    QueryPerformanceCounter(&now); // neither can fail
    QueryPerformanceFrequency(&per_second);
    return (double)now.QuadPart / (double)per_second.QuadPart;
}

// Here clock() gives the time since the start, however little of it an idle task got.
double system_cpu_seconds(void)
{
    FILETIME unused, user = {0};
    GetProcessTimes(GetCurrentProcess(), &unused, &unused, &unused, &user);
    return 1e-7 * (0x1p32 * user.dwHighDateTime + user.dwLowDateTime);
}

// Sleep lasts until a tick of 15.6 ms, which is a hundred short launches of a GPU. Windows has had
// finer timers since 2018.
void system_sleep(double seconds)
{
    const DWORD high_resolution = 2;
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, high_resolution, TIMER_ALL_ACCESS);
    LARGE_INTEGER due = {.QuadPart = -1 - (LONGLONG)(1e7 * seconds)}; // from now, in 100 ns
    if (timer && SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep((DWORD)(1e3 * seconds + 0.999));
    if (timer)
        CloseHandle(timer);
}

// At most 64: those of the process's own group of processors.
int system_core_count(void)
{
    DWORD_PTR allowed = 0, all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    return allowed ? __builtin_popcountll(allowed) : 1;
}

struct thread {
    void *(*work)(void *);
    void *argument;
    int priority;
    fenv_t arithmetic;
};

// A new thread inherits neither. MinGW's exp and log use the x87 unit, whose precision in a new
// thread is not the first thread's, so results would depend on who computed them.
static void *run_thread(void *start)
{
    struct thread thread = *(struct thread *)start;
    free(start);
    SetThreadPriority(GetCurrentThread(), thread.priority);
    fesetenv(&thread.arithmetic);
    return thread.work(thread.argument);
}

// The size of every stack is given to the linker.
int thread_start(pthread_t *thread, void *(*work)(void *), void *argument)
{
    struct thread *start = malloc(sizeof *start);
    if (!start)
        return ENOMEM;
    *start = (struct thread){work, argument, .priority = GetThreadPriority(GetCurrentThread())};
    fegetenv(&start->arithmetic);
    int failure = pthread_create(thread, NULL, run_thread, start);
    if (failure)
        free(start);
    return failure;
}

bool system_random_seed(uint64_t *seed, struct starsift_error *error)
{
    return RtlGenRandom(seed, sizeof *seed) ||
           fail(error, STARSIFT_OUT_OF_MEMORY, "the system gives no random seed");
}

// The usual search would take a library from any folder that a user happens to work in.
bool library_load(struct library library, const struct symbol *symbols, size_t symbol_count,
                  struct starsift_error *error)
{
    char name[MAX_PATH];
    (void)snprintf(name, sizeof name, "%s.dll",
                   strcmp(library.name, "cuda") == 0 ? "nvcuda" : library.name);
    SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS); // or a broken one opens a dialogue
    HMODULE module = LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    DWORD cause = GetLastError();
    if (!module && cause == ERROR_MOD_NOT_FOUND)
        return fail(error, STARSIFT_BAD_INPUT, "%s, or a library that it needs, is missing", name);
    if (!module)
        return fail(error, STARSIFT_BAD_INPUT, "%s: Windows error %lu", name, cause);
    for (size_t i = 0; i < symbol_count; i++) {
        FARPROC address = GetProcAddress(module, symbols[i].name);
        if (!address)
            return fail(error, STARSIFT_BAD_INPUT, "%s lacks %s", name, symbols[i].name);
        memcpy(symbols[i].destination, &address, sizeof address);
    }
    return true;
}

void library_search_slot(void)
{
    wchar_t slot[MAX_PATH]; // a process cannot start in a longer one
    DWORD length = GetCurrentDirectoryW(MAX_PATH, slot);
    if (length > 0 && length < MAX_PATH)
        SetDllDirectoryW(slot);
}

// They last as long as the process, as main's own do.
char **system_arguments(char **argv, struct starsift_error *error)
{
    int count = 0;
    wchar_t **words = CommandLineToArgvW(GetCommandLineW(), &count);
    if (!words) {
        error_set(error, STARSIFT_OUT_OF_MEMORY, "out of memory for the command line");
        return NULL;
    }
    argv = allocate((size_t)count + 1, sizeof *argv, error);
    bool whole = argv != NULL;
    for (int i = 0; whole && i < count; i++) {
        size_t size = 3 * wcslen(words[i]) + 1;
        whole = (argv[i] = allocate(size, 1, error)) != NULL;
        if (whole)
            WideCharToMultiByte(CP_UTF8, 0, words[i], -1, argv[i], (int)size, NULL, NULL);
    }
    LocalFree(words);
    return whole ? argv : NULL;
}

bool system_set_variable(const char *name, const char *value, bool replaces)
{
    return (!replaces && getenv(name)) || _putenv_s(name, value) == 0;
}

static UINT shells_code_page;

static void restore_code_page(void)
{
    (void)fflush(NULL);
    SetConsoleOutputCP(shells_code_page);
}

void system_prepare_streams(void)
{
    (void)_setmode(_fileno(stdout), O_BINARY);
    (void)_setmode(_fileno(stderr), O_BINARY);
    if (!shells_code_page && (shells_code_page = GetConsoleOutputCP()) != 0 &&
        atexit(restore_code_page) == 0)
        SetConsoleOutputCP(CP_UTF8);
}

bool system_sync(FILE *stream)
{
    return _commit(_fileno(stream)) == 0;
}

int system_terminal_columns(void)
{
    HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
    CONSOLE_SCREEN_BUFFER_INFO screen;
    DWORD mode = 0;
    bool can_erase = GetConsoleMode(console, &mode) &&
                     SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) &&
                     GetConsoleScreenBufferInfo(console, &screen);
    return can_erase ? screen.srWindow.Right - screen.srWindow.Left + 1 : 0;
}

static atomic_bool stop_requested;

// This has a thread of its own. When a console closes or the system shuts down, the process ends
// as soon as it returns. A service also hears of every user who logs off.
static BOOL WINAPI request_stop(DWORD event)
{
    if (event != CTRL_LOGOFF_EVENT)
        stop_requested = true;
    if (event == CTRL_CLOSE_EVENT || event == CTRL_SHUTDOWN_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

void system_catch_stop_requests(void)
{
    SetConsoleCtrlHandler(request_stop, TRUE);
}

bool system_stop_requested(void)
{
    return stop_requested;
}

// There are none.
void system_hold_alarms(void)
{
}

static atomic_int driver_calls;
static const char *crash_line;
static int crash_status;

void system_enter_driver(void)
{
    driver_calls++;
}

void system_leave_driver(void)
{
    driver_calls--;
}

static LPTOP_LEVEL_EXCEPTION_FILTER usual_way;

static LONG WINAPI on_crash(EXCEPTION_POINTERS *cause)
{
    if (driver_calls > 0) {
        (void)fputs(crash_line, stderr);
        (void)fflush(stderr);
        TerminateProcess(GetCurrentProcess(), (UINT)crash_status);
    }
    return usual_way ? usual_way(cause) : EXCEPTION_CONTINUE_SEARCH;
}

void system_explain_driver_crashes(const char *line, int status)
{
    crash_line = line;
    crash_status = status;
    usual_way = SetUnhandledExceptionFilter(on_crash);
}
