// Numbers as text, the same in every locale. Those not finite read "nan", "inf" or "-inf".
#ifndef STARSIFT_BASE_NUMBER_H
#define STARSIFT_BASE_NUMBER_H

struct number_text {
    char text[344]; // the largest double has 309 digits before the point
};

// As printf's %f, %e and %g. At most 20 decimals or digits.
struct number_text number_fixed(double value, int decimals);
struct number_text number_scientific(double value, int decimals);
struct number_text number_rounded(double value, int digits);

// Both read back as the same double. The second drops needless digits, at thrice the cost.
struct number_text number_exact(double value);
struct number_text number_short(double value);

#endif
