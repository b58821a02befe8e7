#include "input/fits.h"

#include <fitsio.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/system.h"

enum { MAX_FIELDS = 999 }; // the standard's limit
enum { MAX_PARTS = 10000 };

// cfitsio's short names; the long ones are macros for them.
// clang-format off
#define CFITSIO_FUNCTIONS(F) \
    F(ffomem) F(ffclos) F(ffgerr) F(ffmahd) F(ffghadll) F(ffghsp) F(ffgrec) F(ffgncl) \
    F(ffgnrwll) F(ffgkys) F(ffgkyjj) F(ffgtclll) F(ffgcvd) F(ffgcvl) F(ffeqtyll) \
    F(ffgdesll) F(ffgcvs) F(ffgcfl) F(ffgcx) F(ffgcfjj) F(ffgcfujj)
// clang-format on

struct fits {
#define POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    CFITSIO_FUNCTIONS(POINTER)
    fitsfile *file;
    int status; // once it is set, every call of cfitsio's does nothing
    const char *path;
    void *bytes; // cfitsio keeps the addresses of these two
    size_t size;
    int part_count, part_kind;

    struct starsift_table table;
    struct starsift_column columns[MAX_FIELDS];
    char names[MAX_FIELDS][FLEN_VALUE], units[MAX_FIELDS][FLEN_VALUE];
    double *values[MAX_FIELDS];
    char *heading;
};

static bool is_intact(const struct fits *fits, struct starsift_error *error)
{
    struct place place = {fits->path, 0};
    if (fits->status == END_OF_FILE || fits->status == READ_ERROR)
        return fail_at(error, place, "is a FITS file that was cut short; copy it again");
    char cause[FLEN_STATUS];
    fits->ffgerr(fits->status, cause);
    return fits->status == 0 || fail_at(error, place, "is a damaged FITS file (%s)", cause);
}

// cfitsio would first fill memory for as many columns as a table's eighth card asks.
static bool has_too_many_fields(const struct fits *fits, size_t header_start)
{
    const size_t card_size = FLEN_CARD - 1, start = header_start + 7 * card_size;
    if (start >= fits->size)
        return false;
    struct span card = {.start = (char *)fits->bytes + start};
    card.end = (char *)fits->bytes + fits->size;
    return span_take(&card, "TFIELDS") &&
           strtoull(card.start + strspn(card.start, " ="), NULL, 10) > MAX_FIELDS;
}

// What follows the last part is passed over, as the standard has it.
static bool count_parts(struct fits *fits, struct starsift_error *error)
{
    for (LONGLONG end = 0; !fits->status;) {
        fits->ffmahd(fits->file, ++fits->part_count, NULL, &fits->status);
        fits->ffghadll(fits->file, NULL, NULL, &end, &fits->status);
        if (!fits->status && (end < 0 || (size_t)end > fits->size))
            fits->status = END_OF_FILE;
        if (fits->status || ((char *)fits->bytes)[end] != 'X') // of XTENSION
            break;
        if (has_too_many_fields(fits, (size_t)end))
            fits->status = BAD_TFIELDS;
        if (fits->part_count == MAX_PARTS)
            return fail_at(error, (struct place){fits->path, 0},
                           "has more extensions than the limit of %d", MAX_PARTS - 1);
    }
    return is_intact(fits, error);
}

struct fits *fits_open(const char *path, struct file_content *content, struct starsift_error *error)
{
    struct fits *fits = allocate(1, sizeof *fits, error);
    if (!fits)
        return NULL;
#define SYMBOL(name) {#name, &fits->name},
    const struct symbol symbols[] = {CFITSIO_FUNCTIONS(SYMBOL)};
    struct library cfitsio = {"cfitsio", CFITSIO_SONAME, CFITSIO_SONAME};
    if (!library_load(cfitsio, symbols, COUNT_OF(symbols), error)) {
        error_set_at(error, (struct place){path, 0},
                     "is a FITS file; install cfitsio, or save its table as CSV (%s)",
                     error->message);
        free(fits);
        return NULL;
    }
    fits->path = path;
    fits->bytes = content->bytes;
    fits->size = content->size;
    // cfitsio would take brackets and the like in the real name for commands.
    fits->ffomem(&fits->file, "stars", READONLY, &fits->bytes, &fits->size, 0, NULL, &fits->status);
    if (count_parts(fits, error))
        return fits;
    fits_close(fits);
    return NULL;
}

