// The Gauss rule of a weighted point set: p points that give the same sum as the whole set for
// every polynomial of degree below 2p (Golub and Welsch 1969; Gautschi 2004).
#ifndef STARSIFT_BASE_GAUSS_RULE_H
#define STARSIFT_BASE_GAUSS_RULE_H

// A place on one axis, in radians or kpc.
struct weighted_point {
    double place, weight;
};

// Node `index` of the `count`-point Gauss-Legendre rule on [-1, 1], counted from the right.
struct weighted_point legendre_node(int index, int count);

enum { MAX_GAUSS_ORDER = 32 };

// The recurrence of the set's orthogonal polynomials, from which its rule of any lower order
// follows. Places are mapped to [-1, 1].
struct jacobi_matrix {
    int order; // below the one asked for if the set has too few distinct points
    double centre, half_width, total_weight;
    double diagonal[MAX_GAUSS_ORDER], beside[MAX_GAUSS_ORDER];
};

// The points are in order of place, and their weights are positive. `scratch` has room for
// 3 * count numbers.
void jacobi_init(struct jacobi_matrix *matrix, const struct weighted_point *points, int count,
                 int order, double *scratch);

// Writes the rule in order of place and returns its length, at most `order`.
int gauss_rule(const struct jacobi_matrix *matrix, int order, struct weighted_point *rule);

#endif
