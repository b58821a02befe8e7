// A program that uses the library may have called setlocale. Between these calls the calling thread
// has the C locale, and no other thread is affected.
#ifndef STARSIFT_BASE_PLAIN_LOCALE_H
#define STARSIFT_BASE_PLAIN_LOCALE_H

#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#ifdef _WIN32 // has only the program, which never leaves the C locale
typedef void *locale_t;
#define plain_locale_begin() NULL
#define plain_locale_end(callers) (void)(callers)
#else
// Returns the thread's locale, for plain_locale_end. glibc and musl allocate nothing for the C
// locale; where it cannot be had, the thread keeps its own.
static inline locale_t plain_locale_begin(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : (locale_t)0;
}

static inline void plain_locale_end(locale_t callers)
{
    if (callers)
        freelocale(uselocale(callers));
}
#endif

#endif
