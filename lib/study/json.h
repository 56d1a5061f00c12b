/* Members of JSON objects, for a table or a page that shows what is missing as a blank. The object may be NULL. */
#ifndef CV_STUDY_JSON_H
#define CV_STUDY_JSON_H

#include <jansson.h>

/* "" if there is none. */
static inline const char *cv_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* 0 if there is none. */
static inline double cv_number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

#endif
