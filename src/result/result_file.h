// Writes the result file, whose format docs/validation.md gives. result_read reads it back.
#ifndef STARSIFT_RESULT_RESULT_FILE_H
#define STARSIFT_RESULT_RESULT_FILE_H

#include "fit/fit.h"
#include "report/report.h"

// The most sets of this workunit's shape whose file is sure to be within the reader's limit.
size_t result_file_max_sets(const struct workunit *workunit);

// No result file for so many of its sets is longer, whichever its kind.
size_t result_file_max_bytes(const struct workunit *workunit, size_t set_count);

// Whoever flushes the stream finds out whether these worked.
void result_file_write(FILE *stream, const struct report *report);
void result_file_write_search(FILE *stream, const struct fit_result *fit);

#endif
