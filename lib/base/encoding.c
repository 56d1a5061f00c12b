#include "base/base.h"

#include <iconv.h>
#include <strings.h>

bool cv_ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcasecmp(text + strlen(text) - strlen(end), end) == 0;
}

bool cv_ends_with_any(const char *text, const char *const *ends)
{
    while (*ends && !cv_ends_with(text, *ends))
        ends++;
    return *ends != NULL;
}

static bool recode(const char *encoding, const char *bytes, size_t size, char *out)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    char *from = (char *)bytes, *to = out;
    size_t room = 3 * size;
    bool ok = iconv(converter, &from, &size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    *to = '\0';
    return ok && strlen(out) == (size_t)(to - out);
}

char *cv_text_decode(const char *bytes, size_t size, cv_error *err)
{
    const unsigned char *start = (const unsigned char *)(size >= 2 ? bytes : "  ");
    const char *wide = (start[0] == 0xff && start[1] == 0xfe) || !start[1]   ? "UTF-16LE"
                       : (start[0] == 0xfe && start[1] == 0xff) || !start[0] ? "UTF-16BE"
                                                                             : NULL;
    char *text = cv_alloc(3 * size + 4, 1, err);
    if (!text)
        return NULL;
    if (wide ? recode(wide, bytes, size, text)
             : recode("UTF-8", bytes, size, text) || recode("CP1252", bytes, size, text))
        return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? memmove(text, text + 3, strlen(text) - 2) : text;
    free(text);
    cv_refuse(err, "not text in UTF-8, UTF-16 or Windows-1252");
    return NULL;
}
