#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/utf8.h"

#ifdef _WIN32
#define RENAME_FILE_CALLS
#include "base/windows_files.h"
#else
#include <sys/file.h>
#define is_separator(c) ((c) == '/')
#define root_length(path) is_separator(*(path))
#define same_name(one, other) (strcmp(one, other) == 0)
#endif

enum {
    READ_BYTES = 1 << 16, // at a time, where the size is not known
    MAX_LINKS = 40,       // in a chain; Linux's own limit
    MAX_WRITERS = 16,     // of one file at once; so also the most temporaries it can have
    MAX_NAME_KEPT = 200,  // bytes of a file's name in its temporary's, which must fit in 255
    TEMPORARY_SIZE = PATH_SIZE + 32,
    ALL_PERMISSIONS = S_IRWXU | S_IRWXG | S_IRWXO,
    NEW_FILE_PERMISSIONS = 0666, // before the umask
};

static bool cannot_read(const char *path, struct starsift_error *error)
{
    return fail(error, STARSIFT_BAD_INPUT, "%s: cannot read: %s", path, strerror(errno));
}

static bool cannot_write(const char *path, struct starsift_error *error)
{
    return fail(error, STARSIFT_CANNOT_WRITE, "%s: cannot write: %s", path, strerror(errno));
}

static bool too_long(const char *path, size_t max_size, struct starsift_error *error)
{
    error_set(error, STARSIFT_BAD_INPUT, "%s: is longer than the limit of %zu bytes", path,
              max_size);
    errno = EFBIG;
    return false;
}

// Memory ran out. If the rest of a pipe is past the limit anyway, that is the better cause to give.
static bool refuse_rest(int descriptor, const char *path, size_t room, size_t max_size,
                        struct starsift_error *error)
{
    char discarded[READ_BYTES];
    for (ssize_t count; (count = read(descriptor, discarded, sizeof discarded)) > 0;) {
        if ((size_t)count > room)
            return too_long(path, max_size, error);
        room -= (size_t)count;
    }
    return fail(error, error->status, "%s: %s", path, error->message);
}

static bool read_all(int descriptor, const char *path, size_t max_size,
                     struct file_content *content, struct starsift_error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return cannot_read(path, error);
    if (S_ISDIR(status.st_mode))
        return fail(error, STARSIFT_BAD_INPUT, "%s: is a directory, not a file", path);
    if ((uintmax_t)status.st_size > max_size)
        return too_long(path, max_size, error);

    size_t capacity = 0;
    size_t expected = status.st_size > 0 ? (size_t)status.st_size : READ_BYTES;
    while (content->size <= max_size) {
        // One spare byte finds the end of the file, and then holds the NUL.
        size_t wanted = 1 + (content->size > expected ? content->size : expected);
        if (!RESERVE(content->bytes, capacity, wanted, error))
            return refuse_rest(descriptor, path, max_size - content->size, max_size, error);
        char *bytes = content->bytes;
        ssize_t count = read(descriptor, bytes + content->size, capacity - content->size);
        if (count == 0) {
            bytes[content->size] = '\0';
            return true;
        }
        if (count > 0)
            content->size += (size_t)count;
        else if (errno != EINTR)
            return cannot_read(path, error);
    }
    return too_long(path, max_size, error);
}

bool file_read(const char *path, size_t max_size, struct file_content *content,
               struct starsift_error *error)
{
    *content = (struct file_content){0};
    errno = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cannot_read(path, error);
    bool whole = read_all(descriptor, path, max_size, content, error);
    (void)close(descriptor);
    if (!whole) {
        free(content->bytes);
        *content = (struct file_content){0};
    }
    return whole;
}

FILE *file_open(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "rb");
    if (!stream && descriptor >= 0)
        (void)close(descriptor);
    return stream;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_missing(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? S_ISDIR(status.st_mode) : errno == ENOENT || errno == ENOTDIR;
}

