#include "result/readers.h"

#include <math.h>
#include <string.h>

#include "run/results.h"

// A fitness is the mean log10 of a probability per cubic kpc. Over the thousands of cubic kpc of a
// stripe it is negative, and no double has a logarithm below this.
static const double lowest_fitness = -324;

struct excerpt excerpt_of(struct span span)
{
    static const char ellipsis[] = "...";
    struct excerpt excerpt = {""};
    size_t length = 0;
    for (; length < span_length(span) && length < sizeof excerpt.text - sizeof ellipsis; length++) {
        char c = span.start[length];
        excerpt.text[length] = (char)(c >= ' ' && c <= '~' ? c : '?');
    }
    if (length < span_length(span))
        memcpy(excerpt.text + length, ellipsis, sizeof ellipsis);
    return excerpt;
}

bool read_integer(struct span word, const struct fact_rule *rule, struct place place, int *value,
                  struct starsift_error *error)
{
    double number = 0;
    if (!span_number(word, '.', &number) || number != floor(number) || number < rule->min ||
        number > rule->max)
        return fail_at(error, place, "%s is '%s', not a whole number from %d to %d", rule->label,
                       excerpt_of(word).text, rule->min, rule->max);
    *value = (int)number;
    return true;
}

bool read_fitness(struct span word, size_t set, struct place place, double *fitness,
                  struct starsift_error *error)
{
    if (!span_number(word, '.', fitness))
        return fail_at(error, place, "the fitness of set %zu is '%s', not a finite number", set + 1,
                       excerpt_of(word).text);
    return *fitness == FAILED_FITNESS || (*fitness < 0 && *fitness >= lowest_fitness) ||
           fail_at(error, place,
                   "the fitness of set %zu is %s, which is impossible: one lies between %d and 0, "
                   "or is %d",
                   set + 1, excerpt_of(word).text, (int)lowest_fitness, (int)FAILED_FITNESS);
}
