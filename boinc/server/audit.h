// Recomputes what a campaign will rely on in a claim, at a cost that no host can raise.
#ifndef STARSIFT_BOINC_SERVER_AUDIT_H
#define STARSIFT_BOINC_SERVER_AUDIT_H

#include "result/claim.h"

// A set within the workunit's bounds, and the server's own figure for it.
struct proven_fit {
    double fitness; // FAILED_FITNESS if the claim has no such set
    double set[MAX_PARAMETERS];
};

// The claim is a result file of this very workunit. Fails with STARSIFT_REFUSED if it is false.
bool audit_claim(const struct claim *claim, const struct workunit *workunit,
                 struct proven_fit *best, struct starsift_error *error);

#endif
