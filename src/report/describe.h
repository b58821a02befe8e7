// The phrases that several reports share.
#ifndef STARSIFT_REPORT_DESCRIBE_H
#define STARSIFT_REPORT_DESCRIBE_H

#include "report/json.h"
#include "run/run.h"

// "starsift 0.1.0 Linux x86_64"
extern const char application_description[];

// Each writes one labelled line of ASCII.
void describe_model(FILE *stream, const struct model *model);
void describe_method(FILE *stream, const struct run_summary *summary);
void describe_time(FILE *stream, const struct run_summary *summary);

// Adds the model's name and flags to an open object.
void describe_model_json(struct json *json, const struct model *model);

// The ending of a noun that follows this count.
static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

#endif
