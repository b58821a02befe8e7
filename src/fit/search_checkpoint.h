// Saves a search's finished climbs, and finds them again. docs/fit.md gives the format.
#ifndef STARSIFT_FIT_SEARCH_CHECKPOINT_H
#define STARSIFT_FIT_SEARCH_CHECKPOINT_H

#include "fit/search.h"
#include "run/archive.h"

struct search_checkpoint {
    struct search *search;
    const struct warnings *warnings;
    struct checkpoint_place place; // without a directory if no checkpoints are kept
    size_t saved_count;            // of climbs
    bool may_save, save_failed;
};

// Resumes the search, which must be fresh, from its checkpoint if there is one.
void search_checkpoint_open(struct search_checkpoint *checkpoint, struct search *search,
                            const struct settings *settings, const struct warnings *warnings);

bool search_checkpoint_is_behind(const struct search_checkpoint *checkpoint);

// Does nothing unless it is behind. A failure costs one warning, not the fit.
void search_checkpoint_save(struct search_checkpoint *checkpoint);
void search_checkpoint_remove(const struct search_checkpoint *checkpoint);

#endif
