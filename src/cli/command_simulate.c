// starsift simulate: writes a star file drawn from a workunit's model.
#include "cli/commands.h"

#include "cli/destination.h"
#include "simulate/simulator.h"

static bool fail_in_model(const struct options *options, const struct starsift_error *cause,
                          struct starsift_error *error)
{
    return fail(error, cause->status, "%s: cannot draw stars: %s", options->source.parameter_path,
                cause->message);
}

static bool write_stars(const struct options *options, const struct workunit *workunit,
                        struct simulator *simulator, struct starsift_error *error)
{
    struct destination output;
    FILE *stream = destination_try(&output, options->output_path, options, workunit, error)
                       ? destination_open(&output, error)
                       : NULL;
    if (!stream)
        return false;
    (void)fprintf(stream, "%d\n", options->count);
    for (int i = 0; i < options->count && !ferror(stream); i++) {
        struct simulated_star drawn;
        struct starsift_error cause;
        if (!simulator_draw(simulator, &drawn, &cause)) {
            destination_abandon(&output);
            return fail_in_model(options, &cause, error);
        }
        (void)fprintf(stream, "%.11g %.11g %.11g\n", drawn.star.l, drawn.star.b, drawn.star.r);
    }
    return destination_commit(&output, error);
}

static bool simulate(const struct options *options, const struct workunit *workunit,
                     struct starsift_error *error)
{
    if (!check_one_set(options, workunit, error))
        return false;
    union parameters parameters = bundle_parameters(&workunit->bundle, 0);
    struct starsift_error cause;
    struct simulator *simulator =
        simulator_create(&workunit->problem, &parameters, options->seed, &cause);
    if (!simulator)
        return fail_in_model(options, &cause, error);
    bool written = write_stars(options, workunit, simulator, error);
    simulator_free(simulator);
    return written;
}

bool command_simulate(const struct options *options, struct starsift_error *error)
{
    struct workunit workunit;
    if (!workunit_load(&workunit, &options->source, &printed_warnings, error))
        return false;
    bool simulated = simulate(options, &workunit, error);
    workunit_free(&workunit);
    return simulated;
}
