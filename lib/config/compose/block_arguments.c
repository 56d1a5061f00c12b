#include "config/compose/block_arguments.h"

#include "expression/tokens.h"

/* As in unit(x, width=3). */
static bool add_keywords(const char *text, cv_names *names, cv_error *err)
{
    for (cv_token token = cv_token_at(text); token.kind != CV_TOKEN_END; token = cv_token_after(token)) {
        bool is_keyword = token.kind == CV_TOKEN_NAME && cv_token_is(cv_token_after(token), "=");
        if (is_keyword && cv_names_add(names, token.start, token.length, err) < 0)
            return false;
    }
    return true;
}

static bool may_use_block(const cv_yaml *blocks, const cv_yaml *entry)
{
    const char *type = cv_yaml_text(entry, "type");
    if (!type)
        type = cv_yaml_text(entry, CV_SHORT_FORM_KEY);
    return type && (strchr(type, '$') || cv_yaml_get(blocks, type));
}

/* A network may have blocks of its own. */
static bool add_arguments(const cv_yaml *blocks, const cv_yaml *node, cv_names *names, cv_error *err)
{
    if (node->kind == CV_STRING)
        return add_keywords(node->text, names, err);
    if (cv_yaml_get(node, "blocks"))
        blocks = cv_yaml_get(node, "blocks");

    bool is_use = may_use_block(blocks, node);
    for (int i = 0; i < node->count; i++) {
        if (is_use && cv_names_add(names, node->keys[i]->text, strlen(node->keys[i]->text), err) < 0)
            return false;
        if (!add_arguments(blocks, node->items[i], names, err))
            return false;
    }
    return true;
}

bool cv_spec_list_block_arguments(const cv_yaml *root, cv_names *names, cv_error *err)
{
    return add_arguments(cv_yaml_get(cv_yaml_get(root, "model"), "blocks"), root, names, err);
}
