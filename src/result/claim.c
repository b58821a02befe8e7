#include "result/claim.h"

#include <math.h>
#include <stdlib.h>

#include "report/describe.h"
#include "report/number.h"
#include "result/readers.h"

static bool read_text(struct claim *claim, struct text *text, struct starsift_error *error)
{
    if (span_has_only(text->unread, " \t\n"))
        return fail_at(error, text->place, "is empty");
    claim->is_log = !is_result_file(text);
    return claim->is_log ? result_log_read(claim, text, error)
                         : result_file_read(claim, text, error);
}

static bool read_file(struct claim *claim, size_t max_size, struct starsift_error *error)
{
    struct text text;
    if (!text_load(&text, claim->path, max_size, error))
        return false;
    bool read = read_text(claim, &text, error);
    text_free(&text);
    if (!read)
        claim_free(claim);
    return read;
}

bool claim_read(struct claim *claim, const char *path, struct starsift_error *error)
{
    *claim = (struct claim){.path = path};
    return read_file(claim, MAX_RESULT_BYTES, error);
}

bool claim_read_for_audit(struct claim *claim, const char *path, size_t max_size,
                          struct starsift_error *error)
{
    *claim = (struct claim){.path = path, .is_for_audit = true};
    return read_file(claim, max_size, error);
}

void claim_free(struct claim *claim)
{
    free(claim->fitnesses);
    free(claim->work.sets);
    free(claim->found);
    *claim = (struct claim){0};
}

bool fitnesses_agree(double one, double other, double tolerance, double *largest_difference)
{
    double difference = fabs(one - other);
    *largest_difference = fmax(*largest_difference, difference);
    return difference <= tolerance;
}

bool claims_match(const struct claim *first, const struct claim *second, double tolerance,
                  double *largest_difference, struct starsift_error *error)
{
    *largest_difference = 0;
    if (!first->is_log && !second->is_log &&
        !(order_matches(&second->order, &first->order, error) &&
          work_matches(&second->work, &first->work, error)))
        return fail(error, STARSIFT_REFUSED, "%s: is for other work than %s: %s", second->path,
                    first->path, error->message);
    if (first->set_count != second->set_count)
        return fail(error, STARSIFT_REFUSED, "%s has %zu set%s, but %s has %zu", first->path,
                    first->set_count, plural(first->set_count), second->path, second->set_count);
    for (size_t set = 0; set < first->set_count; set++) {
        double one = first->fitnesses[set], other = second->fitnesses[set];
        if (!fitnesses_agree(one, other, tolerance, largest_difference))
            return fail(error, STARSIFT_REFUSED,
                        "the fitness of set %zu is %s in %s and %s in %s: %s apart, where %s is "
                        "allowed",
                        set + 1, number_short(one).text, first->path, number_short(other).text,
                        second->path, number_rounded(*largest_difference, 6).text,
                        number_short(tolerance).text);
    }
    return true;
}
