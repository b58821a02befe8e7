// The options of starsift.h's calls, which come as texts: "NAME=VALUE", then NULL.
#ifndef STARSIFT_LIBRARY_OPTIONS_H
#define STARSIFT_LIBRARY_OPTIONS_H

#include "input/workunit.h"
#include "sample/sample.h"

// A switch's value. Zero is the default of every option.
enum answer { UNSAID, YES, NO };

struct open_options {
    struct workunit_source source; // points into the texts
    struct settings settings;
    enum answer modfit, broken_power_law;
};

bool open_options_read(struct open_options *options, const char *const *texts,
                       struct starsift_error *error);

struct fit_options {
    struct fit_request request;
    int stream_count; // -1: the workunit's
};

bool fit_options_read(struct fit_options *options, const char *const *texts, int most_streams,
                      struct starsift_error *error);

struct sample_options {
    struct sample_request request; // points into the texts
    int stream_count;              // -1: the workunit's
};

bool sample_options_read(struct sample_options *options, const char *const *texts, int most_streams,
                         struct starsift_error *error);

#endif
