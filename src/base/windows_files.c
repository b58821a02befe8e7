#include "base/windows_files.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <string.h>
#include <sys/stat.h>
#include <wchar.h>
#include <windows.h>

#include "base/file.h"

enum {
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
    RETRY_MILLISECONDS = 20,
    MAX_RETRIES = 250, // five seconds, as long as BOINC waits for its own files
};

static int errno_of(DWORD cause)
{
    switch (cause) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return ENOENT;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_ACCESS_DENIED:
        return EACCES;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_SHARING_VIOLATION:
        return EBUSY;
    case ERROR_LOCK_VIOLATION:
        return EWOULDBLOCK;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return ENAMETOOLONG;
    case ERROR_INVALID_NAME:
    case ERROR_NO_UNICODE_TRANSLATION:
        return EINVAL;
    default:
        return EIO;
    }
}

// What POSIX returns.
static int outcome(bool succeeded)
{
    if (!succeeded)
        errno = errno_of(GetLastError());
    return succeeded ? 0 : -1;
}

// A virus scanner or an indexer opens each new file for a moment. To replace such a file is
// "denied", so a change also waits on that.
static bool waited(int *retries, bool is_change)
{
    DWORD cause = GetLastError();
    bool is_held = cause == ERROR_SHARING_VIOLATION || (is_change && cause == ERROR_ACCESS_DENIED);
    if (!is_held || ++*retries > MAX_RETRIES)
        return false;
    Sleep(RETRY_MILLISECONDS);
    return true;
}

static bool widen(const char *text, wchar_t wide[PATH_SIZE])
{
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, wide, PATH_SIZE) > 0;
}

// Only a full path after \\?\ may be longer than 260 characters. A device such as NUL has \\.\.
static bool native_path(const char *path, wchar_t native[PATH_SIZE])
{
    wchar_t given[PATH_SIZE], full[PATH_SIZE];
    DWORD length = widen(path, given) ? GetFullPathNameW(given, PATH_SIZE, full, NULL) : 0;
    if (!*path)
        SetLastError(ERROR_FILE_NOT_FOUND);
    if (length == 0)
        return false;
    if (length + wcslen(L"\\\\?\\UNC") >= PATH_SIZE) {
        SetLastError(ERROR_FILENAME_EXCED_RANGE);
        return false;
    }
    bool has_drive = full[0] != '\\';
    bool is_share = !has_drive && !(wcschr(L"?.", full[2]) && full[3] == '\\');
    wcscpy(native, has_drive ? L"\\\\?\\" : is_share ? L"\\\\?\\UNC" : L"");
    wcscat(native, full + is_share);
    return true;
}

static HANDLE open_handle(const char *path, DWORD rights, DWORD creation, DWORD flags)
{
    wchar_t native[PATH_SIZE];
    HANDLE file = INVALID_HANDLE_VALUE;
    int retries = 0;
    if (native_path(path, native))
        do
            file = CreateFileW(native, rights, SHARE_ALL, NULL, creation, flags, NULL);
        while (file == INVALID_HANDLE_VALUE && waited(&retries, false));
    (void)outcome(file != INVALID_HANDLE_VALUE);
    return file;
}

// Without FILE_FLAG_BACKUP_SEMANTICS a directory does not open.
static HANDLE open_to_ask(const char *path, DWORD flags)
{
    return open_handle(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags);
}

// file.c creates only new files, and truncates only devices.
int windows_open(const char *path, int flags, ...)
{
    bool writes = flags & O_WRONLY;
    HANDLE file = open_handle(path, writes ? GENERIC_WRITE | FILE_READ_ATTRIBUTES : GENERIC_READ,
                              flags & O_CREAT ? CREATE_NEW : OPEN_EXISTING,
                              writes ? FILE_ATTRIBUTE_NORMAL : FILE_FLAG_BACKUP_SEMANTICS);
    if (file == INVALID_HANDLE_VALUE)
        return -1;
    int descriptor = _open_osfhandle((intptr_t)file, O_BINARY | (writes ? O_WRONLY : O_RDONLY));
    if (descriptor < 0)
        CloseHandle(file);
    return descriptor;
}

