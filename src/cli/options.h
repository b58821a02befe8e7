// The command line, parsed and checked. docs/usage.md describes it.
#ifndef STARSIFT_CLI_OPTIONS_H
#define STARSIFT_CLI_OPTIONS_H

#include <stdint.h>

#include "input/workunit.h"
#include "run/settings.h"

enum command {
    COMMAND_DROP_IN, // no command word: MilkyWay@home's own command line
    COMMAND_RUN,
    COMMAND_INFO,
    COMMAND_SIMULATE,
    COMMAND_COUNT,
};

// Strings point into the arguments.
struct options {
    enum command command;
    bool help, version, copyright; // each replaces the command's work

    struct workunit_source source; // ready for workunit_load, the command's defaults included
    struct settings settings;
    double checkpoint_interval; // seconds

    bool json, verbose;
    bool write_fitness;      // to results.txt
    const char *output_path; // -o; never NULL for simulate
    uint64_t seed;           // 0 unless given
    int count;               // stars to simulate, from 1 to MAX_STARS

    double *values; // owns source.values
};

// On failure nothing is left to free.
bool options_parse(struct options *options, int argc, char **argv, struct starsift_error *error);
void options_free(struct options *options);

#endif
