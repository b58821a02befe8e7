#include "boinc/server/draft.h"

#include <stdlib.h>

#include "report/number.h"

static bool lacks_memory(struct starsift_error *error)
{
    return fail(error, STARSIFT_OUT_OF_MEMORY, "out of memory for a file of the campaign's");
}

bool draft_open(struct draft *draft, struct starsift_error *error)
{
    *draft = (struct draft){0};
    draft->stream = open_memstream(&draft->bytes, &draft->size);
    return draft->stream || lacks_memory(error);
}

bool draft_close(struct draft *draft, struct starsift_error *error)
{
    bool whole = !ferror(draft->stream);
    whole &= fclose(draft->stream) == 0;
    draft->stream = NULL;
    return (whole && draft->bytes) || lacks_memory(error);
}

bool draft_rows(struct draft *draft, const double *numbers, size_t row_count, int width,
                struct starsift_error *error)
{
    if (!draft_open(draft, error))
        return false;
    for (size_t row = 0; row < row_count; row++)
        for (int column = 1; column <= width; column++)
            fprintf(draft->stream, "%s%c", number_short(*numbers++).text,
                    column < width ? ' ' : '\n');
    return draft_close(draft, error);
}

struct span draft_text(const struct draft *draft)
{
    return (struct span){draft->bytes, draft->bytes ? draft->bytes + draft->size : NULL};
}

void draft_free(struct draft *draft)
{
    free(draft->bytes);
    *draft = (struct draft){0};
}
