// Input files as the database keeps them: each content once, however many campaigns use it.
#ifndef STARSIFT_BOINC_SERVER_STORED_FILE_H
#define STARSIFT_BOINC_SERVER_STORED_FILE_H

#include "boinc/server/database.h"

bool stored_file_add(struct database *database, struct span content, int64_t *id,
                     struct starsift_error *error);

// A file of parameter sets, or of any rows of numbers.
bool stored_file_add_rows(struct database *database, const double *numbers, size_t row_count,
                          int width, int64_t *id, struct starsift_error *error);

// A copy in memory that has a path, so that it goes through the very readers that a host uses.
struct file_view {
    bool is_open;
    int descriptor;
    char path[32];
};

bool stored_file_view(struct database *database, int64_t id, struct file_view *view,
                      struct starsift_error *error);

// Harmless on one that is zeroed or failed to open.
void file_view_close(struct file_view *view);

struct staged_file {
    char name[80];
    size_t size;
};

// Puts the file among the project's downloads, unless it is there. Its name is `stem`, or else one
// that follows from its content, and then `ending`.
bool stored_file_stage(struct database *database, int64_t id, const char *stem, const char *ending,
                       struct staged_file *staged, struct starsift_error *error);

#endif
