// Shared libraries that are loaded only when needed, so that the program starts without them.
#ifndef STARSIFT_BASE_LIBRARY_H
#define STARSIFT_BASE_LIBRARY_H

#include "base/error.h"

// As in libNAME.so.VERSION, for any version from `oldest` to `newest`.
struct library {
    const char *name;
    int oldest, newest;
};

struct symbol {
    const char *name;
    void *destination; // the address of the pointer to fill
};

// A copy beside the program comes first, then the system's usual search. The library stays loaded.
bool library_load(struct library library, const struct symbol *symbols, size_t symbol_count,
                  struct starsift_error *error);

#endif
