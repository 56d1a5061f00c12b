/* YAML documents as trees that remember where each value was written, and the tables that check them. */
#ifndef CV_YAML_YAML_H
#define CV_YAML_YAML_H

#include "yaml/args.h"
#include "yaml/compare.h"
#include "yaml/fields.h"
#include "yaml/node.h"
#include "yaml/override.h"
#include "yaml/parse.h"
#include "yaml/print.h"
#include "yaml/registry.h"
#include "yaml/table.h"
#include "yaml/write.h"

#endif
