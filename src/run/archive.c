#include "run/archive.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"

enum { FORMAT_VERSION = 1, WORD_BYTES = 8, LINE_SIZE = 128 };

static const char version_label[] = "starsift checkpoint";

enum checkpoint_condition {
    CHECKPOINT_MISSING,
    CHECKPOINT_SOUND,
    CHECKPOINT_DAMAGED,
    CHECKPOINT_FOREIGN, // of other work or a newer format: not ours to use, replace or remove
};

struct checkpoint_verdict {
    enum checkpoint_condition condition;
    const char *reason; // if damaged or foreign
};

struct archive {
    FILE *stream;
    bool is_writing;
    XXH64_state_t checksum; // of what has been written
};

// Words are little-endian on every machine.
static void word_store(unsigned char *bytes, uint64_t word)
{
    for (int i = 0; i < WORD_BYTES; i++)
        bytes[i] = (unsigned char)(word >> 8 * i);
}

static uint64_t word_read(FILE *stream)
{
    unsigned char bytes[WORD_BYTES];
    size_t count = fread(bytes, 1, sizeof bytes, stream);
    uint64_t word = 0;
    for (size_t i = 0; i < count; i++)
        word |= (uint64_t)bytes[i] << 8 * i;
    return word;
}

static void format_key_line(char line[LINE_SIZE], const struct checkpoint_name *name)
{
    snprintf(line, LINE_SIZE, "key %s\n", name->text);
}

static void write_bytes(struct archive *archive, const void *bytes, size_t size)
{
    XXH64_update(&archive->checksum, bytes, size);
    fwrite(bytes, 1, size, archive->stream);
}

static void write_number(struct archive *archive, double number)
{
    uint64_t bits = 0;
    unsigned char bytes[WORD_BYTES];
    memcpy(&bits, &number, sizeof bits);
    word_store(bytes, bits);
    write_bytes(archive, bytes, sizeof bytes);
}

static double read_number(struct archive *archive)
{
    uint64_t bits = word_read(archive->stream);
    double number = 0;
    memcpy(&number, &bits, sizeof bits);
    return number;
}

void archive_transfer(struct archive *archive, double *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        if (archive->is_writing)
            write_number(archive, numbers[i]);
        else
            numbers[i] = read_number(archive);
    }
}

bool archive_transfer_finite(struct archive *archive, double *numbers, int count)
{
    archive_transfer(archive, numbers, count);
    for (int i = 0; !archive->is_writing && i < count; i++)
        if (!isfinite(numbers[i]))
            return false;
    return true;
}

bool archive_transfer_count(struct archive *archive, int *count, int most)
{
    double number = *count;
    archive_transfer(archive, &number, 1);
    if (!(number >= 0 && number <= most && number == floor(number)))
        return false;
    *count = (int)number;
    return true;
}

void archive_write_field(struct archive *archive, const char *label, long value)
{
    char line[LINE_SIZE];
    snprintf(line, sizeof line, "%s %ld\n", label, value);
    write_bytes(archive, line, strlen(line));
}

static void archive_write(FILE *stream, const struct checkpoint_name *name, archive_writer *writer,
                          const void *state)
{
    struct archive archive = {.stream = stream, .is_writing = true};
    XXH64_reset(&archive.checksum, 0);
    char key_line[LINE_SIZE];
    format_key_line(key_line, name);
    archive_write_field(&archive, version_label, FORMAT_VERSION);
    write_bytes(&archive, key_line, strlen(key_line));
    writer(&archive, state);

    unsigned char checksum[WORD_BYTES];
    word_store(checksum, XXH64_digest(&archive.checksum));
    fwrite(checksum, 1, sizeof checksum, stream);
}

long archive_read_field(struct archive *archive, const char *label)
{
    char line[LINE_SIZE] = "", *end = NULL;
    size_t length = strlen(label);
    if (!fgets(line, sizeof line, archive->stream) || strncmp(line, label, length) != 0 ||
        line[length] != ' ')
        return -1;
    long value = strtol(line + length, &end, 10);
    return end > line + length && *end == '\n' ? value : -1;
}

bool archive_is_at_end(struct archive *archive)
{
    long place = ftell(archive->stream);
    word_read(archive->stream); // the checksum
    bool is_at_end =
        !feof(archive->stream) && fgetc(archive->stream) == EOF && !ferror(archive->stream);
    return fseek(archive->stream, place, SEEK_SET) == 0 && is_at_end;
}

// Reads in pieces, so that a long bundle's checkpoint costs no memory.
static bool checksum_holds(FILE *stream)
{
    long left = fseek(stream, -WORD_BYTES, SEEK_END) == 0 ? ftell(stream) : -1;
    rewind(stream);
    XXH64_state_t checksum;
    XXH64_reset(&checksum, 0);
    while (left > 0) {
        unsigned char bytes[BUFSIZ];
        size_t count = fread(bytes, 1, left < BUFSIZ ? (size_t)left : BUFSIZ, stream);
        if (count == 0)
            break;
        XXH64_update(&checksum, bytes, count);
        left -= (long)count;
    }
    return left == 0 && word_read(stream) == XXH64_digest(&checksum);
}

static struct checkpoint_verdict damaged(const char *reason)
{
    return (struct checkpoint_verdict){CHECKPOINT_DAMAGED, reason};
}