static void forget_table(struct fits *fits)
{
    for (size_t i = 0; i < fits->table.column_count; i++) {
        free(fits->values[i]);
        fits->values[i] = NULL;
    }
    free(fits->heading);
    fits->heading = NULL;
    fits->table = (struct starsift_table){.columns = fits->columns};
}

void fits_close(struct fits *fits)
{
    if (!fits)
        return;
    if (fits->file)
        fits->ffclos(fits->file, &(int){0});
    forget_table(fits);
    free(fits);
}

int fits_part_count(const struct fits *fits)
{
    return fits->part_count;
}

struct key {
    char text[FLEN_KEYWORD];
};

static struct key column_key(const char *stem, int index)
{
    struct key key;
    (void)snprintf(key.text, sizeof key.text, "%s%d", stem, index + 1);
    return key;
}

static const char *optional_text(struct fits *fits, struct key key, char text[FLEN_VALUE])
{
    if (fits->ffgkys(fits->file, key.text, text, NULL, &(int){0}) != 0)
        *text = '\0';
    return text;
}

// The cards that may tell a frame. astropy describes a coordinate column in comments.
static void copy_frame_cards(struct fits *fits, int part, FILE *stream)
{
    int count = 0;
    fits->ffmahd(fits->file, part, &fits->part_kind, &fits->status);
    fits->ffghsp(fits->file, &count, NULL, &fits->status);
    for (int i = 1; i <= count; i++) {
        char card[FLEN_CARD] = "";
        fits->ffgrec(fits->file, i, card, &fits->status);
        struct span text = span_of(card), rest = text;
        if (span_take(&text, "COMMENT") || span_take(&rest, "EQUINOX") || span_take(&rest, "RADE"))
            (void)fprintf(stream, "%s\n", text.start);
    }
    // EPOCH is the equinox's old name. Beside a newer card, it dates the positions.
    char value[FLEN_VALUE];
    if (!*optional_text(fits, (struct key){"EQUINOX"}, value) &&
        !*optional_text(fits, (struct key){"RADESYS"}, value) &&
        *optional_text(fits, (struct key){"EPOCH"}, value))
        (void)fprintf(stream, "EQUINOX %s\n", value);
}

const struct starsift_table *fits_table(struct fits *fits, int part, struct starsift_error *error)
{
    forget_table(fits);
    struct memory_file heading;
    if (!memory_file_open(&heading, error))
        return NULL;
    copy_frame_cards(fits, 1, heading.stream);
    copy_frame_cards(fits, part, heading.stream);
    bool has_heading = memory_file_close(&heading, error);
    fits->table.heading = fits->heading = heading.bytes;

    int count = 0;
    LONGLONG rows = 0;
    if (fits->part_kind != IMAGE_HDU) {
        fits->ffgncl(fits->file, &count, &fits->status);
        fits->ffgnrwll(fits->file, &rows, &fits->status);
    }
    if (!fits->status && (count < 0 || count > MAX_FIELDS))
        fits->status = BAD_TFIELDS;
    if (!has_heading || !is_intact(fits, error))
        return NULL;
    for (int i = 0; i < count; i++)
        fits->columns[i] = (struct starsift_column){
            .name = optional_text(fits, column_key("TTYPE", i), fits->names[i]),
            .unit = optional_text(fits, column_key("TUNIT", i), fits->units[i])};
    fits->table.column_count = (size_t)count;
    fits->table.row_count = (size_t)rows;
    return &fits->table;
}

// Where a column of an ASCII table lies in the file.
struct text_column {
    const char *first;
    LONGLONG width, row_size;
};

