// What stands above a table's rows: comments, titles, a count, a header and units.
#include <string.h>

#include "input/table.h"

enum { MAX_HEADING_BYTES = 1 << 20, MAX_REMARKS = 8 };

struct heading {
    struct table *table;
    struct header_line header;               // one that is no comment
    struct header_line remarks[MAX_REMARKS]; // comments with known names, the latest first
    struct header_line last_prose;
    bool count_is_comment;
    bool is_ipac;          // a row of types has been seen
    bool numbers_an_index; // the last title is pandas' ",0,1,2"
    int ecsv_columns;      // described so far; -1 outside that list
    size_t ecsv_indent;    // of their dashes
};

static struct fields *split_prose(struct table *table, struct span line)
{
    fields_split_loosely(&table->row, line, fields_separator(line));
    return &table->row;
}

static struct span without_hashes(struct span line)
{
    line = span_trimmed(line);
    while (span_take(&line, "#"))
        continue;
    return line;
}

// A bare count wins over one in a comment.
static bool take_count(struct heading *heading, struct span line, bool is_comment)
{
    struct table *table = heading->table;
    bool is_first = table->count.place.line == 0 || (heading->count_is_comment && !is_comment);
    const struct fields *fields = split_prose(table, line);
    double count;
    if (!table->kind->usual_width || !is_first || fields->count != 1 ||
        !span_number(fields->items[0], '.', &count) ||
        (is_comment && !span_has_only(fields->items[0], DIGITS)))
        return false;
    table->count = (struct stated_count){count, table->text.place};
    heading->count_is_comment = is_comment;
    return true;
}

// Notes the first count such as "5,000 stars", "5000 turnoff stars" or "rows: 5000". Returns
// where its words end, or NULL.
static const char *take_count_in_words(struct table *table, struct span line)
{
    const char *const nouns[] = {table->kind->row_name, "rows", "objects", "sources", NULL};
    const char *const labels[] = {table->kind->row_name, "rows", "n", "nstars", "count", NULL};
    const char *const of_others[] = {"stripe", "wedge", "dr", "from", "top", "most", NULL};
    struct span before = span_of("");
    bool follows_number = false; // as the whole does in "40 of 5000 stars"
    for (struct span word; !span_is_empty(word = span_take_word(&line)); before = word) {
        if (!span_has_only(word, DIGITS ",") || field_is_among(before, of_others))
            continue;
        struct span after = line, noun = span_take_word(&after);
        if (!field_is_among(noun, nouns) && !is_digit(*noun.start))
            noun = span_take_word(&after);
        bool is_labelled = field_is_among(before, labels) &&
                           !span_has_only((struct span){before.end, word.start}, " ,");
        if (!is_labelled && (!field_is_among(noun, nouns) || follows_number)) {
            follows_number = true;
            continue;
        }
        struct stated_count count = {.place = table->text.place};
        if (table->count_in_words.place.line == 0 &&
            span_number(span_of(bare_name(word).text), '.', &count.value))
            table->count_in_words = count;
        return is_labelled ? word.end : noun.end;
    }
    return NULL;
}

// A header has two names that the reader knows, or just the one, and no numbers. Other lines are
// given with none known.
static struct header_line read_names(struct table *table, struct span line, bool is_comment)
{
    static const char *const linking_words[] = {"and", "by",  "for", "from",  "in",   "of",
                                                "on",  "the", "to",  "using", "with", NULL};
    struct fields *names = &table->row;
    char separator = fields_separator(line);
    table_split_names(names, line, separator);
    for (int i = 1; separator == '\t' && i < names->count; i++)
        if (span_is_empty(names->items[i])) // so the tabs only line things up
            table_split_names(names, line, separator = ' ');

    int known = 0, sure = 0;
    for (int i = 0; i < names->count; i++) {
        int role = table->kind->role_of(table->kind->context, names->items[i]);
        known += role != NO_COLUMN;
        sure += role != NO_COLUMN && role < table->kind->sure_role_count;
    }
    bool is_sentence = separator == ' ' && known == 2 && fields_count_words(names, linking_words);
    if (known < (names->count == 1 ? 1 : 2) || is_sentence || fields_have_number(names) ||
        (is_comment && sure == 0))
        known = 0;
    return (struct header_line){line,  table->text.place, separator, names->count,
                                known, is_comment,        false};
}

