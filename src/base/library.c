#include "base/library.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *open_library(const char *name)
{
    char program[PATH_MAX], beside[2 * PATH_MAX];
    void *library = NULL;
    if (realpath("/proc/self/exe", program)) {
        (void)snprintf(beside, sizeof beside, "%s/%s", dirname(program), name);
        library = dlopen(beside, RTLD_NOW);
    }
    return library ? library : dlopen(name, RTLD_NOW);
}

bool library_load(const char *name, const struct symbol *symbols, size_t symbol_count)
{
    void *library = open_library(name);
    if (!library)
        return false;
    for (size_t i = 0; i < symbol_count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return false;
        memcpy(symbols[i].destination, &address, sizeof address);
    }
    return true;
}

const char *library_failure(void)
{
    return dlerror();
}
