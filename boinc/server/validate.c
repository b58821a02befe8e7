#include "boinc/server/validate.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "report/describe.h"
#include "result/claim.h"

// A volunteer must not lose credit because the server lacks memory, a permission or its disk. But
// a missing file was never uploaded, and no wait will bring it.
static bool is_servers_fault(const char *path, const struct starsift_error *error)
{
    return error->status == STARSIFT_OUT_OF_MEMORY ||
           (access(path, R_OK) != 0 && errno != ENOENT && errno != ENOTDIR);
}

static enum verdict read_claim(struct claim *claim, const char *path, struct starsift_error *error)
{
    if (claim_read(claim, path, error))
        return VERDICT_YES;
    return is_servers_fault(path, error) ? VERDICT_UNDECIDED : VERDICT_NO;
}

enum verdict validate_one(const struct request *request, struct starsift_error *error)
{
    struct claim claim;
    enum verdict verdict = read_claim(&claim, request->paths[0], error);
    if (verdict == VERDICT_YES)
        printf("Well formed: a %s of %zu set%s.\n", claim.is_log ? "log" : "result file",
               claim.set_count, plural(claim.set_count));
    claim_free(&claim);
    return verdict;
}

enum verdict validate_pair(const struct request *request, struct starsift_error *error)
{
    struct claim first = {0}, second = {0};
    enum verdict verdict = read_claim(&first, request->paths[0], error);
    if (verdict == VERDICT_YES)
        verdict = read_claim(&second, request->paths[1], error);
    double difference = 0;
    if (verdict == VERDICT_YES &&
        !claims_match(&first, &second, request->tolerance, &difference, error))
        verdict = VERDICT_NO;
    if (verdict == VERDICT_YES)
        printf("They match: %zu set%s, largest difference %.2g, allowed %g.\n", first.set_count,
               plural(first.set_count), difference, request->tolerance);
    claim_free(&first);
    claim_free(&second);
    return verdict;
}
