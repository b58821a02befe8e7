// The tables of the database, and their version.
#ifndef STARSIFT_BOINC_SERVER_SCHEMA_H
#define STARSIFT_BOINC_SERVER_SCHEMA_H

#include "boinc/server/database.h"

// Fails, changing nothing, unless the database is ours and of a version that we know. If it
// `may_create`, which needs the project's lock, an empty one gets the tables.
bool schema_settle(struct database *database, const char *path, bool may_create,
                   struct starsift_error *error);

#endif