static int status_of(HANDLE file, struct windows_stat *status)
{
    BY_HANDLE_FILE_INFORMATION facts;
    if (GetFileType(file) != FILE_TYPE_DISK) { // it has no number, so it equals only itself
        *status = (struct windows_stat){.st_mode = S_IFCHR, .st_ino = (uintptr_t)file};
        return 0;
    }
    if (!GetFileInformationByHandle(file, &facts))
        return outcome(false);
    *status = (struct windows_stat){
        .st_mode = facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? S_IFDIR : S_IFREG,
        .st_size = (int64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow,
        .st_dev = 1 + (uint64_t)facts.dwVolumeSerialNumber,
        .st_ino = (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow};
    return 0;
}

int windows_stat(const char *path, struct windows_stat *status)
{
    HANDLE file = open_to_ask(path, 0);
    if (file == INVALID_HANDLE_VALUE)
        return -1;
    int result = status_of(file, status);
    CloseHandle(file);
    return result;
}

static HANDLE handle_of(int descriptor)
{
    intptr_t handle = _get_osfhandle(descriptor);
    return (HANDLE)handle;
}

int windows_fstat(int descriptor, struct windows_stat *status)
{
    return status_of(handle_of(descriptor), status);
}

// As the C library's, this asks only the read-only attribute, which no other program can hold up.
int windows_access(const char *path, int mode)
{
    wchar_t native[PATH_SIZE];
    return native_path(path, native) ? _waccess(native, mode) : outcome(false);
}

int windows_mkdir(const char *path)
{
    wchar_t native[PATH_SIZE];
    return outcome(native_path(path, native) && CreateDirectoryW(native, NULL));
}

int windows_rename(const char *from, const char *to)
{
    wchar_t source[PATH_SIZE], target[PATH_SIZE];
    if (!native_path(from, source) || !native_path(to, target))
        return outcome(false);
    int retries = 0;
    while (!MoveFileExW(source, target, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH))
        if (!waited(&retries, true))
            return outcome(false);
    return 0;
}

int windows_unlink(const char *path)
{
    wchar_t native[PATH_SIZE];
    if (!native_path(path, native))
        return outcome(false);
    int retries = 0;
    while (!DeleteFileW(native))
        if (!waited(&retries, false))
            return outcome(false);
    return 0;
}

// Windows' locks bar reading, so this one is on a byte that no file reaches.
int windows_lock(int descriptor)
{
    OVERLAPPED place = {.OffsetHigh = 1U << 30};
    return outcome(LockFileEx(handle_of(descriptor),
                              LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                              &place));
}

// Gives the end of the chain at once, and fails if no file is there.
int windows_readlink(const char *path, char *target, size_t size)
{
    FILE_ATTRIBUTE_TAG_INFO kind;
    HANDLE file = open_to_ask(path, FILE_FLAG_OPEN_REPARSE_POINT);
    if (file == INVALID_HANDLE_VALUE)
        return -1;
    bool is_link = GetFileInformationByHandleEx(file, FileAttributeTagInfo, &kind, sizeof kind) &&
                   kind.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
                   kind.ReparseTag == IO_REPARSE_TAG_SYMLINK;
    CloseHandle(file);
    if (!is_link || (file = open_to_ask(path, 0)) == INVALID_HANDLE_VALUE)
        return -1;
    wchar_t native[PATH_SIZE];
    DWORD length = GetFinalPathNameByHandleW(file, native, PATH_SIZE, 0);
    CloseHandle(file);
    if (length == 0 || length >= PATH_SIZE)
        return -1;
    return WideCharToMultiByte(CP_UTF8, 0, native, -1, target, (int)size, NULL, NULL) - 1;
}

char *realpath(const char *path, char *resolved)
{
    wchar_t given[PATH_SIZE], full[PATH_SIZE];
    char text[PATH_SIZE];
    DWORD length =
        !resolved && widen(path, given) ? GetFullPathNameW(given, PATH_SIZE, full, NULL) : 0;
    bool fits = length > 0 && length < PATH_SIZE &&
                WideCharToMultiByte(CP_UTF8, 0, full, -1, text, PATH_SIZE, NULL, NULL) > 0;
    return fits ? strdup(text) : NULL;
}

int root_length(const char *path)
{
    if (path[0] && path[1] == ':')
        return 2 + is_separator(path[2]);
    if (!is_separator(path[0]) || !is_separator(path[1]))
        return is_separator(path[0]);
    int length = 2; // \\?\C:\ has the same form as a share
    for (int parts = _strnicmp(path, "\\\\?\\UNC\\", 8) == 0 ? 4 : 2; parts && path[length];
         length++)
        parts -= is_separator(path[length]);
    return length;
}

bool same_name(const char *one, const char *other)
{
    wchar_t first[PATH_SIZE], second[PATH_SIZE];
    return widen(one, first) && widen(other, second) &&
           CompareStringOrdinal(first, -1, second, -1, TRUE) == CSTR_EQUAL;
}
