// Result files and logs, which come from strangers' machines.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/results.h"
#include "result/result.h"
#include "tests/fuzz/fuzz.h"

static void require_work(const struct work *work)
{
    const int *facts = work->facts;
    require(strlen(work->fingerprint.hex) == sizeof work->fingerprint.hex - 1);
    for (int i = 0; i < FACT_COUNT; i++)
        require(fact_rule(i).words ? fact_rule(i).words[facts[i]] != NULL
                                   : facts[i] >= fact_rule(i).min && facts[i] <= fact_rule(i).max);
    require_finite(work->sets, (size_t)facts[FACT_SETS] * (size_t)facts[FACT_VALUES]);
}

static bool read_result(struct span input)
{
    const char *path = put_file("input", input);
    struct result result;
    struct starsift_error error = {0};
    if (!result_read(&result, path, MAX_RESULT_BYTES, false, &error)) {
        require(error.status == STARSIFT_REFUSED);
        error.status = STARSIFT_BAD_INPUT;
        require_refusal(&error, path);
        for (const char *c = error.message; *c; c++)
            require((unsigned char)*c <= '~');
        return false;
    }
    require(result.set_count >= 1 && result.set_count <= MAX_SETS);
    for (size_t set = 0; set < result.set_count; set++)
        require(result.fitnesses[set] < 0 && result.fitnesses[set] >= FAILED_FITNESS);
    if (!result.is_log)
        require_work(&result.work);
    if (result.found)
        require_finite(result.found, (size_t)result.work.facts[FACT_VALUES]);
    double difference = NAN;
    require(result_matches(&result, &result, 0, &difference, &error) && difference == 0);
    result_free(&result);
    return true;
}

// A forger can mend the checksum too.
static bool read_mended(struct span input)
{
    char end[sizeof "end 0123456789abcdef\n"];
    size_t size = span_length(input), end_size = sizeof end - 1;
    if (size < end_size || memcmp(input.end - end_size, "end ", strlen("end ")) != 0)
        return false;
    snprintf(end, sizeof end, "end %016" PRIx64 "\n",
             checksum_of((struct span){input.start, input.end - end_size}));
    char *mended = copy_of(input);
    memcpy(mended + size - end_size, end, end_size);
    bool accepted = read_result((struct span){mended, mended + size});
    free(mended);
    return accepted;
}

bool fuzz_result(struct span input)
{
    bool accepted = read_result(input);
    return read_mended(input) || accepted;
}
