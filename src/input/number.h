// Decimal text to the nearest double, in any locale.
#ifndef STARSIFT_INPUT_NUMBER_H
#define STARSIFT_INPUT_NUMBER_H

// Reads the number that `text` starts with, `point` being its decimal mark, and returns where it
// ends. Returns NULL if there is none or it overflows, so `value` is always finite.
const char *number_scan(const char *text, char point, double *value);

#endif