// The names may follow a label, as in "Columns: l b r" or "40 stars, l, b, r", and come before a
// remark such as "(in degrees and kpc)". One word in brackets is a unit.
static void take_prose(struct heading *heading, struct span line, bool is_title)
{
    static const char *const of_columns[] = {"column", "columns", "cols",  "fields",
                                             "format", "header",  "order", NULL};
    static const char *const of_others[] = {"by", "from", "on", "using", NULL}; // "sorted by:"
    struct table *table = heading->table;
    const char *count_end = take_count_in_words(table, line);
    struct span aside = {span_find(line, '('), line.end};
    if (field_is_bracketed(aside) && span_has(aside, ' ') && span_find(aside, ')') == line.end - 1)
        line.end = aside.start;

    struct span label = {line.start, span_find(line, ':')}, names = line;
    if (label.end < line.end && read_names(table, label, true).known == 0)
        names.start = label.end + 1;
    else if (count_end && count_end < line.end)
        names.start = count_end + (*count_end == ',' || *count_end == ';');
    else if (!span_take(&names, "columns are "))
        (void)span_take(&names, "columns ");
    label.end = names.start;
    names = span_trimmed(names);
    if (count_end)
        (void)span_take(&names, "in ");

    struct fields *words = &table->row;
    fields_split(words, label, ' ');
    bool is_of_columns = fields_count_words(words, of_columns) > 0;
    if (!is_of_columns && words->count > 0 &&
        field_is_among(words->items[words->count - 1], of_others))
        return;
    struct header_line prose = read_names(table, names, true);
    prose.is_doubtful = is_title || (!is_of_columns && !span_is_empty(label));
    if (!fields_have_number(&table->row))
        heading->last_prose = prose;
    if (prose.known >= (prose.is_doubtful && prose.count > 2 ? 3 : 1)) {
        memmove(heading->remarks + 1, heading->remarks, (MAX_REMARKS - 1) * sizeof prose);
        heading->remarks[0] = prose;
    }
}

// Of the comments with a name for each cell of the row, the last with the most known names.
static const struct header_line *header_of(const struct heading *heading, struct span row)
{
    if (heading->header.known > 0)
        return &heading->header;
    const struct header_line *best = NULL;
    for (const struct header_line *line = heading->remarks;
         line < heading->remarks + MAX_REMARKS && line->known > 0; line++)
        if ((!best || line->is_doubtful < best->is_doubtful ||
             (line->is_doubtful == best->is_doubtful && line->known > best->known)) &&
            table_split_under(heading->table, line, row, line->count))
            best = line;
    return best;
}

// A row of units, or IPAC's or RDB's of types. These words tell one from a row of bad values.
static bool take_units(struct heading *heading, struct span line, bool is_comment)
{
    static const char *const units[] = {"deg", "degree", "degrees", "rad", "radian", "radians",
                                        "hms", "mag",    "pc",      "kpc", "mpc",    NULL};
    static const char *const ipac_types[] = {"double", "float", "real", NULL};
    static const char *const rdb_types[] = {"n", "s", NULL};
    struct fields *cells = &heading->table->row;
    fields_split(cells, line, fields_separator(line));
    if (cells->count == 0 || fields_have_number(cells))
        return false;
    int unit_count = fields_count_words(cells, units);
    bool is_under_header = !is_comment && heading->header.known > 0;
    if (unit_count == cells->count || (unit_count > 0 && is_under_header)) {
        heading->table->unit_row = line;
        return true;
    }
    if (!is_under_header || *line.start != '|')
        return is_under_header && fields_count_words(cells, rdb_types) == cells->count;
    heading->is_ipac |= fields_count_words(cells, ipac_types) > 0;
    return heading->is_ipac; // whose last such row tells what stands for a missing value
}

