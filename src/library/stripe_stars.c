// A stripe's stars: drawn from a model, or counted in a map's cells.
#include "library/stripe.h"
#include "plot/wedge_map.h"
#include "report/report.h"
#include "simulate/simulator.h"

bool stripe_simulate(struct starsift *starsift, const double *set, struct drawing drawing,
                     struct starsift_error *error)
{
    const struct workunit *workunit = &starsift->stripe->workunit;
    union parameters parameters = parameters_of_set(&workunit->bundle, set);
    struct simulator *simulator =
        simulator_create(&workunit->problem, &parameters, drawing.seed, error);
    bool going = simulator != NULL;
    for (size_t i = 0; going && i < drawing.count; i++) {
        struct simulated_star drawn = {0};
        going = watch_allows(&starsift->watch, (double)i / (double)drawing.count, error) &&
                simulator_draw(simulator, &drawn, error);
        drawing.stars[i] = drawn.star;
        drawing.components[i] = drawn.component;
    }
    simulator_free(simulator);
    return going;
}

bool stripe_map(struct starsift *starsift, struct inquiry *inquiry, double cell_size,
                struct starsift_error *error)
{
    if (cell_size != 0 && !(cell_size >= 0.001 && cell_size <= 1000))
        return fail(error, STARSIFT_BAD_CALL, "cell_size is %g; it must be from 0.001 to 1000 kpc",
                    cell_size);
    struct stripe *stripe = starsift->stripe;
    union parameters parameters = parameters_of_set(&stripe->workunit.bundle, inquiry->set);
    struct wedge_map map;
    bool mapped = wedge_map_init(&map, stripe->engine, &parameters, cell_size, error);
    if (mapped)
        csv_wedge_map(inquiry->texts[TEXT], &map);
    wedge_map_free(&map);
    return mapped;
}
