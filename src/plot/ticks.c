#include "plot/ticks.h"

#include <string.h>

#include "base/number.h"

static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    if (least <= 2 * power)
        return least <= power ? power : 2 * power;
    return least <= 5 * power ? 5 * power : 10 * power;
}

static struct tick tick_at(double value, double step)
{
    int decimals = (int)fmax(0, ceil(-log10(step) - 1e-9));
    double size = fabs(value);
    struct number_text number = size < 1e6 && size > 1e-4 && decimals <= 15
                                    ? number_fixed(size, decimals)
                                    : number_rounded(size, 12);
    struct tick tick = {.value = value};
    snprintf(tick.label, sizeof tick.label, "%s%.24s", value < 0 ? "−" : "", number.text);
    return tick;
}

struct ticks ticks_within(struct interval range, int steps)
{
    struct ticks ticks = {0};
    double step = round_step((range.high - range.low) / steps);
    if (!isnormal(step)) {
        ticks.at[ticks.count++] = tick_at(range.low, 1e-9);
        return ticks;
    }
    double slack = 1e-9; // steps; so that rounding drops no tick from an end
    double first = ceil(range.low / step - slack), last = floor(range.high / step + slack);
    for (; ticks.count < MAX_TICKS && first + ticks.count <= last; ticks.count++)
        ticks.at[ticks.count] = tick_at((first + ticks.count) * step, step);
    return ticks;
}

double fraction_of(struct interval range, double value)
{
    return range.high > range.low ? (value - range.low) / (range.high - range.low) : 0.5;
}

void tick_draw(FILE *stream, struct point foot, struct point outward, const char *label)
{
    struct point tip = {foot.x + TICK_LENGTH * outward.x, foot.y + TICK_LENGTH * outward.y};
    svg_line(stream, foot, tip);

    // A short label is centred beyond the tip. A long one on a level tick is set flush with it.
    struct lettering lettering = {0};
    double gap = 3, half_width = 0.25 * FONT_SIZE * (double)strlen(label);
    if (outward.y == 0) {
        lettering.anchor = outward.x > 0 ? ANCHOR_START : ANCHOR_END;
        half_width = 0;
    }
    struct point place = {tip.x + (gap + half_width) * outward.x,
                          tip.y + (gap + 0.5 * FONT_SIZE) * outward.y};
    svg_text(stream, place, lettering, "%s", label);
}
