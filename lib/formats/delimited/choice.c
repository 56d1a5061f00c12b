/* A key is a column's name or, failing that, its number or the key of a folder. */
#include "formats/delimited/choice.h"

#include "base/spelling.h"
#include "formats/columns/partition.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_COLUMN_DIGITS = 8, SHARED_NAME = -1 };

/* The header's names, for many keys to be looked up. */
typedef struct {
    cv_names names;
    int *columns; /* of each name, or SHARED_NAME */
} name_index;

static bool index_header(name_index *index, const cv_row *header, cv_error *err)
{
    index->columns = cv_alloc(header->count, sizeof(int), err);
    if (!index->columns)
        return false;

    for (int column = 0; column < header->count; column++) {
        int known = index->names.count;
        int number = cv_names_add(&index->names, header->cells[column], strlen(header->cells[column]), err);
        if (number < 0)
            return false;
        index->columns[number] = number == known ? column : SHARED_NAME;
    }
    return true;
}

static bool refuse_key(const cv_sheet *sheet, const char *key, cv_error *err)
{
    if (sheet->header.count == 0)
        return cv_input_refuse(sheet->input, err,
                               "it has no header, so a key is a column's number from 0 to %d, not '%s'",
                               sheet->columns - 1, key);

    cv_spelling spelling = {.word = ""};
    for (int column = 0; column < sheet->columns; column++)
        cv_spelling_offer(&spelling, sheet->header.cells[column]);
    return cv_input_refuse(sheet->input, err, "it has no column '%s'; it has: %s", key, spelling.choices);
}

/* -1 if it is none. */
static int parse_column_number(const char *key)
{
    size_t length = strlen(key);
    if (length == 0 || length > MOST_COLUMN_DIGITS || strspn(key, "0123456789") != length)
        return -1;
    return (int)strtol(key, NULL, 10);
}

static bool find_column(const cv_sheet *sheet, const name_index *index, const char *key, int *column, cv_error *err)
{
    int name = cv_names_find(&index->names, key);
    if (name >= 0) {
        *column = index->columns[name];
        if (*column == SHARED_NAME)
            return cv_input_refuse(sheet->input, err,
                                   "two columns are called '%s'; give the number of one, counted from 0", key);
        return true;
    }

    *column = parse_column_number(key);
    if (*column >= 0 && *column < sheet->columns)
        return true;

    *column = CV_FROM_FOLDER;
    if (!cv_partition_has(sheet->input->path, key))
        return refuse_key(sheet, key, err);
    return true;
}

static bool read_folder_number(const cv_input *input, const char *key, float *value, cv_error *err)
{
    cv_array *folder = cv_partition_open(input, key, 1, err);
    if (!folder)
        return false;

    bool ok = false;
    if (folder->is_text)
        cv_input_refuse(input, err, "'%s' holds texts, and only numbers can be put together", key);
    else
        ok = cv_array_read(folder, 0, 1, value, err);

    cv_array_close(folder);
    return ok;
}

static bool find_columns(cv_choice *choice, const cv_sheet *sheet, const name_index *index, cv_error *err)
{
    const cv_request *request = &sheet->input->request;
    if (cv_choice_is_single(choice))
        return find_column(sheet, index, request->key, &choice->columns[0].column, err);

    for (int i = 0; i < choice->selection.count; i++) {
        const char *key = cv_selection_key(request, i);
        cv_chosen_column *chosen = &choice->columns[i];
        if (!find_column(sheet, index, key, &chosen->column, err))
            return false;
        if (chosen->column == CV_FROM_FOLDER && !read_folder_number(sheet->input, key, &chosen->value, err))
            return false;
    }
    return true;
}

static bool choose_by_keys(cv_choice *choice, const cv_sheet *sheet, cv_arena *arena, cv_error *err)
{
    choice->columns = cv_arena_alloc(arena, choice->selection.count, sizeof *choice->columns, err);
    if (!choice->columns)
        return false;

    name_index index = {0};
    bool ok = false;
    if (index_header(&index, &sheet->header, err))
        ok = find_columns(choice, sheet, &index, err);

    cv_names_free(&index.names);
    free(index.columns);
    return ok;
}

/* All but the nameless index that pandas and R write. */
static bool choose_all(cv_choice *choice, const cv_sheet *sheet, cv_arena *arena, cv_error *err)
{
    bool has_index = sheet->header.count > 0 && *sheet->header.cells[0] == '\0';
    int first = has_index ? 1 : 0;
    int count = sheet->columns - first;

    choice->takes_all = true;
    choice->selection = (cv_selection){.width = count, .count = count, .adds_axis = count > 1};
    choice->columns = cv_arena_alloc(arena, count, sizeof *choice->columns, err);
    if (!choice->columns)
        return false;

    for (int i = 0; i < count; i++)
        choice->columns[i].column = first + i;
    return true;
}

bool cv_choice_make(cv_choice *choice, const cv_sheet *sheet, cv_arena *arena, cv_error *err)
{
    const cv_request *request = &sheet->input->request;
    *choice = (cv_choice){.selection = cv_selection_of(request)};
    if (choice->selection.count == 0 && !request->key)
        return choose_all(choice, sheet, arena, err);

    if (choice->selection.count == 0)
        choice->selection = (cv_selection){.width = 1, .count = 1};
    return choose_by_keys(choice, sheet, arena, err);
}
