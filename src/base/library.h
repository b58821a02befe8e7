// Shared libraries that are loaded only when needed, so that the program starts without them.
#ifndef STARSIFT_BASE_LIBRARY_H
#define STARSIFT_BASE_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

struct symbol {
    const char *name;
    void *destination; // the address of the pointer to fill
};

// A copy beside the program comes first, then the system's usual search. The library stays loaded.
bool library_load(const char *name, const struct symbol *symbols, size_t symbol_count);

// Why this thread's last load failed.
const char *library_failure(void);

#endif
