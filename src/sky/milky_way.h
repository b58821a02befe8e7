// A survey's model of the Galaxy: a halo, and any disk, streams and clouds. Each such part has a
// table of keys, through which files, reports, priors and fits reach its parameters.
#ifndef STARSIFT_SKY_MILKY_WAY_H
#define STARSIFT_SKY_MILKY_WAY_H

#include "model/galactic.h"
#include "sky/region.h"

enum part_kind { PART_HALO, PART_DISK, PART_STREAM, PART_CLOUD, PART_KIND_COUNT };

enum { KEY_POWERS, KEY_BREAKS, KEY_P, KEY_Q, KEY_YAW, KEY_PITCH, MAX_KEYS };
enum { KEY_DISK_DENSITY, KEY_SCALE_LENGTH, KEY_SCALE_HEIGHT };
enum { KEY_OFFSET, KEY_DISTANCE, KEY_WIDTH, KEY_DENSITY };
enum { KEY_RA, KEY_DEC, KEY_CLOUD_DISTANCE, KEY_SIZE, KEY_SHEAR, KEY_CLOUD_DENSITY };

// A value's coordinate is its logarithm if it must be positive, and otherwise itself. The last five
// are in coordinates.
struct key {
    const char *name, *unit; // the unit may be NULL
    bool is_list, is_positive;
    double usual;           // where a file gives none, and then it is fixed; NaN if it must
    double stride;          // the most that a climb moves it at once
    double mean, deviation; // of its normal prior; a mean of NaN is the file's value
    int difference;         // neighbours' first or second difference also has a normal prior; or 0
    double roughness;       // the deviation of that
};

extern const struct key part_keys[PART_KIND_COUNT][MAX_KEYS + 1]; // each ends without a name
extern const char *const part_names[PART_KIND_COUNT];             // their globals in a file

struct part {
    enum part_kind kind;
    char name[48]; // the user's, or empty
    int counts[MAX_KEYS];
    bool is_fixed[MAX_KEYS];
    double values[MAX_KEYS][MAX_KNOTS];
    struct tube_plan tube; // of a stream
    int first_constant, constant_count;
};

enum {
    MAX_PARTS = 1 + MAX_SURVEY_COMPONENTS,
    MAX_SURVEY_PARAMETERS = MAX_PARTS * 4 * MAX_KNOTS,
};

#define HALO_PIVOT 20.0 // kpc of elliptical radius; the halo's density there is the unit of all

struct milky_way {
    double sun_distance, sun_height; // kpc, from the centre and above the plane
    double softness;
    int part_count;
    struct part parts[MAX_PARTS]; // in the order of their kinds

    // milky_way_finish makes these from the above.
    struct galactic_plan plan;
    int dimension; // the free parameters, which make up a set
    struct slot {
        unsigned char part, key, index;
    } slots[MAX_SURVEY_PARAMETERS];
};

void milky_way_finish(struct milky_way *galaxy);

// There must be room.
void milky_way_add_stream(struct milky_way *galaxy, const struct part *stream);

// The stream or cloud that is this component.
static inline const struct part *component_part(const struct milky_way *galaxy, int component)
{
    return &galaxy->parts[galaxy->plan.has_disk + component];
}

static inline int milky_way_component_count(const struct milky_way *galaxy)
{
    return 1 + galaxy->plan.tube_count + galaxy->plan.cloud_count;
}

static inline const struct key *slot_key(const struct milky_way *galaxy, int slot)
{
    return &part_keys[galaxy->parts[galaxy->slots[slot].part].kind][galaxy->slots[slot].key];
}

// As a file would write it: "halo.q", "streams[2].width[1]".
struct slot_name {
    char text[40];
};

struct slot_name slot_name(const struct milky_way *galaxy, int slot);

// A set holds values, and a point their coordinates.
void milky_way_set(const struct milky_way *galaxy, double *set);
void milky_way_point(const struct milky_way *galaxy, double *point);
void milky_way_take_set(struct milky_way *galaxy, const double *set);
void milky_way_move(struct milky_way *galaxy, const double *point);

// Whether every value that must be positive is.
bool milky_way_is_valid(const struct milky_way *galaxy);

// The kernels' row of constants; and from derivatives by those to derivatives by the coordinates.
void milky_way_constants(const struct milky_way *galaxy, double *constants);
void milky_way_chain_rule(const struct milky_way *galaxy, const double *by_constant,
                          double *gradient);

// Writes one part's constants to their places in such a row.
void part_constants(const struct milky_way *galaxy, const struct part *part, double *constants);

#endif
