// starsift: the likelihood of a model of the Milky Way's halo, given one stripe of stars.
//
// The library keeps no globals, prints nothing and never exits.
#ifndef STARSIFT_H
#define STARSIFT_H

#ifdef __cplusplus
extern "C" {
#endif

#define STARSIFT_VERSION "0.1.0"

// Also the programs' exit statuses. A number is never reassigned.
enum starsift_status {
    STARSIFT_OK = 0,
    STARSIFT_REFUSED = 1,       // a result does not hold
    STARSIFT_BAD_CALL = 2,      // wrong flags or arguments
    STARSIFT_BAD_INPUT = 3,     // an input file is missing, malformed or past a limit
    STARSIFT_CANNOT_WRITE = 4,  // an output could not be written
    STARSIFT_OUT_OF_MEMORY = 5, // or out of threads
    STARSIFT_GPU_FAILED = 6,    // no GPU where one is required, or it does not work
    STARSIFT_GPU_BUSY = 7,      // the GPU is taken or full; a later try may succeed
    STARSIFT_STOPPED = 8,       // stopped on request; the same call resumes the work
};

struct starsift_error {
    enum starsift_status status;
    char message[1024]; // one line: "FILE:LINE: cause" where there is a file and a line
};

#ifdef __cplusplus
}
#endif

#endif
