// Unpacks gzip's files, through zlib.
#define ZLIB_CONST
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "input/table.h"

enum { GZIP_ONLY = 16 + MAX_WBITS, BLOCK_BYTES = 1 << 16 };
enum { USUAL_RATIO = 16 }; // few tables pack better

// The last member's size, which its last four bytes give modulo 2^32.
static size_t stated_size(const struct file_content *packed)
{
    size_t size = 0;
    for (size_t i = 1; i <= 4 && i <= packed->size; i++)
        size = size << 8 | (unsigned char)packed->bytes[packed->size - i];
    return size;
}

// Counts all the bytes in `plain->size`, but keeps them only if they fit in `room`.
static bool unpack(const struct file_content *packed, struct file_content *plain, size_t room,
                   struct place place, struct starsift_error *error)
{
    *plain = (struct file_content){allocate(room + 1, 1, error), 0};
    z_stream stream = {.next_in = (const Bytef *)packed->bytes, .avail_in = (uInt)packed->size};
    int status = plain->bytes ? inflateInit2(&stream, GZIP_ONLY) : Z_MEM_ERROR;
    bool is_too_long = false;
    while (status == Z_OK && !is_too_long) {
        Bytef discarded[BLOCK_BYTES];
        bool fits = plain->size < room;
        uInt offered = stream.avail_out = fits ? (uInt)(room - plain->size) : sizeof discarded;
        stream.next_out = fits ? (Bytef *)plain->bytes + plain->size : discarded;
        status = inflate(&stream, Z_NO_FLUSH);
        plain->size += offered - stream.avail_out;
        is_too_long = plain->size > MAX_TABLE_BYTES ||
                      (plain->size > room && stated_size(packed) > MAX_TABLE_BYTES);
        // As gzip does, it reads members end to end, and passes over the zeros that pad a block.
        for (; status == Z_STREAM_END && stream.avail_in && !*stream.next_in; stream.avail_in--)
            stream.next_in++;
        if (status == Z_STREAM_END && stream.avail_in)
            status = inflateReset(&stream);
    }
    const char *cause = stream.msg ? stream.msg : zError(status); // zlib's texts are constants
    (void)inflateEnd(&stream);
    if (status == Z_MEM_ERROR)
        return fail(error, STARSIFT_OUT_OF_MEMORY, "%s: no memory to unpack it", place.path);
    if (is_too_long)
        return fail_at(error, place, "%s unpacks to more than the limit of %d bytes",
                       plain->size > MAX_TABLE_BYTES ? "is a gzip file that"
                                                     : "is a gzip file whose end says that it",
                       MAX_TABLE_BYTES);
    if (status == Z_BUF_ERROR)
        return fail_at(error, place, "is a gzip file that was cut short; copy it again");
    return status == Z_STREAM_END || fail_at(error, place, "is a damaged gzip file (%s)", cause);
}

// A file that swells more than usual is measured first, so that one past the limit takes no memory.
bool gzip_unpack(struct file_content *content, const char *path, struct starsift_error *error)
{
    struct place place = {path, 0};
    size_t room = content->size < (MAX_TABLE_BYTES - BLOCK_BYTES) / USUAL_RATIO
                      ? USUAL_RATIO * content->size + BLOCK_BYTES
                      : MAX_TABLE_BYTES;
    struct file_content plain;
    bool unpacked = unpack(content, &plain, room, place, error);
    if (unpacked && plain.size > room) {
        free(plain.bytes);
        unpacked = unpack(content, &plain, plain.size, place, error);
    }
    free(content->bytes);
    *content = plain;
    return unpacked;
}
