// Tables whose cells stand under their names, as pandas prints them and as IPAC has them. There a
// cell may be empty or hold spaces, so counting a row's words does not find its columns.
#ifndef STARSIFT_INPUT_ALIGNMENT_H
#define STARSIFT_INPUT_ALIGNMENT_H

#include "input/fields.h"

// Where a cell's words end, in characters from the start of the line: past `after`, and by `last`.
struct reach {
    int after, last;
};

struct alignment {
    int count;
    struct reach reaches[MAX_COLUMNS + 1];
};

// Makes one name of words such as "log g", if only the last has a cell of the row under it.
void alignment_join_names(struct fields *names, struct span header, struct span row);

// A cell ends where its name ends, or anywhere between its bars if the header starts with one.
void alignment_measure(struct alignment *alignment, const struct fields *names, struct span header);

void alignment_cut(const struct alignment *alignment, struct span row, struct fields *cells);

// Whether a cell so cut is one word with no separator attached, as a number would be.
bool alignment_cell_is_whole(struct span cell);

#endif