static struct text_column text_column(struct fits *fits, int index, LONGLONG width)
{
    LONGLONG start = 0, row_size = 0, offset = 0;
    fits->ffghadll(fits->file, NULL, &start, NULL, &fits->status);
    fits->ffgkyjj(fits->file, "NAXIS1", &row_size, NULL, &fits->status);
    fits->ffgkyjj(fits->file, column_key("TBCOL", index).text, &offset, NULL, &fits->status);
    if (!fits->status && (offset < 1 || width < 0 || offset - 1 > row_size - width))
        fits->status = BAD_TBCOL;
    return fits->status
               ? (struct text_column){"", 0, 0}
               : (struct text_column){(char *)fits->bytes + start + offset - 1, width, row_size};
}

static struct span text_cell(struct text_column column, size_t row)
{
    const char *cell = column.first + (LONGLONG)row * column.row_size;
    return span_trimmed((struct span){cell, cell + column.width});
}

// VizieR leaves a missing value of an ASCII table blank, and cfitsio reads that as 0.
static void mask_blanks(struct fits *fits, int index, LONGLONG width)
{
    struct text_column column = text_column(fits, index, width);
    for (size_t row = 0; !fits->status && row < fits->table.row_count; row++)
        if (span_is_empty(text_cell(column, row)))
            fits->values[index][row] = NAN;
}

// On request, astropy keeps a column's mask in another, NAME.mask.
static bool apply_mask(struct fits *fits, int index, struct starsift_error *error)
{
    size_t rows = fits->table.row_count;
    for (size_t i = 0; i < fits->table.column_count; i++) {
        struct span name = span_of(fits->names[i]);
        if (!span_take(&name, fits->names[index]) || !span_is(name, ".mask"))
            continue;
        char *mask = allocate(rows, 1, error);
        if (!mask)
            return false;
        fits->ffgcvl(fits->file, (int)i + 1, 1, 1, (LONGLONG)rows, 1, mask, &(int){0},
                     &fits->status);
        for (size_t row = 0; row < rows; row++)
            if (mask[row])
                fits->values[index][row] = NAN;
        free(mask);
    }
    return true;
}

bool fits_read_column(struct fits *fits, int index, struct starsift_error *error)
{
    int type = 0;
    LONGLONG repeat = 0, width = 0;
    fits->ffgtclll(fits->file, index + 1, &type, &repeat, &width, &fits->status);
    if (repeat != 1 || type < TBYTE || type == TLOGICAL || type == TSTRING || type >= TCOMPLEX)
        return is_intact(fits, error);
    double *values = allocate(fits->table.row_count, sizeof *values, error);
    if (!values)
        return false;
    fits->columns[index].values = fits->values[index] = values;
    fits->ffgcvd(fits->file, index + 1, 1, 1, (LONGLONG)fits->table.row_count, NAN, values,
                 &(int){0}, &fits->status);
    if (fits->part_kind == ASCII_TBL)
        mask_blanks(fits, index, width);
    return apply_mask(fits, index, error) && is_intact(fits, error);
}

// The fewest digits that read back as the same float.
static struct number_text float_text(double value)
{
    for (int digits = FLT_DIG;; digits++) {
        struct number_text text = number_rounded(value, digits);
        double read = 0;
        if (!span_number(span_of(text.text), '.', &read) || (float)read == (float)value)
            return text;
    }
}

struct cell {
    int column, type;
    double masked;              // what a masked real number becomes; 0 leaves every value alone
    LONGLONG row, count, width; // of its elements
};

static struct number_text element_text(struct fits *fits, struct cell cell, LONGLONG element)
{
    struct number_text text = {""};
    char is_masked = 0, flag = 0;
    int *status = &fits->status, any = 0;
    if (cell.type == TLOGICAL || cell.type == TBIT) {
        if (cell.type == TBIT)
            fits->ffgcx(fits->file, cell.column, cell.row, element, 1, &flag, status);
        else
            fits->ffgcfl(fits->file, cell.column, cell.row, element, 1, &flag, &is_masked, &any,
                         status);
        (void)snprintf(text.text, sizeof text.text, "%s", flag ? "True" : "False");
    } else if (cell.type == TULONGLONG) {
        ULONGLONG whole = 0;
        fits->ffgcfujj(fits->file, cell.column, cell.row, element, 1, &whole, &is_masked, &any,
                       status);
        (void)snprintf(text.text, sizeof text.text, "%llu", whole);
    } else if (cell.type == TFLOAT || cell.type >= TDOUBLE) {
        double value = 0;
        fits->ffgcvd(fits->file, cell.column, cell.row, element, 1, cell.masked, &value, &any,
                     status);
        text = cell.type == TFLOAT ? float_text(value) : number_short(value);
    } else {
        LONGLONG whole = 0;
        fits->ffgcfjj(fits->file, cell.column, cell.row, element, 1, &whole, &is_masked, &any,
                      status);
        (void)snprintf(text.text, sizeof text.text, "%lld", whole);
    }
    return is_masked ? (struct number_text){""} : text;
}

