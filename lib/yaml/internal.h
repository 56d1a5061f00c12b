#ifndef CV_YAML_INTERNAL_H
#define CV_YAML_INTERNAL_H

#include "yaml/yaml.h"

/* Where an override reaches into a short form, the short form's value waits under this key for cv_node_long_form. */
#define CV_SHORT_FORM_KEY ""

/* Sets a scalar's kind and value from its text, by the core schema of YAML 1.2. */
void cv_node_classify(cv_node *node);
/* Sets `path`: expands ~ and ${VAR}, and starts a relative path at the origin's folder. */
bool cv_node_resolve_path(cv_arena *arena, cv_node *node, cv_error *err);

#endif