bool file_is_ordinary(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

// Like the system calls, this and the next helpers that take no error leave their cause in errno.
static bool join(char joined[PATH_SIZE], const char *head, int head_length, const char *tail)
{
    if (snprintf(joined, PATH_SIZE, "%.*s%s", head_length, head, tail) < PATH_SIZE)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

int path_directory_length(const char *path)
{
    int length = (int)strlen(path);
    while (length > root_length(path) && !is_separator(path[length - 1]))
        length--;
    return length;
}

bool path_is_absolute(const char *path)
{
    return root_length(path) > 0;
}

static bool make_one_directory(const char *path)
{
    struct stat status;
    if (mkdir(path, ALL_PERMISSIONS) == 0)
        return true;
    int cause = errno == EEXIST ? ENOTDIR : errno;
    bool is_directory = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    errno = cause;
    return is_directory;
}

bool directory_make(const char *path, struct starsift_error *error)
{
    char parent[PATH_SIZE];
    bool made = true;
    for (int length = root_length(path); made && path[length]; length++)
        if (length > root_length(path) && is_separator(path[length]))
            made = join(parent, path, length, "") && make_one_directory(parent);
    if (made && make_one_directory(path))
        return true;
    return fail(error, STARSIFT_CANNOT_WRITE, "%s: cannot make the directory: %s", path,
                strerror(errno));
}

bool file_rename(const char *from, const char *to, struct starsift_error *error)
{
    return rename(from, to) == 0 || cannot_write(to, error);
}

static bool same_inode(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static bool is_at(const struct stat *file, const char *path)
{
    struct stat named;
    return lstat(path, &named) == 0 && same_inode(file, &named);
}

static void name_temporary(char temporary[TEMPORARY_SIZE], const char *path, int writer)
{
    int length = path_directory_length(path);
    int kept = (int)strnlen(path + length, MAX_NAME_KEPT);
    while (kept > 0 && is_utf8_continuation(path[length + kept])) // some systems refuse a half
        kept--;
    (void)snprintf(temporary, TEMPORARY_SIZE, "%.*s.%.*s.partial%d", length, path, kept,
                   path + length, writer);
}

// A writer holds a lock on its temporary until it has renamed or removed it. The lock dies with
// the process, which tells a leftover from a file in use. Where there are no locks, all are free.
static bool claim(int descriptor, const char *temporary)
{
    struct stat status;
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return false;
    return fstat(descriptor, &status) == 0 && is_at(&status, temporary);
}

static void remove_leftovers(const char *path)
{
    for (int writer = 0; writer < MAX_WRITERS; writer++) {
        char temporary[TEMPORARY_SIZE];
        name_temporary(temporary, path, writer);
        int descriptor = open(temporary, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (descriptor < 0)
            continue;
        if (claim(descriptor, temporary))
            (void)unlink(temporary);
        (void)close(descriptor);
    }
}

bool file_remove(const char *path, struct starsift_error *error)
{
    remove_leftovers(path);
    if (unlink(path) == 0 || !file_exists(path))
        return true;
    return fail(error, STARSIFT_CANNOT_WRITE, "%s: cannot remove: %s", path, strerror(errno));
}

static int open_temporary(const char *path, char temporary[TEMPORARY_SIZE])
{
    remove_leftovers(path);
    for (int writer = 0; writer < MAX_WRITERS; writer++) {
        name_temporary(temporary, path, writer);
        int descriptor =
            open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_PERMISSIONS);
        if (descriptor < 0 && errno == EEXIST)
            continue;
        if (descriptor < 0 || claim(descriptor, temporary))
            return descriptor;
        (void)close(descriptor); // another writer took it for a leftover
    }
    errno = EBUSY;
    return -1;
}

// Unlike realpath, this also follows a link to a file that is yet to be made.
static bool follow_links(const char *path, char target[PATH_SIZE])
{
    if (!join(target, "", 0, path))
        return false;
    for (int links = 0; links < MAX_LINKS; links++) {
        char link[PATH_SIZE] = "", next[PATH_SIZE];
        if (readlink(target, link, sizeof link - 1) < 0)
            return true;
        if (!join(next, target, path_is_absolute(link) ? 0 : path_directory_length(target), link))
            return false;
        memcpy(target, next, PATH_SIZE);
    }
    errno = ELOOP;
    return false;
}

// Opening a standard stream anew would lose its place in a file, and fails for a socket.
static int standard_stream_of(const struct stat *file)
{
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        struct stat status;
        if (fstat(descriptor, &status) == 0 && same_inode(file, &status))
            return descriptor;
    }
    return -1;
}

// Leaves `temporary` alone if the file is written directly.
static int open_for_writing(const char *path, const char *target, char temporary[TEMPORARY_SIZE])
{
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT && path[0] ? open_temporary(target, temporary) : -1;
    int standard_stream = standard_stream_of(&old);
    if (standard_stream >= 0)
        return fcntl(standard_stream, F_DUPFD_CLOEXEC, 0);
    if (!S_ISREG(old.st_mode) || !is_at(&old, target))
        return open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (access(target, W_OK) != 0)
        return -1;
    int descriptor = open_temporary(target, temporary);
    if (descriptor >= 0)
        (void)fchmod(descriptor, old.st_mode & ALL_PERMISSIONS); // not all file systems keep any
    return descriptor;
}

bool output_open(struct output *output, const char *path, struct starsift_error *error)
{
    *output = (struct output){0};
    char target[PATH_SIZE], temporary[TEMPORARY_SIZE] = "";
    int descriptor = follow_links(path, target) ? open_for_writing(path, target, temporary) : -1;
    if (descriptor < 0)
        return cannot_write(path, error);

    output->path = strdup(temporary[0] ? target : path);
    output->temporary_path = temporary[0] ? strdup(temporary) : NULL;
    if (output->path && (output->temporary_path || !temporary[0]))
        output->stream = fdopen(descriptor, "wb");
    if (output->stream)
        return true;
    (void)cannot_write(path, error);
    if (temporary[0])
        (void)unlink(temporary);
    (void)close(descriptor);
    output_abandon(output);
    return false;
}

// Makes a rename outlast a power cut. Some file systems cannot, and the file is whole regardless.
static void sync_directory_of(const char *path)
{
    char directory[PATH_SIZE];
    if (!join(directory, path, path_directory_length(path), "."))
        return;
    int descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    (void)fsync(descriptor);
    (void)close(descriptor);
}

// If an earlier write failed and left nothing to flush, errno is still that write's.
static bool put_in_place(struct output *output)
{
    if (fflush(output->stream) != 0 || ferror(output->stream))
        return false;
    if (!output->temporary_path)
        return true;
    if (fsync(fileno(output->stream)) != 0 && errno != EINVAL)
        return false;
    if (rename(output->temporary_path, output->path) != 0)
        return false;
    free(output->temporary_path);
    output->temporary_path = NULL;
    sync_directory_of(output->path);
    return true;
}

bool output_commit(struct output *output, struct starsift_error *error)
{
    bool written = put_in_place(output) || cannot_write(output->path, error);
    output_abandon(output);
    return written;
}

void output_abandon(struct output *output)
{
    if (output->stream) {
        if (output->temporary_path)
            (void)unlink(output->temporary_path); // while the lock still says it is ours
        (void)fclose(output->stream);
    }
    free(output->path);
    free(output->temporary_path);
    *output = (struct output){0};
}

bool file_write(const char *path, const char *bytes, size_t size, struct starsift_error *error)
{
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    (void)fwrite(bytes, 1, size, output.stream);
    return output_commit(&output, error);
}

// `type` is S_IFREG or S_IFDIR.
static bool same_existing(mode_t type, const char *one, const char *other)
{
    struct stat first, second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 &&
           (first.st_mode & S_IFMT) == type && same_inode(&first, &second);
}

static bool same_entry(const char *one, const char *other)
{
    char first[PATH_SIZE], second[PATH_SIZE];
    int length = path_directory_length(one), other_length = path_directory_length(other);
    return same_name(one + length, other + other_length) && join(first, one, length, ".") &&
           join(second, other, other_length, ".") && same_existing(S_IFDIR, first, second);
}

bool same_file(const char *one, const char *other)
{
    return same_existing(S_IFREG, one, other);
}

bool same_output(const char *one, const char *other)
{
    char first[PATH_SIZE], second[PATH_SIZE];
    return same_file(one, other) ||
           (follow_links(one, first) && follow_links(other, second) && same_entry(first, second));
}