static struct cell cell_at(struct fits *fits, int column, LONGLONG row)
{
    struct cell cell = {.column = column, .row = row};
    int stored = 0;
    fits->ffgtclll(fits->file, column, &stored, &cell.count, &cell.width, &fits->status);
    fits->ffeqtyll(fits->file, column, &cell.type, &cell.count, &cell.width, &fits->status);
    if (stored < 0) { // its arrays lie in the heap
        fits->ffgdesll(fits->file, column, row, &cell.count, NULL, &fits->status);
        cell.width = cell.count;
    }
    if (!fits->status && (cell.count < 0 || (size_t)cell.count / CHAR_BIT > fits->size ||
                          cell.width < 0 || (size_t)cell.width > fits->size))
        fits->status = BAD_TFORM;
    cell.type = abs(cell.type);
    cell.masked = abs(stored) == TFLOAT || abs(stored) >= TDOUBLE ? 0 : NAN;
    if (cell.type == TSTRING)
        cell.count = cell.width > 0 ? cell.count / cell.width : 0;
    cell.count = fits->status ? 0 : cell.count * (cell.type >= TCOMPLEX ? 2 : 1);
    return cell;
}

static bool append_cell(struct fits *fits, struct cell cell, struct catalogue *catalogue,
                        struct starsift_error *error)
{
    for (LONGLONG element = 1; element <= cell.count && !fits->status; element++) {
        catalogue_append(catalogue, span_of(element > 1 ? " " : ""));
        if (cell.type != TSTRING) {
            catalogue_append(catalogue, span_of(element_text(fits, cell, element).text));
            continue;
        }
        char *text = allocate((size_t)cell.width + 2, 1, error);
        if (!text)
            return false;
        fits->ffgcvs(fits->file, cell.column, cell.row, element, 1, NULL, &text, &(int){0},
                     &fits->status);
        catalogue_append(catalogue, span_of(strcmp(text, " ") == 0 ? "" : text));
        free(text);
    }
    return true;
}

// Outside Fortran, nobody reads 1D3 as a number.
static void append_text(struct catalogue *catalogue, struct span cell, bool is_string)
{
    for (const char *at = cell.start; at < cell.end && *at; at++)
        catalogue_append(catalogue,
                         *at == 'D' && !is_string ? span_of("E") : (struct span){at, at + 1});
}

bool fits_fill_catalogue(struct fits *fits, struct catalogue *catalogue,
                         struct starsift_error *error)
{
    struct text_column texts[MAX_FIELDS];
    int count = (int)fits->table.column_count;
    bool is_text = fits->part_kind == ASCII_TBL;
    bool is_string[MAX_FIELDS];
    for (int i = 0; is_text && i < count; i++) {
        struct cell cell = cell_at(fits, i + 1, 1);
        texts[i] = text_column(fits, i, cell.width);
        is_string[i] = cell.type == TSTRING;
    }
    for (size_t row = 0; row < fits->table.row_count && !fits->status; row++)
        for (int i = 0; i < count; i++) {
            if (is_text) {
                append_text(catalogue, text_cell(texts[i], row), is_string[i]);
            } else if (!append_cell(fits, cell_at(fits, i + 1, (LONGLONG)row + 1), catalogue,
                                    error)) {
                return false;
            }
            catalogue_end_cell(catalogue);
        }
    return is_intact(fits, error);
}
