/* The argument tables as a JSON Schema (draft 7), for editors. */
#ifndef CV_CONFIG_JSON_SCHEMA_H
#define CV_CONFIG_JSON_SCHEMA_H

#include <jansson.h>

/* A new object. It accepts all that cvtrain does, and checks what a table can say. */
json_t *cv_json_schema(void);

#endif
