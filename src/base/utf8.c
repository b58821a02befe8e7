#include "base/utf8.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

int convert_text(const char *from, const char *to, char **in, size_t size, char **out, size_t room)
{
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1)
        return errno;
    int cause = iconv(converter, in, &size, out, &room) == (size_t)-1 ? errno : 0;
    (void)iconv_close(converter);
    return cause;
}

uint32_t utf8_next(const char **text)
{
    char bytes[4] = "", *in = bytes;
    uint32_t code = (unsigned char)**text;
    char *out = (char *)&code;
    if (code >= 0x80) { // there is room for one character, so the conversion stops after it
        memcpy(bytes, *text, strnlen(*text, sizeof bytes));
        (void)convert_text("UTF-8", "UTF-32LE", &in, sizeof bytes, &out, sizeof code);
        code = in > bytes ? code : REPLACEMENT_CHARACTER;
    }
    *text += in > bytes ? in - bytes : 1;
    return code;
}
