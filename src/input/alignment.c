#include "input/alignment.h"

#include <string.h>

// A position in a line, which only moves forwards.
struct ruler {
    const char *at;
    int characters;
};

static int characters_before(struct ruler *ruler, const char *at)
{
    for (; ruler->at < at; ruler->at++)
        ruler->characters += (*ruler->at & 0xc0) != 0x80; // not the tail of one in UTF-8
    return ruler->characters;
}

struct words {
    struct span current; // empty after the last
    const char *line_end;
    struct ruler ruler; // at the current word's end
};

static void next_word(struct words *words)
{
    const char *at = words->current.end;
    while (at < words->line_end && *at == ' ')
        at++;
    words->current = (struct span){at, span_find((struct span){at, words->line_end}, ' ')};
    (void)characters_before(&words->ruler, words->current.end);
}

static struct words words_of(struct span line)
{
    struct words words = {{line.start, line.start}, line.end, {line.start, 0}};
    next_word(&words);
    return words;
}

static struct span take_cell(struct words *words, struct reach reach)
{
    struct span cell = span_of("");
    for (; !span_is_empty(words->current) && words->ruler.characters <= reach.last;
         next_word(words))
        if (words->ruler.characters > reach.after)
            cell = (struct span){span_is_empty(cell) ? words->current.start : cell.start,
                                 words->current.end};
    return cell;
}

void alignment_join_names(struct fields *names, struct span header, struct span row)
{
    struct ruler ruler = {header.start, 0};
    struct words words = words_of(row);
    bool last_has_cell = true;
    int count = 0;
    for (int i = 0; i < names->count; i++) {
        struct span name = names->items[i];
        if (!last_has_cell && name.start == names->items[count - 1].end + 1)
            names->items[count - 1].end = name.end;
        else
            names->items[count++] = name;
        int end = characters_before(&ruler, name.end);
        last_has_cell = !span_is_empty(take_cell(&words, (struct reach){end - 1, end}));
    }
    names->count = count;
}

void alignment_measure(struct alignment *alignment, const struct fields *names, struct span header)
{
    struct ruler ruler = {header.start, 0};
    bool has_bars = *header.start == '|';
    alignment->count = names->count;
    for (int i = 0, previous = 0; i < names->count; i++) {
        struct span name = names->items[i];
        if (span_is_empty(name)) {
            alignment->reaches[i] = (struct reach){previous, previous};
            continue;
        }
        const char *end = has_bars ? span_find((struct span){name.end, header.end}, '|') : name.end;
        int last = characters_before(&ruler, end);
        alignment->reaches[i] = (struct reach){has_bars ? previous : last - 1, last};
        previous = last;
    }
}

void alignment_cut(const struct alignment *alignment, struct span row, struct fields *cells)
{
    struct words words = words_of(row);
    cells->count = cells->cell_count = alignment->count;
    for (int i = 0; i < alignment->count; i++)
        cells->items[i] = take_cell(&words, alignment->reaches[i]);
}

bool alignment_cell_is_whole(struct span cell)
{
    return !span_is_empty(cell) && !span_has(cell, ' ') && !strchr(",;|", cell.end[-1]);
}
