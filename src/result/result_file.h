// Writes the result file, whose format docs/validation.md gives. claim_read reads it back.
#ifndef STARSIFT_RESULT_RESULT_FILE_H
#define STARSIFT_RESULT_RESULT_FILE_H

#include "report/report.h"

// The most sets of this workunit's shape whose file is sure to be within the reader's limit.
size_t result_file_max_sets(const struct workunit *workunit);

// Whoever flushes the stream finds out whether this worked.
void result_file_write(FILE *stream, const struct report *report);

#endif
