#ifndef CV_YAML_INTERNAL_H
#define CV_YAML_INTERNAL_H

#include "yaml/yaml.h"

/* Where an override reaches into a short form, the short form's value waits under this key for cv_yaml_long_form. */
#define CV_SHORT_FORM_KEY ""

/* Sets a scalar's kind and value from its text, by the core schema of YAML 1.2. */
void cv_yaml_classify(cv_yaml *node);
/* Sets `path`: expands ~ and ${VAR}, and starts a relative path at the origin's folder. */
bool cv_yaml_resolve_path(cv_arena *arena, cv_yaml *node, cv_error *err);

#endif
