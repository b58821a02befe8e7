// The POSIX calls that file.c makes, for Windows. Paths are UTF-8 and of any length, an open file
// can be renamed or removed, and a call waits for a file that another program holds.
#ifndef STARSIFT_BASE_WINDOWS_FILES_H
#define STARSIFT_BASE_WINDOWS_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct windows_stat {
    mode_t st_mode;
    int64_t st_size;
    uint64_t st_dev, st_ino;
};

int windows_open(const char *path, int flags, ...);
int windows_stat(const char *path, struct windows_stat *status);
int windows_fstat(int descriptor, struct windows_stat *status);
int windows_access(const char *path, int mode);
int windows_mkdir(const char *path);
int windows_rename(const char *from, const char *to);
int windows_unlink(const char *path);
int windows_lock(int descriptor);
int windows_readlink(const char *path, char *target, size_t size);

// Of \, C:, C:\ or \\server\share\; 0 for a relative path.
int root_length(const char *path);
bool same_name(const char *one, const char *other);
#define is_separator(c) ((c) == '/' || (c) == '\\')

#ifdef RENAME_FILE_CALLS
#undef stat
#undef fstat
#undef access
#define open windows_open
#define stat windows_stat
#define lstat windows_stat // file.c follows links first
#define fstat windows_fstat
#define access windows_access
#define mkdir(path, permissions) windows_mkdir(path)
#define rename windows_rename
#define unlink windows_unlink
#define flock(descriptor, how) windows_lock(descriptor)
#define readlink windows_readlink
#define read(descriptor, bytes, size) _read(descriptor, bytes, (unsigned)MIN(size, INT_MAX))
#define fsync _commit
#define fcntl(descriptor, duplicate, least) _dup(descriptor)
#define fchmod(descriptor, permissions) 0 // a file takes its directory's
enum { O_CLOEXEC = 0, O_NOFOLLOW = 0, O_NONBLOCK = 0, O_DIRECTORY = 0 };
#endif

#endif
