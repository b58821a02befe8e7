#include "run/settings.h"

#include <stddef.h>

const char *const method_names[] = {"reduced", "grid", NULL};
const char *const backend_names[] = {"auto", "cpu", "cuda", NULL};
