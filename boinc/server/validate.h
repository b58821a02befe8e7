// The two questions that BOINC's script_validator asks.
#ifndef STARSIFT_BOINC_SERVER_VALIDATE_H
#define STARSIFT_BOINC_SERVER_VALIDATE_H

#include "base/error.h"

// Exit statuses as script_validator reads them: to it, all but 0 and 3 mean no.
enum verdict {
    VERDICT_YES = 0,
    VERDICT_NO = 1,
    VERDICT_BAD_CALL = 2,
    VERDICT_UNDECIDED = 3, // ask again later; not starsift's STARSIFT_BAD_INPUT
};

struct request {
    const char *paths[2];
    double tolerance; // of each fitness
};

// A yes prints one line on standard output. Any other verdict fills the error.
enum verdict validate_one(const struct request *request, struct starsift_error *error);
enum verdict validate_pair(const struct request *request, struct starsift_error *error);

#endif
