#include "sky/survey.h"

#include <stdlib.h>
#include <string.h>

static void add_limit(struct population *population, double depth)
{
    const double same = 1e-9; // as a magnitude and as a distance, one limit may round differently
    int place = 0;
    while (place < population->limit_count && population->limits[place] < depth - same)
        place++;
    if (place < population->limit_count && population->limits[place] < depth + same)
        return;
    memmove(population->limits + place + 1, population->limits + place,
            (size_t)(population->limit_count++ - place) * sizeof depth);
    population->limits[place] = depth;
}

void survey_finish(struct survey *survey)
{
    for (const struct field *at = survey->fields; at < survey->fields + survey->field_count; at++) {
        add_limit(&survey->populations[at->population], at->depths.low);
        add_limit(&survey->populations[at->population], at->depths.high);
    }
}

void survey_free(struct survey *survey)
{
    for (struct field *field = survey->fields; field < survey->fields + MAX_FIELDS; field++) {
        free(field->footprint.list);
        free(field->holes.list);
        free(field->map.path);
        free(field->map.rows);
        free(field->map.firsts);
        free(field->star_path);
        free(field->columns);
    }
    for (int i = 0; i < MAX_TRACERS; i++)
        free(survey->populations[i].stars);
    free(survey->holes.list);
    free(survey->pack_path);
}

// What a field saw in one direction.
struct field_rows {
    const struct map_row *first, *end; // the same if it saw nothing
};

static struct field_rows field_rows(const struct field *field, struct bearing bearing)
{
    static const struct map_row everything = {0, {-INFINITY, INFINITY}, 1};
    if ((field->footprint.count > 0 && !regions_hold(&field->footprint, bearing.in_regions)) ||
        regions_hold(&field->holes, bearing.in_regions))
        return (struct field_rows){&everything, &everything};
    if (!field->map.path)
        return (struct field_rows){&everything, &everything + 1};
    const int *firsts =
        field->map.firsts + sky_map_pixel(&field->map, bearing.in_maps[field->map.frame]);
    return (struct field_rows){field->map.rows + firsts[0], field->map.rows + firsts[1]};
}

// A star whose magnitude is just the limit is inside, however each was rounded on its way here.
static bool holds_depth(struct interval depths, double depth)
{
    const double slack = 1e-10;
    return depth >= depths.low - slack && depth <= depths.high + slack;
}

static bool field_has(const struct field *field, struct survey_star place, double *completeness)
{
    *completeness = 0;
    if (!holds_depth(field->depths, place.depth))
        return false;
    struct field_rows rows = field_rows(field, bearing_of(place.direction));
    for (const struct map_row *row = rows.first; row < rows.end; row++)
        if (holds_depth(row->depths, place.depth))
            *completeness = row->completeness;
    return rows.first < rows.end;
}

int survey_field_at(const struct survey *survey, int population, struct survey_star place,
                    double *completeness)
{
    for (int i = 0; i < survey->field_count; i++)
        if (survey->fields[i].population == population &&
            field_has(&survey->fields[i], place, completeness) &&
            !regions_hold(&survey->holes, place.direction))
            return i;
    *completeness = 0;
    return -1;
}

void survey_depths_at(const struct survey *survey, int population, struct bearing bearing,
                      void (*add)(void *context, struct interval depths, double completeness),
                      void *context)
{
    const double *limits = survey->populations[population].limits;
    bool is_taken[2 * MAX_FIELDS] = {false};
    if (regions_hold(&survey->holes, bearing.in_regions))
        return;
    for (const struct field *at = survey->fields; at < survey->fields + survey->field_count; at++) {
        if (at->population != population)
            continue;
        struct field_rows rows = field_rows(at, bearing);
        for (int i = 0;
             rows.first < rows.end && i + 1 < survey->populations[population].limit_count; i++) {
            if (is_taken[i] || !holds_depth(at->depths, (limits[i] + limits[i + 1]) / 2))
                continue;
            is_taken[i] = true;
            for (const struct map_row *row = rows.first; row < rows.end; row++) {
                struct interval depths = {fmax(row->depths.low, limits[i]),
                                          fmin(row->depths.high, limits[i + 1])};
                if (depths.low < depths.high)
                    add(context, depths, row->completeness);
            }
        }
    }
}

