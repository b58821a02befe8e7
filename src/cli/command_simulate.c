// starsift simulate: writes a star file drawn from a workunit's model.
#include "cli/commands.h"
#include "simulate/simulator.h"

static bool fail_in_model(const struct invocation *call, struct starsift_error *error)
{
    return fail(error, error->status, "%s: cannot draw stars: %s",
                call->options->source.parameter_path, error->message);
}

static bool write_stars(struct invocation *call, struct simulator *simulator,
                        struct starsift_error *error)
{
    struct destination *output = invocation_destination(call, call->options->output_path, error);
    FILE *stream = output ? destination_open(output, error) : NULL;
    if (!stream)
        return false;
    (void)fprintf(stream, "%d\n", call->options->count);
    for (int i = 0; i < call->options->count && !ferror(stream); i++) {
        struct simulated_star drawn;
        if (!simulator_draw(simulator, &drawn, error))
            return fail_in_model(call, error);
        (void)fprintf(stream, "%.11g %.11g %.11g\n", drawn.star.l, drawn.star.b, drawn.star.r);
    }
    return destination_commit(output, error);
}

bool command_simulate(struct invocation *call, struct starsift_error *error)
{
    union parameters parameters = bundle_parameters(&call->workunit.bundle, 0);
    struct simulator *simulator =
        simulator_create(&call->workunit.problem, &parameters, call->options->seed, error);
    bool written = simulator ? write_stars(call, simulator, error) : fail_in_model(call, error);
    simulator_free(simulator);
    return written;
}
