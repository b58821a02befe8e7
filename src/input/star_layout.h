// Star tables: which columns give a star's place, and in what units.
#ifndef STARSIFT_INPUT_STAR_LAYOUT_H
#define STARSIFT_INPUT_STAR_LAYOUT_H

#include "input/table.h"

// Each longitude is followed by its latitude.
enum role {
    ROLE_L,
    ROLE_B,
    ROLE_RA,
    ROLE_DEC,
    ROLE_ICRS_RA,
    ROLE_ICRS_DEC,
    ROLE_R, // a distance, but in SDSS tables a magnitude
    ROLE_DISTANCE,
    ROLE_G,
    ROLE_DEREDDENED_G,
    ROLE_CHOSEN, // a name that only --columns gives a meaning
    QUALIFIED,   // added to a role after a dot, as in astropy's coord.ra
};

enum dimension { ANGLE, LENGTH, MAGNITUDE };

struct unit {
    const char *names[4];
    enum dimension dimension;
    double per_usual; // so many make a degree, a kpc or a magnitude
};

// Where one of a star's three values comes from.
struct column {
    int role, index;
    const struct unit *unit; // NULL if none is stated
    struct span name;        // what --columns calls it, if it gives no number
    bool may_be_unnamed;     // it gave only the quantity
    bool names_frame;        // as raj2000 does
};

struct layout {
    struct column columns[3]; // longitude, latitude, and distance or magnitude
    bool is_chosen;           // by --columns
    int band_column;          // an `r` beside the g that is used, or NO_COLUMN
    double brightness;        // as a star source's
    size_t odd_colours;       // rows where that cannot be a magnitude
};

static inline enum dimension dimension_of(int role)
{
    return role % QUALIFIED < ROLE_R ? ANGLE : role % QUALIFIED < ROLE_G ? LENGTH : MAGNITUDE;
}

// For a table's kind, whose context is the layout that was asked for.
int layout_role_of(const void *context, struct span name);

// Reads --columns. `places` gets where in the list each of a star's values stands.
bool layout_parse(struct layout *layout, int places[3], struct span list);

bool layout_find(const struct table *table, struct layout *layout, const int places[3],
                 struct starsift_error *error);

// Begins a catalogue. A table without names gets l, b and r for what are just those, and numbers
// for the rest.
void layout_name_columns(const struct layout *layout, struct table *table,
                         struct catalogue *catalogue);

#endif
