#include "plot/svg.h"

#include <stdarg.h>
#include <string.h>

#include "base/utf8.h"

enum { MAX_TEXT_BYTES = 512 };

static void write_escaped(FILE *stream, const char *text)
{
    while (*text) {
        const char *start = text;
        uint32_t code = utf8_next(&text);
        if (code < ' ' || (code >= REPLACEMENT_CHARACTER && code <= 0xffff)) // not for XML
            fputc('?', stream);
        else if (strchr("<>&", *start))
            fprintf(stream, "&#%d;", *start);
        else
            fwrite(start, 1, (size_t)(text - start), stream);
    }
}

// A letter is a little over half as wide as its font's size.
static double size_to_fit(const char *text, double size, double width)
{
    return fmin(size, 1.8 * width / (double)(1 + strnlen(text, MAX_TEXT_BYTES)));
}

void svg_begin(FILE *stream, struct point size, const char *title, const char *caption)
{
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%ld\" height=\"%ld\" "
            "viewBox=\"0 0 %ld %ld\" font-family=\"Helvetica, Arial, sans-serif\" "
            "stroke-width=\"%ld\">\n<title>",
            lround(size.x), lround(size.y), svg_units(size.x), svg_units(size.y), svg_units(1));
    write_escaped(stream, title);
    fputs("</title>\n", stream);
    svg_box(stream, (struct point){0, 0}, size, SVG_WHITE);
    struct lettering heading = {.size = size_to_fit(title, 20, size.x), .bold = true};
    struct lettering plain = {.size = size_to_fit(caption, FONT_SIZE, size.x)};
    svg_text(stream, (struct point){size.x / 2, 24}, heading, "%s", title);
    svg_text(stream, (struct point){size.x / 2, 49}, plain, "%s", caption);
}

void svg_end(FILE *stream)
{
    fputs("</svg>\n", stream);
}

void svg_text(FILE *stream, struct point place, struct lettering lettering, const char *format, ...)
{
    static const char *const anchors[] = {"middle", "start", "end"};
    char text[MAX_TEXT_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);

    double size = lettering.size > 0 ? lettering.size : FONT_SIZE;
    fprintf(stream, "<text x=\"%ld\" y=\"%ld\" font-size=\"%ld\" text-anchor=\"%s\"%s",
            svg_units(place.x), svg_units(place.y + 0.35 * size), svg_units(size),
            anchors[lettering.anchor], lettering.bold ? " font-weight=\"bold\"" : "");
    if (lettering.angle != 0)
        fprintf(stream, " transform=\"rotate(%ld %ld %ld)\"", lround(lettering.angle),
                svg_units(place.x), svg_units(place.y));
    fputc('>', stream);
    write_escaped(stream, text);
    fputs("</text>\n", stream);
}

void svg_step(FILE *stream, char command, struct point point)
{
    fprintf(stream, "%c%ld %ld", command, svg_units(point.x), svg_units(point.y));
}

void svg_line(FILE *stream, struct point from, struct point to)
{
    fputs("<path stroke=\"#000\" d=\"", stream);
    svg_step(stream, 'M', from);
    svg_step(stream, 'L', to);
    fputs("\"/>\n", stream);
}

static void finish_rectangle(FILE *stream, struct point corner, struct point opposite)
{
    fputs(" d=\"", stream);
    svg_step(stream, 'M', corner);
    fprintf(stream, "H%ldV%ldH%ldz\"/>\n", svg_units(opposite.x), svg_units(opposite.y),
            svg_units(corner.x));
}

void svg_box(FILE *stream, struct point corner, struct point opposite, unsigned colour)
{
    // Smoothed edges would show as seams between neighbours.
    fprintf(stream, "<path fill=\"#%06x\" shape-rendering=\"crispEdges\"", colour);
    finish_rectangle(stream, corner, opposite);
}

void svg_frame(FILE *stream, struct point corner, struct point opposite)
{
    fputs("<path fill=\"none\" stroke=\"#000\"", stream);
    finish_rectangle(stream, corner, opposite);
}

void svg_dot(FILE *stream, struct point centre, double radius, unsigned colour)
{
    fprintf(stream, "<circle cx=\"%ld\" cy=\"%ld\" r=\"%ld\" fill=\"#%06x\" stroke=\"#000\"/>\n",
            svg_units(centre.x), svg_units(centre.y), svg_units(radius), colour);
}
