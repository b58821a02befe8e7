// What MinGW's C library lacks of glibc's. The Windows build puts this before every source.
#ifndef STARSIFT_BASE_WINDOWS_LIBC_H
#define STARSIFT_BASE_WINDOWS_LIBC_H

#include <math.h>
#include <stddef.h>

#define PRINTF_STYLE gnu_printf // which _GNU_SOURCE selects

// Its own draw a warning of conversion to float.
#undef isfinite
#undef isinf
#undef isnan
#undef isnormal
#undef signbit
#define isfinite __builtin_isfinite
#define isinf __builtin_isinf
#define isnan __builtin_isnan
#define isnormal __builtin_isnormal
#define signbit __builtin_signbit

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

void *memmem(const void *bytes, size_t size, const void *sought, size_t sought_size);
char *strndup(const char *text, size_t most);

// `resolved` must be NULL. Links are not followed.
char *realpath(const char *path, char *resolved);

#endif
