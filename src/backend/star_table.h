// The stars as the kernels want them, with all that no parameter set can change worked out once.
#ifndef STARSIFT_BACKEND_STAR_TABLE_H
#define STARSIFT_BACKEND_STAR_TABLE_H

#include <stdint.h>

#include "backend/layout.h"
#include "base/error.h"
#include "model/selection.h"

// Stars are sorted so that neighbours, which share a vector, need much the same nodes.
struct star_table {
    size_t star_count, block_count;
    uint32_t *file_index; // of each star
    struct star_block *blocks;
    struct aux_block *aux; // NULL without an aux term
    struct sight_rules rules;
};

// The blocks start empty. `tolerance` is that of struct sight_rules.
struct star_table *star_table_create(const struct star *stars, size_t star_count,
                                     const struct selection *selection, bool aux_term,
                                     double tolerance, struct starsift_error *error);
// Fills in all of a block but its disk, from the stars and selection that the table was made for.
void star_table_fill(struct star_table *table, size_t block, const struct star *stars,
                     const struct selection *selection);

void star_table_free(struct star_table *table);

#endif