// Units that cannot be told to their columns are harmless only if they are the usual ones.
bool table_take_units(struct table *table, char separator, struct starsift_error *error)
{
    static const char *const unusual[] = {"rad", "radian", "radians", "hms", "pc", "mpc", NULL};
    struct span line = table->unit_row;
    struct fields *cells = &table->row;
    if (!line.start)
        return true;
    if (fields_split_into(cells, line, separator, table->column_count) ||
        fields_split_into(cells, line, fields_separator(line), table->column_count)) {
        memcpy(table->units, cells->items, (size_t)table->column_count * sizeof *table->units);
        return true;
    }
    return fields_count_words(cells, unusual) == 0 ||
           fail_at(error, table->text.place,
                   "the line \"%.*s\" above has not a unit for each column", QUOTED(line));
}

// "datatype:", then for each column "- {name: r, unit: kpc}" or the same over several lines.
static bool take_ecsv(struct heading *heading, struct span comment)
{
    struct span entry = span_trimmed(comment);
    size_t indent = (size_t)(entry.start - comment.start);
    if (heading->ecsv_columns < 0) {
        heading->ecsv_columns += span_is(entry, "datatype:");
        return heading->ecsv_columns == 0;
    }
    if (heading->ecsv_columns == 0)
        heading->ecsv_indent = indent;
    if (indent == heading->ecsv_indent && span_take(&entry, "-") &&
        heading->ecsv_columns < MAX_COLUMNS) {
        heading->ecsv_columns++;
    } else if (indent <= heading->ecsv_indent) {
        heading->ecsv_columns = -1;
        return false;
    }
    struct span *unit = &heading->table->units[heading->ecsv_columns - 1];
    while (!span_is_empty(entry) && !unit->start) {
        struct span item = {entry.start, entry.start + strcspn(entry.start, "{},\n")};
        entry.start = item.end < entry.end ? item.end + 1 : entry.end;
        item = span_trimmed(item);
        if (span_take(&item, "unit:"))
            *unit = span_trimmed(item);
    }
    return true;
}

// Bad numbers count too: a first row that holds them must be refused, not taken for a title.
static bool looks_numeric(struct span field)
{
    double value;
    const char *end = number_scan(field.start, '.', &value);
    if (end) // unless it is a date or a time
        return span_has(field, '.') || (*end != '-' && *end != '/' && *end != ':');
    (void)(span_take(&field, "-") || span_take(&field, "+"));
    return span_is(field, "nan") || span_is(field, "inf") || span_is(field, "null");
}

static int count_cells(const struct fields *fields, bool (*is_counted)(struct span field))
{
    int count = 0;
    for (int i = 0; i < fields->count; i++)
        count += !span_is_empty(fields->items[i]) && (!is_counted || is_counted(fields->items[i]));
    return count;
}

static bool is_all_numbers(const struct fields *fields)
{
    return count_cells(fields, field_is_number) == count_cells(fields, NULL);
}

// pandas heads columns that have no names "0,1,2". Two such values could well be a set.
static bool numbers_the_columns(const struct fields *fields, int first)
{
    double value;
    for (int i = first; i < fields->count; i++)
        if (!span_has_only(fields->items[i], DIGITS) ||
            !span_number(fields->items[i], '.', &value) || value != i - first)
            return false;
    return fields->count - first > 2;
}

// Whether a header or a count stands in the next few lines, above any row.
static bool heading_goes_on(struct table *table)
{
    const int most_lines = 8;
    struct text ahead = table->text;
    struct span line;
    for (int i = 0; i < most_lines && text_next_line(&ahead, &line); i++) {
        if (read_names(table, without_hashes(line), false).known > 0)
            return true;
        if (split_prose(table, line)->count > 0 && is_all_numbers(&table->row))
            return table->row.count == 1 && table->kind->usual_width;
    }
    return false;
}

