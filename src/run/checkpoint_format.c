#include "run/checkpoint_format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"

enum { FORMAT_VERSION = 1, WORD_BYTES = 8, LINE_SIZE = 128 };

static const char version_label[] = "starsift checkpoint";

enum { COMPONENTS, FINISHED_SETS, AREA, R_STEP, RAY, FIELD_COUNT };

static const char *const field_labels[FIELD_COUNT] = {"components", "finished_sets", "area",
                                                      "r_step", "ray"};

// A file on its way to or from the disk. One walk over the numbers serves both directions.
struct archive {
    FILE *stream;
    void (*transfer)(struct archive *archive, double *numbers, int count);
    XXH64_state_t checksum; // of what has been written
};

static void transfer_sums(struct archive *archive, struct grid_position *position, int components)
{
    for (int k = 0; k < components; k++) {
        archive->transfer(archive, &position->sums[k].sum, 1);
        archive->transfer(archive, &position->sums[k].lost, 1);
    }
}

static void transfer_result(struct archive *archive, struct set_result *result, int components)
{
    archive->transfer(archive, &result->fitness, 1);
    archive->transfer(archive, &result->estimated_error, 1);
    archive->transfer(archive, &result->points, 1);
    archive->transfer(archive, result->integrals, components);
    archive->transfer(archive, result->likelihoods, components);
}

