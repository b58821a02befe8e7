// Feeds files to a fuzz target, without libFuzzer, and says of each whether it was accepted.
#include <stdlib.h>

#include "base/file.h"
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
    fuzz_target *target = fuzz_begin();
    for (int i = 1; i < argc; i++) {
        struct file_content file;
        struct starsift_error error;
        printf("%s ", argv[i]);
        fflush(stdout); // before any crash
        require(file_read(argv[i], SIZE_MAX, &file, &error));
        puts(target((struct span){file.bytes, file.bytes + file.size}) ? "accepted" : "refused");
        free(file.bytes);
    }
    return 0;
}