// A sound file is left at the line after its key.
static struct checkpoint_verdict inspect(struct archive *archive,
                                         const struct checkpoint_name *name)
{
    FILE *stream = archive->stream;
    long version = archive_read_field(archive, version_label);
    if (version > FORMAT_VERSION) // which may have another kind of checksum
        return (struct checkpoint_verdict){CHECKPOINT_FOREIGN, "it is in a newer format"};
    if (version != FORMAT_VERSION)
        return damaged("it has no version line");

    char line[LINE_SIZE], key_line[LINE_SIZE];
    format_key_line(key_line, name);
    bool has_our_key = fgets(line, sizeof line, stream) && strcmp(line, key_line) == 0;
    long after_key = ftell(stream);
    if (!checksum_holds(stream) || fseek(stream, after_key, SEEK_SET) != 0)
        return damaged("its checksum is wrong");
    if (!has_our_key)
        return (struct checkpoint_verdict){CHECKPOINT_FOREIGN, "it belongs to other work"};
    return (struct checkpoint_verdict){CHECKPOINT_SOUND, NULL};
}

// Judges a file by its version, checksum and key. Any reader is then given a sound one.
static struct checkpoint_verdict archive_read(const char *path, const struct checkpoint_name *name,
                                              archive_reader *reader, void *state)
{
    struct archive archive = {.stream = file_open(path)};
    if (!archive.stream)
        return file_exists(path) ? damaged("it cannot be opened")
                                 : (struct checkpoint_verdict){CHECKPOINT_MISSING, NULL};
    struct checkpoint_verdict verdict = inspect(&archive, name);
    const char *reason =
        reader && verdict.condition == CHECKPOINT_SOUND ? reader(&archive, state) : NULL;
    fclose(archive.stream);
    return reason ? damaged(reason) : verdict;
}

enum { NEWEST, PREVIOUS, SET_ASIDE, FILE_COUNT };

struct paths {
    char of[FILE_COUNT][PATH_SIZE];
};

static bool paths_init(struct paths *paths, const struct checkpoint_place *place)
{
    static const char *const endings[FILE_COUNT] = {"checkpoint", "previous", "damaged"};
    for (int file = 0; file < FILE_COUNT; file++)
        if (snprintf(paths->of[file], PATH_SIZE, "%s/%s.%s", place->directory, place->name.text,
                     endings[file]) >= PATH_SIZE)
            return false;
    return true;
}

static enum checkpoint_condition condition_of(const char *path,
                                              const struct checkpoint_place *place)
{
    return archive_read(path, &place->name, NULL, NULL).condition;
}

static void set_aside(const struct paths *paths, int file, const char *reason,
                      const struct warnings *warnings)
{
    struct starsift_error error;
    warn(warnings, "%s: the checkpoint is damaged and is set aside: %s", paths->of[file], reason);
    if (!file_rename(paths->of[file], paths->of[SET_ASIDE], &error))
        warn(warnings, "%s", error.message);
}

bool archive_load(const struct checkpoint_place *place, archive_reader *reader, void *state,
                  const struct warnings *warnings)
{
    struct paths paths;
    if (!paths_init(&paths, place))
        return false;
    for (int file = NEWEST; file <= PREVIOUS; file++) {
        struct checkpoint_verdict verdict =
            archive_read(paths.of[file], &place->name, reader, state);
        if (verdict.condition == CHECKPOINT_SOUND)
            return true;
        if (verdict.condition == CHECKPOINT_DAMAGED)
            set_aside(&paths, file, verdict.reason, warnings);
        if (verdict.condition == CHECKPOINT_FOREIGN)
            warn(warnings, "%s: the checkpoint is left alone: %s", paths.of[file], verdict.reason);
    }
    return false;
}

bool archive_save(const struct checkpoint_place *place, archive_writer *writer, const void *state,
                  struct starsift_error *error)
{
    struct paths paths;
    if (!paths_init(&paths, place))
        return fail(error, STARSIFT_CANNOT_WRITE, "the checkpoint directory's name is too long");
    enum checkpoint_condition newest = condition_of(paths.of[NEWEST], place);
    enum checkpoint_condition previous = condition_of(paths.of[PREVIOUS], place);
    if (newest == CHECKPOINT_FOREIGN && previous == CHECKPOINT_FOREIGN)
        return fail(error, STARSIFT_CANNOT_WRITE,
                    "%s: cannot write: a checkpoint of other work or a newer format is in the way",
                    paths.of[NEWEST]);

    struct output output;
    const char *path = paths.of[newest == CHECKPOINT_FOREIGN ? PREVIOUS : NEWEST];
    if (!directory_make(place->directory, error) || !output_open(&output, path, error))
        return false;
    archive_write(output.stream, &place->name, writer, state);

    // Only a sound one becomes the fallback. If it cannot, the new one is still worth having.
    struct starsift_error ignored;
    if (newest == CHECKPOINT_SOUND && previous != CHECKPOINT_FOREIGN)
        file_rename(paths.of[NEWEST], paths.of[PREVIOUS], &ignored);
    return output_commit(&output, error);
}

void archive_remove(const struct checkpoint_place *place, const struct warnings *warnings)
{
    struct paths paths;
    if (!paths_init(&paths, place))
        return;
    for (int file = FILE_COUNT - 1; file >= NEWEST; file--) {
        struct starsift_error error;
        if (condition_of(paths.of[file], place) != CHECKPOINT_FOREIGN &&
            !file_remove(paths.of[file], &error))
            warn(warnings, "%s", error.message);
    }
}
