#include "report/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Undoes what printf takes from its surroundings: the locale's decimal mark, which may be several
// bytes long, and the sign that the processor gave a NaN.
static void make_portable(struct number_text *number, double value)
{
    if (isnan(value))
        *number = (struct number_text){"nan"};
    if (!isfinite(value))
        return;
    char *mark = number->text + strspn(number->text, "-0123456789");
    if (*mark == '.' || *mark == 'e' || *mark == '\0')
        return;
    const char *decimals = mark + strcspn(mark, "0123456789");
    memmove(mark + 1, decimals, strlen(decimals) + 1);
    *mark = '.';
}

struct number_text number_fixed(double value, int decimals)
{
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%.*f", decimals, value);
    make_portable(&number, value);
    return number;
}

struct number_text number_scientific(double value, int decimals)
{
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%.*e", decimals, value);
    make_portable(&number, value);
    return number;
}

struct number_text number_rounded(double value, int digits)
{
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%.*g", digits, value);
    make_portable(&number, value);
    return number;
}

struct number_text number_exact(double value)
{
    return number_rounded(value, DBL_DECIMAL_DIG);
}

struct number_text number_short(double value)
{
    struct number_text number;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(number.text, sizeof number.text, "%.*g", digits, value);
        if (strtod(number.text, NULL) == value)
            break;
    }
    make_portable(&number, value);
    return number;
}
