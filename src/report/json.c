#include "report/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/utf8.h"

// Keys are the program's own words, and need no escapes.
static void begin_value(struct json *json, const char *key)
{
    if (json->needs_comma)
        fputs(", ", json->stream);
    json->needs_comma = true;
    if (!key)
        return;
    fputc('"', json->stream);
    fputs(key, json->stream);
    fputs("\": ", json->stream);
}

static void put_value(struct json *json, const char *key, const char *text)
{
    begin_value(json, key);
    fputs(text, json->stream);
}

static void open_bracket(struct json *json, const char *key, const char *bracket)
{
    put_value(json, key, bracket);
    json->depth++;
    json->needs_comma = false;
}

static void close_bracket(struct json *json, const char *bracket)
{
    fputs(bracket, json->stream);
    json->depth--;
    json->needs_comma = json->depth > 0;
    if (json->depth == 0)
        fputc('\n', json->stream);
}

void json_begin_object(struct json *json, const char *key)
{
    open_bracket(json, key, "{");
}

void json_end_object(struct json *json)
{
    close_bracket(json, "}");
}

void json_begin_array(struct json *json, const char *key)
{
    open_bracket(json, key, "[");
}

void json_end_array(struct json *json)
{
    close_bracket(json, "]");
}

void json_null(struct json *json, const char *key)
{
    put_value(json, key, "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
    put_value(json, key, value ? "true" : "false");
}

void json_integer(struct json *json, const char *key, int64_t value)
{
    begin_value(json, key);
    fprintf(json->stream, "%" PRId64, value);
}

static void put_character(FILE *stream, unsigned code)
{
    if (code >= 0x10000) // as a pair of surrogates
        fprintf(stream, "\\u%04x\\u%04x", 0xd800 + ((code - 0x10000) >> 10),
                0xdc00 + (code & 0x3ff));
    else if (code < ' ' || code > '~' || code == '"' || code == '\\')
        fprintf(stream, "\\u%04x", code);
    else
        fputc((int)code, stream);
}

void json_string(struct json *json, const char *key, const char *value)
{
    if (!value) {
        json_null(json, key);
        return;
    }
    put_value(json, key, "\"");
    while (*value)
        put_character(json->stream, utf8_next(&value));
    fputc('"', json->stream);
}

static void put_number(struct json *json, const char *key, double value,
                       struct number_text (*format)(double))
{
    if (!isfinite(value)) {
        json_null(json, key);
        return;
    }
    struct number_text number = format(value);
    put_value(json, key, number.text);
    if (!strpbrk(number.text, ".e")) // or many readers would make an integer of it
        fputs(".0", json->stream);
}

void json_number(struct json *json, const char *key, double value)
{
    put_number(json, key, value, number_exact);
}

void json_short_number(struct json *json, const char *key, double value)
{
    put_number(json, key, value, number_short);
}

void json_numbers(struct json *json, const char *key, const double *values, int count)
{
    json_begin_array(json, key);
    for (int i = 0; i < count; i++)
        json_number(json, NULL, values[i]);
    json_end_array(json);
}

void json_warnings(struct json *json, const struct warning_log *log)
{
    json_begin_array(json, "warnings");
    for (int i = 0; i < log->count; i++)
        json_string(json, NULL, log->messages[i]);
    json_end_array(json);
}