bool field_covers(const struct field *field, struct vector direction)
{
    struct field_rows rows = field_rows(field, bearing_of(direction));
    return rows.first < rows.end;
}

bool survey_covers(const struct survey *survey, struct vector direction)
{
    for (int i = 0; i < survey->field_count; i++)
        if (field_covers(&survey->fields[i], direction))
            return !regions_hold(&survey->holes, direction);
    return false;
}

static enum star_fate judge(const struct survey *survey, int population, int field,
                            struct survey_star star, double *completeness)
{
    const struct tracer *tracer = &survey->populations[population].tracer;
    int owner = survey_field_at(survey, population, star, completeness);
    if (owner >= 0 && field != ALL_FIELDS && owner != field)
        return field_has(&survey->fields[field], star, completeness) ? STAR_SHARED : STAR_OUTSIDE;
    return *completeness > 0 &&
                   (tracer->curve_count == 0 || tracer_scatter(tracer, star.depth).scale > 0)
               ? STAR_COUNTS
               : STAR_OUTSIDE;
}

enum star_fate survey_judge(const struct survey *survey, int population, int field,
                            struct survey_star star)
{
    return judge(survey, population, field, star, &(double){0});
}

bool survey_add_stars(struct survey *survey, int population, int field, const struct star *stars,
                      size_t count, struct starsift_error *error)
{
    struct population *own = &survey->populations[population];
    if (!RESERVE(own->stars, own->star_capacity, own->star_count + count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct survey_star star = survey_star_of(stars[i]);
        double completeness = 0;
        enum star_fate fate = judge(survey, population, field, star, &completeness);
        if (fate == STAR_COUNTS) {
            own->stars[own->star_count++] = star;
            own->log_completeness += log(completeness);
        }
        survey->stars_outside += fate == STAR_OUTSIDE;
        survey->stars_shared += fate == STAR_SHARED;
    }
    return true;
}

size_t survey_star_count(const struct survey *survey)
{
    size_t count = 0;
    for (int i = 0; i < survey->population_count; i++)
        count += survey->populations[i].star_count;
    return count;
}

static int compare_stars(const void *one, const void *other)
{
    const struct survey_star *a = one, *b = other;
    double gap = a->depth != b->depth               ? a->depth - b->depth
                 : a->direction.x != b->direction.x ? a->direction.x - b->direction.x
                                                    : a->direction.y - b->direction.y;
    return (gap > 0) - (gap < 0);
}

// A star is sampled by the last digits of its place, so that its copies are too.
bool survey_repeated_share(const struct survey *survey, double *share, struct starsift_error *error)
{
    const double wanted_share = 20000 / (double)survey_star_count(survey);
    struct survey_star *sample = NULL;
    size_t count = 0, capacity = 0, repeats = 0;
    bool has_room = true;
    for (int i = 0; i < survey->population_count; i++)
        for (size_t j = 0; has_room && j < survey->populations[i].star_count; j++) {
            struct survey_star star = survey->populations[i].stars[j];
            double digits = 1e9 * (star.direction.x + star.depth);
            if (digits - floor(digits) < wanted_share &&
                (has_room = RESERVE(sample, capacity, count + 1, error)))
                sample[count++] = star;
        }
    if (count > 0)
        qsort(sample, count, sizeof *sample, compare_stars);
    for (size_t i = 1; i < count; i++)
        repeats += compare_stars(&sample[i - 1], &sample[i]) == 0;
    *share = count > 0 ? (double)repeats / (double)count : 0;
    free(sample);
    return has_room;
}
