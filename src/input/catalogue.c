#include "input/catalogue.h"

#include <stdlib.h>

void catalogue_append(struct catalogue *catalogue, struct span text)
{
    struct starsift_error error;
    size_t length = span_length(text);
    if (length == 0 || catalogue->has_failed)
        return;
    catalogue->has_failed =
        !RESERVE(catalogue->cells, catalogue->capacity, catalogue->size + length, &error);
    if (catalogue->has_failed)
        return;
    memcpy(catalogue->cells + catalogue->size, text.start, length);
    catalogue->size += length;
}

void catalogue_end_cell(struct catalogue *catalogue)
{
    const char end = '\0';
    catalogue_append(catalogue, (struct span){&end, &end + 1});
}

bool catalogue_finish(struct catalogue *catalogue, const struct star *stars, size_t count,
                      struct starsift_error *error)
{
    if (catalogue->has_failed)
        return fail(error, STARSIFT_OUT_OF_MEMORY, "out of memory for the star table's cells");
    catalogue->stars = allocate(count, sizeof *stars, error);
    if (!catalogue->stars)
        return false;
    memcpy(catalogue->stars, stars, count * sizeof *stars);
    catalogue->row_count = count;
    return true;
}

void catalogue_free(struct catalogue *catalogue)
{
    free(catalogue->cells);
    free(catalogue->stars);
}
