/* Tells the encoding of a text, and converts it to UTF-8 with iconv. */
#include "base/encoding.h"

#include "base/memory.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

/* One byte of Windows-1252 can need three of UTF-8, as the euro sign does. */
enum { MOST_GROWTH = 3 };

/* False if the bytes are not valid in this encoding, or hold a NUL. */
static bool convert(const char *encoding, const char *bytes, size_t size, char *out)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;

    char *from = (char *)bytes;
    char *to = out;
    size_t room = MOST_GROWTH * size;
    bool is_valid = iconv(converter, &from, &size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    *to = '\0';

    bool has_nul = strlen(out) != (size_t)(to - out);
    return is_valid && !has_nul;
}

/* Which UTF-16 the text is in, or NULL. It shows in the byte-order mark, or in the zero half of an ASCII character. */
static const char *find_utf16(const unsigned char *bytes, size_t size)
{
    if (size < 2)
        return NULL;
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || bytes[1] == 0)
        return "UTF-16LE";
    if ((bytes[0] == 0xfe && bytes[1] == 0xff) || bytes[0] == 0)
        return "UTF-16BE";
    return NULL;
}

static bool convert_any(const char *bytes, size_t size, char *out)
{
    const char *utf16 = find_utf16((const unsigned char *)bytes, size);
    if (utf16)
        return convert(utf16, bytes, size, out);

    if (convert("UTF-8", bytes, size, out))
        return true;
    return convert("CP1252", bytes, size, out);
}

static void remove_byte_order_mark(char *text)
{
    const char *mark = "\xef\xbb\xbf";
    size_t length = strlen(mark);
    if (strncmp(text, mark, length) == 0)
        memmove(text, text + length, strlen(text + length) + 1);
}

char *cv_text_decode(const char *bytes, size_t size, cv_error *err)
{
    char *text = cv_alloc(MOST_GROWTH * size + 4, 1, err);
    if (!text)
        return NULL;

    if (!convert_any(bytes, size, text)) {
        free(text);
        cv_refuse(err, "not text in UTF-8, UTF-16 or Windows-1252");
        return NULL;
    }

    remove_byte_order_mark(text);
    return text;
}

char *cv_text_convert(const char *encoding, const char *bytes, size_t size, cv_error *err)
{
    char *text = cv_alloc(MOST_GROWTH * size + 1, 1, err);
    if (!text)
        return NULL;

    if (!convert(encoding, bytes, size, text)) {
        free(text);
        cv_refuse(err, "a text is not valid in %s", encoding);
        return NULL;
    }
    return text;
}