// A row is mostly numbers. So is "Stripe 19 2018", which only what follows shows to be a title.
static bool take_title(struct heading *heading, struct span line)
{
    struct table *table = heading->table;
    const struct header_line *header = header_of(heading, line);
    if (header && !header->is_doubtful)
        return false;
    const struct fields *fields = split_prose(table, line);
    int index_cells = span_is_empty(fields->items[0]), numbered = table->kind->numbered_column;
    bool is_counted = table->count.place.line > 0; // then the count shows whether it is a row
    bool numbers_them = !is_counted && numbers_the_columns(fields, index_cells);
    int numeric = count_cells(fields, looks_numeric);
    bool may_be_row = 2 * numeric + looks_numeric(fields->items[0]) > count_cells(fields, NULL) ||
                      (numeric > 2 && (header || (numbered && numbered <= fields->count)));
    if (!numbers_them && may_be_row && (is_all_numbers(fields) || !heading_goes_on(table)))
        return false;
    if (numbers_them)
        warn_at(table->warnings, table->text.place, "this line is taken to number the columns");
    heading->numbers_an_index = numbers_them && index_cells > 0;
    take_prose(heading, span_trimmed(line), true);
    return true;
}

// pandas prints the name of its index on a line of its own, to the left of all the header's.
static bool names_the_index(const struct heading *heading, struct span line)
{
    struct span header = heading->header.names, name = span_trimmed(line);
    return heading->header.known > 0 && !is_digit(*name.start) &&
           name.end - line.start < span_trimmed(header).start - header.start;
}

// False for the first row.
static bool take_line(struct heading *heading, struct span line)
{
    if (line_is_comment(line)) {
        line = without_hashes(line);
        if (!take_ecsv(heading, line) && !take_count(heading, line, true) &&
            !take_units(heading, line, true))
            take_prose(heading, span_trimmed(line), false);
        return true;
    }
    if (table_line_is_empty(line))
        return true;
    struct header_line header = read_names(heading->table, line, false);
    bool is_header = header.known > 0 && *line.start != '\\' &&
                     !(header.separator == ' ' && span_has_text(line, ": "));
    if (is_header)
        heading->header = header;
    return is_header || take_count(heading, line, false) || take_units(heading, line, false) ||
           names_the_index(heading, line) || take_title(heading, line);
}

// A doubtful header is no more than a remark if the rows could do without one.
static bool take_columns(const struct heading *heading, struct span row,
                         struct starsift_error *error)
{
    struct table *table = heading->table;
    const struct header_line *header = header_of(heading, row);
    if (header && !(header->is_doubtful && header->count == table->kind->usual_width))
        return table_take_header(table, *header, row, error);
    table->separator = fields_separator(row);
    table->skips_first_cell = heading->numbers_an_index || *row.start == '|';
    table->has_border = table->skips_first_cell && line_has_border(row);
    (void)table_split_row(table, row);
    table->column_count = table->row.count;
    if (table->column_count == 1 && !field_is_number(table->row.items[0]))
        return fail_at(error, table->text.place,
                       "\"%.*s\" is not a finite number, and no blank, comma, semicolon or | parts "
                       "it into columns",
                       QUOTED(table->row.items[0]));
    const struct header_line *remark = header ? header : &heading->last_prose;
    if (remark->count == table->column_count && remark->count > 0) {
        table_split_names(&table->remark, remark->names, remark->separator);
        table->header_place = remark->place;
    }
    return table_take_units(table, table->separator, error);
}

// Comments and empty lines at its end are left unread, as they may have been meant for rows.
bool table_read_heading(struct table *table, struct starsift_error *error)
{
    struct heading heading = {.table = table, .ecsv_columns = -1};
    struct text end = table->heading = table->text;
    for (struct span line; text_next_line(&table->text, &line);) {
        if (line.start - table->text.bytes > MAX_HEADING_BYTES)
            return fail_at(error, table->text.place, "no row of numbers in the first %d bytes",
                           MAX_HEADING_BYTES);
        if (!table_check_length(table, line, error))
            return false;
        if (!take_line(&heading, line)) {
            if (!take_columns(&heading, line, error))
                return false;
            if (table->column_count > MAX_COLUMNS)
                return fail_at(error, table->text.place, "more than %d columns, which is the limit",
                               MAX_COLUMNS);
            table->heading.unread.end = line.start;
            table->text = end;
            break;
        }
        if (!line_is_comment(line) && !table_line_is_empty(line))
            end = table->text;
    }
    return true;
}
