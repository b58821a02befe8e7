// One function for each command. main turns a failure's status into BOINC's exit statuses.
#ifndef STARSIFT_BOINC_SERVER_COMMANDS_H
#define STARSIFT_BOINC_SERVER_COMMANDS_H

#include "boinc/server/request.h"

// The operator's.
bool server_create(const struct request *request, struct starsift_error *error);
bool server_submit(const struct request *request, struct starsift_error *error);
bool server_status(const struct request *request, struct starsift_error *error);
bool server_export(const struct request *request, struct starsift_error *error); // and results
bool server_stop(const struct request *request, struct starsift_error *error);
bool server_resume(const struct request *request, struct starsift_error *error);

// Those of BOINC's script_validator and script_assimilator.
bool server_check(const struct request *request, struct starsift_error *error);
bool server_compare(const struct request *request, struct starsift_error *error);
bool server_assimilate(const struct request *request, struct starsift_error *error);

#endif
