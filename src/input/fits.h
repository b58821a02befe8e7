// The tables of a FITS file, through cfitsio, which is loaded only when a file needs it.
#ifndef STARSIFT_INPUT_FITS_H
#define STARSIFT_INPUT_FITS_H

#include "input/catalogue.h"

struct fits;

// The path is only a name. It and the content must outlive the file. NULL on failure.
struct fits *fits_open(const char *path, struct file_content *content,
                       struct starsift_error *error);
void fits_close(struct fits *fits); // may be NULL

// The primary header and its extensions, which count from 1.
int fits_part_count(const struct fits *fits);

// Moves to a part and describes it, until the next move. Its columns have no values yet, and it has
// no columns unless it is a table.
const struct starsift_table *fits_table(struct fits *fits, int part, struct starsift_error *error);

// Gives that table's column its values, NaN where masked, unless it has not one number a row.
bool fits_read_column(struct fits *fits, int index, struct starsift_error *error);

// Adds that table's rows as text that loses no digit. A masked cell is empty, and spaces part the
// elements of an array.
bool fits_fill_catalogue(struct fits *fits, struct catalogue *catalogue,
                         struct starsift_error *error);

#endif
