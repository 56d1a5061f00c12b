/* Blocks: named lists of layers, which an entry can have as its type. `blocks` is the spec's mapping of them, or NULL.
 * `use` is such an entry, less the keys that any entry may have. */
#ifndef CV_MODEL_SPEC_BLOCKS_H
#define CV_MODEL_SPEC_BLOCKS_H

#include "yaml/node.h"

enum { CV_MAX_BLOCK_DEPTH = 32 };

/* That each is a list, and is not empty. Its layers are checked where it is used. */
bool cv_blocks_check(const cv_yaml *blocks, cv_error *err);

/* A block hides a layer of the same name. */
bool cv_is_block_use(const cv_yaml *blocks, const cv_yaml *entry);

/* Whether some value within `node`, a block's list, is `$key`. The key is then the block's argument, even if it is one
 * that any entry may have. So a new key of that sort never changes what an older spec means. */
bool cv_block_claims_key(const cv_yaml *node, const char *key);

/* A copy of the block's list, with each $name replaced by the value of that key of `use`, or else of
 * `defaults`, which may be NULL. */
cv_yaml *cv_block_bind(cv_arena *arena, const cv_yaml *blocks, const cv_yaml *defaults, const cv_yaml *use,
                       cv_error *err);

/* The blocks and networks that are being expanded, the outermost first. Start from zeros. */
typedef struct {
    const cv_yaml *definitions[CV_MAX_BLOCK_DEPTH];
    int depth;
} cv_block_stack;

/* Refuses one that is on the stack already, as it would never end. `noun` is "block" or "network". */
bool cv_block_stack_push(cv_block_stack *stack, const char *noun, const cv_yaml *definition, const cv_yaml *use,
                         cv_error *err);
void cv_block_stack_pop(cv_block_stack *stack);

#endif
