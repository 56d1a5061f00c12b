/* The links between the manual's pages. */
#include "support/lab.h"

#include <ctype.h>

/* "Ranks, and `slices`" has the anchor "ranks-and-slices". */
static const char *anchor_of(const char *heading)
{
    char *anchor = scratch(strlen(heading) + 1);
    char *end = anchor;
    for (const char *at = heading; *at; at++) {
        if (*at == ' ')
            *end++ = '-';
        else if (*at != ',' && *at != '`')
            *end++ = (char)tolower((unsigned char)*at);
    }
    return anchor;
}

static bool has_anchor(const char *path, const char *anchor)
{
    text_list lines = split_lines(read_file(path, NULL));
    for (int k = 0; k < lines.count; k++) {
        const char *line = lines.items[k];
        size_t level = strspn(line, "#");
        bool is_heading = level > 0 && line[level] == ' ';
        if (is_heading && cv_equal(anchor_of(line + level + 1), anchor))
            return true;
    }
    return false;
}

/* A link is FILE, FILE#ANCHOR or #ANCHOR, and FILE starts at the page's folder. */
static void assert_link_leads_somewhere(const char *page, const char *link)
{
    text_list parts = split_text(link, '#');
    const char *file = *parts.items[0] ? parts.items[0] : cv_path_name(page);
    int folder_length = (int)(cv_path_name(page) - page);
    const char *target = text_of("%.*s%s", folder_length, page, file);

    ck_assert_msg(cv_file_exists(target), "%s: no file for %s", page, link);
    if (parts.count > 1)
        ck_assert_msg(has_anchor(target, parts.items[1]), "%s: no heading for %s", page, link);
}

TEST(every_link_leads_somewhere)
{
    text_list pages = matching_paths(SOURCE_FOLDER "/{,docs/,data/}*.md");

    for (int k = 0; k < pages.count; k++) {
        const char *text = read_file(pages.items[k], NULL);
        for (const char *at = strstr(text, "]("); at; at = strstr(at + 1, "](")) {
            const char *link = at + strlen("](");
            int length = (int)strcspn(link, ")");
            assert_link_leads_somewhere(pages.items[k], text_of("%.*s", length, link));
        }
    }
}
