// libFuzzer's way in.
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static fuzz_target *target;
    if (!target)
        target = fuzz_begin();
    target((struct span){(const char *)bytes, (const char *)bytes + size});
    return 0;
}
