/* The names within one list of layers, and the inputs that an entry finds by them. */
#ifndef CV_MODEL_WIRING_H
#define CV_MODEL_WIRING_H

#include "model/entry.h"
#include "model/types.h"

/* A value on its way between layers. */
typedef struct {
    const char *name; /* by which `from` finds it, if it has one */
    cv_value value;
    int layer; /* that made it, or CV_FROM_DATA */
} cv_wire;

typedef struct {
    cv_wire items[CV_MAX_LAYER_INPUTS];
    int count;
} cv_wires;

/* What the entries of one list can read. */
typedef struct {
    cv_wire *named; /* the list's inputs, and then the output of each entry so far */
    int named_count;
    int entry_count;
    cv_wire latest;       /* what an entry without `from` reads */
    const cv_wires *data; /* the data's inputs, which any list can read by name */

    cv_arena *arena;
    cv_error *err;
} cv_wiring;

/* The list's inputs go by the names input, input2, input3 and so on. It borrows `data`. */
bool cv_wiring_start(cv_wiring *wiring, const cv_wires *inputs, const cv_wires *data, cv_arena *arena, cv_error *err);

/* The name of the next entry: its own, or else its index. NULL if that is not allowed, or is taken. */
const char *cv_wiring_name_entry(const cv_wiring *wiring, const cv_entry *entry);

bool cv_wiring_find_inputs(const cv_wiring *wiring, const cv_entry *entry, cv_wires *inputs);

/* Ends an entry. `output` has the entry's name. */
bool cv_wiring_add_output(cv_wiring *wiring, cv_wire output);

#endif
