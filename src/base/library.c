#include "base/library.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The error gives each version's cause.
static void *open_library(struct library library, const char *folder, struct starsift_error *error)
{
    error_set(error, STARSIFT_BAD_INPUT, "%s", "");
    for (int version = library.oldest; version <= library.newest; version++) {
        char path[2 * PATH_MAX];
        (void)snprintf(path, sizeof path, "%s%slib%s.so.%d", folder, *folder ? "/" : "",
                       library.name, version);
        void *handle = dlopen(path, RTLD_NOW);
        if (handle)
            return handle;
        error_set(error, error->status, "%s%s%s", error->message, *error->message ? "; " : "",
                  dlerror());
    }
    return NULL;
}

bool library_load(struct library library, const struct symbol *symbols, size_t symbol_count,
                  struct starsift_error *error)
{
    char program[PATH_MAX];
    struct starsift_error cause;
    void *handle = realpath("/proc/self/exe", program)
                       ? open_library(library, dirname(program), &cause)
                       : NULL;
    if (!handle)
        handle = open_library(library, "", &cause);
    if (!handle)
        return fail(error, cause.status, "%s", cause.message);
    for (size_t i = 0; i < symbol_count; i++) {
        void *address = dlsym(handle, symbols[i].name);
        if (!address)
            return fail(error, STARSIFT_BAD_INPUT, "%s", dlerror());
        memcpy(symbols[i].destination, &address, sizeof address);
    }
    return true;
}