static uint64_t bits_of(double number)
{
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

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

struct checkpoint_name checkpoint_name(const struct checkpoint_key *key)
{
    struct checkpoint_name name;
    snprintf(name.text, sizeof name.text, "%s-%s-%s-%016" PRIx64, key->fingerprint.hex,
             method_names[key->method], precision_names[key->precision], bits_of(key->tolerance));
    return name;
}

static void format_key_line(char line[LINE_SIZE], const struct checkpoint_key *key)
{
    snprintf(line, LINE_SIZE, "key %s\n", checkpoint_name(key).text);
}

static void write_bytes(struct archive *archive, const void *bytes, size_t size)
{
    XXH64_update(&archive->checksum, bytes, size);
    fwrite(bytes, 1, size, archive->stream);
}

static void write_numbers(struct archive *archive, double *numbers, int count)
{
    unsigned char bytes[MAX_COMPONENTS][WORD_BYTES];
    for (int i = 0; i < count; i++)
        word_store(bytes[i], bits_of(numbers[i]));
    if (count > 0)
        write_bytes(archive, bytes, (size_t)count * WORD_BYTES);
}

static void write_field(struct archive *archive, const char *label, long value)
{
    char line[LINE_SIZE];
    snprintf(line, sizeof line, "%s %ld\n", label, value);
    write_bytes(archive, line, strlen(line));
}

void checkpoint_write(FILE *stream, const struct checkpoint_key *key, const struct run_state *state)
{
    struct archive archive = {.stream = stream, .transfer = write_numbers};
    XXH64_reset(&archive.checksum, 0);
    const struct results *finished = &state->finished;
    struct grid_position position = state->position;

    char key_line[LINE_SIZE];
    format_key_line(key_line, key);
    write_field(&archive, version_label, FORMAT_VERSION);
    write_bytes(&archive, key_line, strlen(key_line));
    const long fields[FIELD_COUNT] = {[COMPONENTS] = finished->component_count,
                                      [FINISHED_SETS] = (long)finished->count,
                                      [AREA] = position.area,
                                      [R_STEP] = position.r_step,
                                      [RAY] = position.ray};
    for (int i = 0; i < FIELD_COUNT; i++)
        write_field(&archive, field_labels[i], fields[i]);

    transfer_sums(&archive, &position, finished->component_count);
    for (size_t set = 0; set < finished->count; set++) {
        struct set_result result = results_at(finished, set);
        transfer_result(&archive, &result, finished->component_count);
    }

    unsigned char checksum[WORD_BYTES];
    word_store(checksum, XXH64_digest(&archive.checksum));
    fwrite(checksum, 1, sizeof checksum, stream);
}

// Negative unless the next line is the label and a count.
static long read_field(FILE *stream, const char *label)
{
    char line[LINE_SIZE] = "", *end = NULL;
    size_t length = strlen(label);
    if (!fgets(line, sizeof line, stream) || strncmp(line, label, length) != 0 ||
        line[length] != ' ')
        return -1;
    long value = strtol(line + length, &end, 10);
    return end > line + length && *end == '\n' ? value : -1;
}

static void read_numbers(struct archive *archive, double *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        uint64_t bits = word_read(archive->stream);
        memcpy(&numbers[i], &bits, sizeof bits);
    }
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
static struct checkpoint_verdict inspect(FILE *stream, const struct checkpoint_key *key)
{
    long version = read_field(stream, version_label);
    if (version > FORMAT_VERSION) // which may have another kind of checksum
        return (struct checkpoint_verdict){CHECKPOINT_FOREIGN, "it is in a newer format"};
    if (version != FORMAT_VERSION)
        return damaged("it has no version line");

    char line[LINE_SIZE], key_line[LINE_SIZE];
    format_key_line(key_line, key);
    bool has_our_key = fgets(line, sizeof line, stream) && strcmp(line, key_line) == 0;
    long after_key = ftell(stream);
    if (!checksum_holds(stream) || fseek(stream, after_key, SEEK_SET) != 0)
        return damaged("its checksum is wrong");
    if (!has_our_key)
        return (struct checkpoint_verdict){CHECKPOINT_FOREIGN, "it belongs to other work"};
    return (struct checkpoint_verdict){CHECKPOINT_SOUND, NULL};
}

static bool fields_fit(const long fields[FIELD_COUNT], const struct workunit *workunit)
{
    long sets_left = (long)workunit->set_count - fields[FINISHED_SETS];
    if (fields[COMPONENTS] != model_component_count(&workunit->model) || sets_left < 0)
        return false;
    bool at_area_start = fields[R_STEP] == 0 && fields[RAY] == 0;
    if (sets_left == 0)
        return fields[AREA] == 0 && at_area_start;
    if (fields[AREA] >= workunit->area_count)
        return fields[AREA] == workunit->area_count && at_area_start;
    const struct area *area = &workunit->areas[fields[AREA]];
    return fields[R_STEP] < area->magnitude.steps &&
           fields[RAY] < (long)area->mu.steps * area->nu.steps;
}

static struct checkpoint_verdict read_state(FILE *stream, const struct workunit *workunit,
                                            struct run_state *state)
{
    long fields[FIELD_COUNT];
    for (int i = 0; i < FIELD_COUNT; i++) {
        fields[i] = read_field(stream, field_labels[i]);
        if (fields[i] < 0)
            return damaged("its header is malformed");
    }
    if (!fields_fit(fields, workunit))
        return damaged("it does not fit the workunit");

    struct archive archive = {.stream = stream, .transfer = read_numbers};
    struct results finished = state->finished;
    struct grid_position position = {
        .area = (int)fields[AREA], .r_step = (int)fields[R_STEP], .ray = (int)fields[RAY]};
    transfer_sums(&archive, &position, finished.component_count);
    for (long set = 0; set < fields[FINISHED_SETS]; set++) {
        struct set_result result = {0};
        transfer_result(&archive, &result, finished.component_count);
        results_append(&finished, &result);
    }
    word_read(stream); // the checksum
    if (feof(stream) || fgetc(stream) != EOF || ferror(stream))
        return damaged("its length does not fit its header");
    *state = (struct run_state){finished, position};
    return (struct checkpoint_verdict){CHECKPOINT_SOUND, NULL};
}

struct checkpoint_verdict checkpoint_read(const char *path, const struct checkpoint_key *key,
                                          const struct workunit *workunit, struct run_state *state)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return file_exists(path) ? damaged("it cannot be opened")
                                 : (struct checkpoint_verdict){CHECKPOINT_MISSING, NULL};
    struct checkpoint_verdict verdict = inspect(stream, key);
    if (state && verdict.condition == CHECKPOINT_SOUND)
        verdict = read_state(stream, workunit, state);
    fclose(stream);
    return verdict;
}

struct checkpoint_verdict checkpoint_inspect(const char *path, const struct checkpoint_key *key)
{
    return checkpoint_read(path, key, NULL, NULL);
}
