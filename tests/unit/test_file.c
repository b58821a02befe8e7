#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/support/scratch.h"

static void write_whole(const char *path, const char *text)
{
    struct output output;
    struct starsift_error error;
    if (!output_open(&output, path, &error))
        fail_msg("%s", error.message);
    fputs(text, output.stream);
    if (!output_commit(&output, &error))
        fail_msg("%s", error.message);
}

static void assert_unreadable(const char *path, size_t max_size, const char *cause)
{
    struct file_content content;
    struct starsift_error error;
    assert_false(file_read(path, max_size, &content, &error));
    assert_int_equal(error.status, STARSIFT_BAD_INPUT);
    assert_contains(error.message, path);
    assert_contains(error.message, cause);
    assert_null(content.bytes);
}

static void assert_unwritable(const char *path, const char *cause)
{
    struct output output;
    struct starsift_error error;
    assert_false(output_open(&output, path, &error));
    assert_int_equal(error.status, STARSIFT_CANNOT_WRITE);
    assert_contains(error.message, path);
    assert_contains(error.message, cause);
}

static void reads_every_byte_up_to_the_limit(void **state)
{
    const char *path = scratch_write_bytes(*state, "file", "a\0bc", 4);
    struct file_content content;
    struct starsift_error error;
    assert_true(file_read(path, 4, &content, &error));
    assert_int_equal(content.size, 4);
    assert_memory_equal(content.bytes, "a\0bc", 5);
    free(content.bytes);

    scratch_write(*state, "empty", "");
    assert_string_equal(scratch_read(*state, "empty"), "");
}

static void says_why_it_cannot_read(void **state)
{
    assert_unreadable(scratch_path(*state, "missing"), 10, "No such file");
    assert_unreadable(scratch_folder(*state), 10, "is a directory");
    assert_unreadable(scratch_write(*state, "long", "12345"), 4, "limit of 4 bytes");
    assert_unreadable("/dev/zero", 1000000, "limit of 1000000 bytes");
}

static void writes_and_reads_a_long_pipe(void **state)
{
    static char text[300000];
    for (size_t i = 0; i + 1 < sizeof text; i++)
        text[i] = (char)('a' + i % 23);
    const char *path = scratch_path(*state, "pipe");
    assert_int_equal(mkfifo(path, S_IRWXU), 0);
    pid_t writer = fork();
    assert_true(writer >= 0);
    if (writer == 0) {
        write_whole(path, text);
        _exit(0);
    }
    assert_string_equal(scratch_read(*state, "pipe"), text);
    assert_int_equal(waitpid(writer, NULL, 0), writer);
}

static void makes_directories_with_their_parents(void **state)
{
    struct starsift_error error;
    assert_true(directory_make(scratch_path(*state, "a//b/c/"), &error));
    assert_true(directory_make(scratch_path(*state, "a/b"), &error));
    assert_false(directory_make(scratch_write(*state, "a/b/c/file", ""), &error));
    assert_contains(error.message, "Not a directory");
    assert_false(directory_make("", &error));
}

static void the_old_file_stays_until_the_commit(void **state)
{
    const char *path = scratch_write(*state, "file", "old");
    assert_int_equal(chmod(path, 0600), 0);
    struct output output;
    struct starsift_error error;
    assert_true(output_open(&output, path, &error));
    fputs("abandoned", output.stream);
    output_abandon(&output);
    assert_string_equal(scratch_read(*state, "file"), "old");
    assert_int_equal(scratch_entry_count(*state), 1);

    write_whole(path, "new");
    assert_string_equal(scratch_read(*state, "file"), "new");
    assert_int_equal(scratch_entry_count(*state), 1);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

static void says_why_it_cannot_write(void **state)
{
    assert_unwritable(scratch_path(*state, "missing/file"), "No such file");
    assert_unwritable(scratch_folder(*state), "Is a directory");
    assert_unwritable("", "No such file");
    assert_int_equal(symlink("loop", scratch_path(*state, "loop")), 0);
    assert_unwritable(scratch_path(*state, "loop"), "symbolic links");
}

static void a_failed_write_keeps_the_old_file(void **state)
{
    struct output output;
    struct starsift_error error;
    assert_true(output_open(&output, scratch_write(*state, "file", "old"), &error));
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max}), 0);
    fprintf(output.stream, "%100000s", "more than there is room for");
    bool committed = output_commit(&output, &error);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);

    assert_false(committed);
    assert_contains(error.message, "file: cannot write");
    assert_string_equal(scratch_read(*state, "file"), "old");
    assert_int_equal(scratch_entry_count(*state), 1);
}

