#include "base/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/plain_locale.h"

// A NaN's sign depends on the processor, so it is dropped.
static struct number_text printed(double value, char style, int digits)
{
    struct number_text number;
    locale_t callers = plain_locale_begin();
    snprintf(number.text, sizeof number.text,
             style == 'f'   ? "%.*f"
             : style == 'e' ? "%.*e"
                            : "%.*g",
             digits, isnan(value) ? fabs(value) : value);
    plain_locale_end(callers);
    return number;
}

struct number_text number_fixed(double value, int decimals)
{
    return printed(value, 'f', decimals);
}

struct number_text number_scientific(double value, int decimals)
{
    return printed(value, 'e', decimals);
}

struct number_text number_rounded(double value, int digits)
{
    return printed(value, 'g', digits);
}

struct number_text number_exact(double value)
{
    return printed(value, 'g', DBL_DECIMAL_DIG);
}

struct number_text number_short(double value)
{
    locale_t callers = plain_locale_begin();
    struct number_text number = printed(value, 'g', DBL_DIG);
    for (int digits = DBL_DIG; digits < DBL_DECIMAL_DIG && strtod(number.text, NULL) != value;)
        number = printed(value, 'g', ++digits);
    plain_locale_end(callers);
    return number;
}