static void writes_through_links_even_dangling_ones(void **state)
{
    const char *link = scratch_path(*state, "link");
    assert_int_equal(symlink("target", scratch_path(*state, "middle")), 0);
    assert_int_equal(symlink(scratch_path(*state, "middle"), link), 0);
    write_whole(link, "first");
    assert_string_equal(scratch_read(*state, "target"), "first");
    write_whole(link, "second");
    assert_string_equal(scratch_read(*state, "target"), "second");
    assert_int_equal(scratch_entry_count(*state), 3);
}

static void redirected_standard_output_keeps_its_place(void **state)
{
    int log = open(scratch_write(*state, "log", "before "), O_WRONLY | O_APPEND);
    int usual = dup(STDOUT_FILENO);
    assert_int_equal(dup2(log, STDOUT_FILENO), STDOUT_FILENO);
    write_whole("/dev/stdout", "during ");
    assert_int_equal(dup2(usual, STDOUT_FILENO), STDOUT_FILENO);
    assert_int_equal(write(log, "after", 5), 5);
    assert_int_equal(close(log) | close(usual), 0);
    assert_string_equal(scratch_read(*state, "log"), "before during after");
}

static void writes_the_longest_name(void **state)
{
    char name[256] = "";
    memset(name, 'n', sizeof name - 1);
    write_whole(scratch_path(*state, name), "text");
    assert_string_equal(scratch_read(*state, name), "text");
}

static void die_while_writing(const char *path)
{
    pid_t writer = fork();
    assert_true(writer >= 0);
    if (writer == 0) {
        struct output output;
        struct starsift_error error;
        if (output_open(&output, path, &error))
            fprintf(output.stream, "%100000s", "unfinished");
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(writer, NULL, 0), writer);
}

static void killed_writers_leave_one_temporary_at_most(void **state)
{
    const char *path = scratch_write(*state, "file", "old");
    for (int kills = 0; kills < 3; kills++) {
        die_while_writing(path);
        assert_int_equal(scratch_entry_count(*state), 2);
    }
    assert_string_equal(scratch_read(*state, "file"), "old");
    write_whole(path, "new");
    assert_int_equal(scratch_entry_count(*state), 1);

    die_while_writing(path);
    struct starsift_error error;
    assert_true(file_remove(path, &error));
    assert_int_equal(scratch_entry_count(*state), 0);
    assert_true(file_remove(path, &error));
}

static void writers_at_once_do_not_mix(void **state)
{
    const char *path = scratch_path(*state, "file");
    struct output slow;
    struct starsift_error error;
    assert_true(output_open(&slow, path, &error));
    fputs("slow", slow.stream);
    write_whole(path, "the quick one");
    assert_string_equal(scratch_read(*state, "file"), "the quick one");
    assert_true(output_commit(&slow, &error));
    assert_string_equal(scratch_read(*state, "file"), "slow");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(reads_every_byte_up_to_the_limit),
        scratch_test(says_why_it_cannot_read),
        scratch_test(writes_and_reads_a_long_pipe),
        scratch_test(makes_directories_with_their_parents),
        scratch_test(the_old_file_stays_until_the_commit),
        scratch_test(says_why_it_cannot_write),
        scratch_test(a_failed_write_keeps_the_old_file),
        scratch_test(writes_through_links_even_dangling_ones),
        scratch_test(redirected_standard_output_keeps_its_place),
        scratch_test(writes_the_longest_name),
        scratch_test(killed_writers_leave_one_temporary_at_most),
        scratch_test(writers_at_once_do_not_mix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
