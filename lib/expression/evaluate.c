/* Goes through a tree from left to right, as Python does. That is the order in which ops are recorded. */
#include "expression/evaluate.h"

#include "expression/indexing.h"
#include "expression/numbers.h"
#include "expression/operators.h"
#include "ops/copy/broadcast.h"

#include <assert.h>
#include <math.h>

bool cv_build_effort_add(cv_build_effort *effort, int64_t steps, cv_error *err)
{
    effort->steps += steps;
    if (effort->steps > CV_MAX_BUILD_STEPS)
        return cv_refuse(err,
                         "with its calls, blocks and iterations written out, the model is over the limit of %d parts",
                         CV_MAX_BUILD_STEPS);
    return true;
}

static cv_error *error_of(const cv_evaluator *e)
{
    return e->g->err;
}

/* Passes on whether a step succeeded whose error, its own or the graph's, has no location yet. */
static bool locate_failure(const cv_evaluator *e, const cv_syntax *syntax, bool ok)
{
    if (ok && !cv_graph_failed(e->g))
        return true;
    cv_syntax_locate(syntax, error_of(e));
    return false;
}

static void *allocate(const cv_evaluator *e, int count, size_t size)
{
    return cv_arena_alloc(e->arena, count, size, error_of(e));
}

static bool evaluate(cv_evaluator *e, const cv_syntax *written, cv_term *result);

/* Scalars and lists of YAML, as trees */

static const cv_syntax *syntax_of(const cv_evaluator *e, const cv_yaml *node);

static bool add_items(const cv_evaluator *e, const cv_yaml *list, cv_syntax *syntax)
{
    syntax->kind = CV_SYNTAX_LIST;
    syntax->parts = allocate(e, list->count, sizeof(cv_syntax *));
    if (!syntax->parts)
        return false;

    for (; syntax->part_count < list->count; syntax->part_count++) {
        syntax->parts[syntax->part_count] = (cv_syntax *)syntax_of(e, list->items[syntax->part_count]);
        if (!syntax->parts[syntax->part_count])
            return false;
    }
    return true;
}

static const cv_syntax *syntax_of(const cv_evaluator *e, const cv_yaml *node)
{
    if (node->kind == CV_STRING)
        return cv_syntax_parse(e->arena, node, error_of(e));

    cv_syntax *syntax = allocate(e, 1, sizeof *syntax);
    if (!syntax)
        return NULL;
    *syntax = (cv_syntax){.kind = CV_SYNTAX_NAME, .source = node};

    switch (node->kind) {
    case CV_LIST:
        return add_items(e, node, syntax) ? syntax : NULL;
    case CV_NULL:
        syntax->text = "None";
        return syntax;
    case CV_BOOL:
        syntax->text = node->integer ? "True" : "False";
        return syntax;
    case CV_MAP:
        cv_yaml_refuse(node, error_of(e), "expected an expression, not a mapping; one that has ': ' needs quotes");
        return NULL;
    default:
        syntax->kind = CV_SYNTAX_REAL;
        syntax->number = node->real;
        return syntax;
    }
}

/* What stands in the place of a block's $argument: the tree of its value, as if that were written here in brackets. */
static const cv_syntax *substitute(const cv_evaluator *e, const cv_syntax *syntax)
{
    while (syntax && syntax->kind == CV_SYNTAX_ARGUMENT) {
        const cv_yaml *use = syntax->source->arguments;
        int index = cv_yaml_find(use, syntax->text);
        if (index < 0) {
            cv_syntax_refuse(
                syntax, error_of(e),
                "$%s has no value, since this is not in a block whose use has that key, and `vars` lacks it",
                syntax->text);
            return NULL;
        }
        syntax = syntax_of(e, use->items[index]);
    }
    return syntax;
}

/* Atoms */

static bool evaluate_number(const cv_evaluator *e, const cv_syntax *syntax, cv_term *result)
{
    if (!isfinite(syntax->number))
        return cv_syntax_refuse(syntax, error_of(e), "this number is not finite");

    *result = cv_real_term(syntax->number);
    if (syntax->kind == CV_SYNTAX_IMAGINARY)
        result->number = (cv_number){.im = syntax->number, .is_complex = true};
    return true;
}

/* The spec's own names hide these. */
static bool find_constant(const char *name, cv_term *result)
{
    if (cv_equal(name, "pi"))
        *result = cv_real_term(CV_PI);
    else if (cv_equal(name, "true") || cv_equal(name, "True"))
        *result = cv_truth_term(true);
    else if (cv_equal(name, "false") || cv_equal(name, "False"))
        *result = cv_truth_term(false);
    else if (cv_equal(name, "None"))
        *result = (cv_term){.kind = CV_TERM_NONE};
    else
        return false;
    return true;
}

static bool find_name(cv_evaluator *e, const char *name, cv_term *result)
{
    return e->find(e, name, result) || find_constant(name, result);
}

static bool evaluate_name(cv_evaluator *e, const cv_syntax *name, cv_term *result)
{
    if (find_name(e, name->text, result))
        return locate_failure(e, name, true);

    cv_syntax_refuse(name, error_of(e), "unknown name '%.100s'", name->text);
    e->explain_name(e, name->text, error_of(e));
    return false;
}

static int64_t count_terms(const cv_term *term)
{
    int64_t count = 1;
    for (int i = 0; i < term->item_count; i++)
        count += count_terms(&term->items[i]);
    return count;
}

/* Gives a term its place in the text, and counts it towards the limit of a model's size. */
static bool finish_term(cv_evaluator *e, const cv_syntax *written, cv_term *term)
{
    term->syntax = written;
    return locate_failure(e, written, cv_build_effort_add(e->effort, count_terms(term), error_of(e)));
}

static int nesting_of(const cv_term *term)
{
    int deepest = 0;
    for (int i = 0; i < term->item_count; i++)
        deepest = (int)cv_max(deepest, 1 + nesting_of(&term->items[i]));
    return deepest;
}

typedef bool item_evaluation(cv_evaluator *e, const cv_syntax *item, cv_term *result);

static bool evaluate_list(cv_evaluator *e, const cv_syntax *list, item_evaluation *evaluate_item, cv_term *result)
{
    cv_term *items = allocate(e, list->part_count, sizeof *items);
    if (!items)
        return false;

    for (int i = 0; i < list->part_count; i++)
        if (!evaluate_item(e, list->parts[i], &items[i]))
            return false;

    *result = (cv_term){.kind = CV_TERM_LIST, .items = items, .item_count = list->part_count};
    if (nesting_of(result) > CV_MAX_AXES)
        return cv_syntax_refuse(list, error_of(e), "lists are nested deeper than the limit of %d", CV_MAX_AXES);
    return true;
}

/* Operators */

static bool apply(const cv_evaluator *e, cv_operator op, const cv_term *a, const cv_term *b, cv_term *result)
{
    if (a->kind == CV_TERM_NUMBER && b->kind == CV_TERM_NUMBER)
        return cv_fold_operation(op, a, b, result, error_of(e));

    *result = cv_value_term(cv_record_operation(e->g, op, a, b));
    return true;
}

static bool evaluate_operation(cv_evaluator *e, const cv_syntax *operation, cv_term *result)
{
    cv_term a;
    cv_term b;
    if (!evaluate(e, operation->parts[0], &a) || !evaluate(e, operation->parts[1], &b))
        return false;
    return locate_failure(e, operation, apply(e, operation->op, &a, &b, result));
}

static bool evaluate_negation(cv_evaluator *e, const cv_syntax *negation, cv_term *result)
{
    const cv_term minus_one = cv_real_term(-1);
    cv_term operand;
    if (!evaluate(e, negation->parts[0], &operand))
        return false;
    return locate_failure(e, negation, apply(e, CV_OPERATOR_TIMES, &operand, &minus_one, result));
}

/* Indexing */

/* `syntax` is NULL if the bound is left out, which None means too. */
static bool evaluate_bound(cv_evaluator *e, const cv_syntax *syntax, cv_bound *bound)
{
    cv_term term = {.kind = CV_TERM_NONE};
    if (syntax && !evaluate(e, syntax, &term))
        return false;

    *bound = (cv_bound){0};
    if (term.kind == CV_TERM_NONE)
        return true;
    if (!cv_term_is_whole_number(&term))
        return cv_syntax_refuse(syntax, error_of(e), "an index must be a whole number, not %s",
                                cv_term_describe(&term).text);

    *bound = (cv_bound){.is_given = true, .at = (int64_t)term.number.re};
    return true;
}

static bool evaluate_slice(cv_evaluator *e, const cv_syntax *slice, cv_index *index)
{
    cv_bound step;
    if (!evaluate_bound(e, slice->parts[0], &index->start) || !evaluate_bound(e, slice->parts[1], &index->stop))
        return false;
    if (!evaluate_bound(e, slice->parts[2], &step))
        return false;

    index->kind = CV_INDEX_SLICE;
    index->step = step.is_given ? step.at : 1;
    if (index->step < 1)
        return cv_syntax_refuse(slice, error_of(e), "the step of a slice must be above 0; flip reverses an axis");
    return true;
}

static bool evaluate_index(cv_evaluator *e, const cv_syntax *syntax, cv_index *index)
{
    if (syntax->kind == CV_SYNTAX_ELLIPSIS) {
        index->kind = CV_INDEX_ELLIPSIS;
        return true;
    }
    if (syntax->kind == CV_SYNTAX_SLICE)
        return evaluate_slice(e, syntax, index);

    if (!evaluate_bound(e, syntax, &index->start))
        return false;
    index->kind = index->start.is_given ? CV_INDEX_NUMBER : CV_INDEX_NEW_AXIS;
    return true;
}

/* So that an item of a list of numbers is still a number. */
static const cv_term *pick_item(const cv_term *list, const cv_index *indices, int count)
{
    if (list->kind != CV_TERM_LIST || count != 1 || indices[0].kind != CV_INDEX_NUMBER)
        return NULL;

    int64_t at = indices[0].start.at;
    if (at < 0)
        at += list->item_count;
    return at >= 0 && at < list->item_count ? &list->items[at] : NULL;
}

static bool evaluate_indexing(cv_evaluator *e, const cv_syntax *indexing, cv_term *result)
{
    int count = indexing->part_count - 1;
    cv_index *indices = allocate(e, count, sizeof *indices);
    cv_term indexed;
    if (!indices || !evaluate(e, indexing->parts[0], &indexed))
        return false;

    for (int i = 0; i < count; i++)
        if (!evaluate_index(e, indexing->parts[1 + i], &indices[i]))
            return false;

    const cv_term *item = pick_item(&indexed, indices, count);
    if (item) {
        *result = *item;
        return true;
    }

    cv_value whole = cv_op_for_each_sample(e->g, cv_term_record(e->g, &indexed));
    *result = cv_value_term(cv_record_indexing(e->g, whole, indices, count));
    return locate_failure(e, indexing, true);
}

/* Calls */

/* A bare word that names nothing is text, as in norm=ortho or pattern=[random, equispaced]. One that does keeps its
 * spelling, in case a word is what the function wants. */
static bool evaluate_keyword_argument(cv_evaluator *e, const cv_syntax *written, cv_term *argument)
{
    const cv_syntax *syntax = substitute(e, written);
    if (!syntax)
        return false;

    if (syntax->kind == CV_SYNTAX_NAME) {
        if (!find_name(e, syntax->text, argument))
            *argument = (cv_term){.kind = CV_TERM_TEXT};
        argument->text = syntax->text;
    } else if (written->kind != CV_SYNTAX_LIST) {
        return evaluate(e, written, argument);
    } else if (!evaluate_list(e, written, evaluate_keyword_argument, argument)) {
        return false;
    }
    return finish_term(e, written, argument);
}

static bool evaluate_call(cv_evaluator *e, const cv_syntax *syntax, cv_term *result)
{
    cv_term *arguments = allocate(e, syntax->part_count, sizeof *arguments);
    cv_function_call call = {.function = substitute(e, syntax->parts[0]), .arguments = arguments};
    if (!arguments || !call.function)
        return false;
    if (call.function->kind != CV_SYNTAX_NAME)
        return cv_syntax_refuse(call.function, error_of(e), "this is called, so it must be the name of a function");

    for (; call.count < syntax->part_count - 1; call.count++) {
        const cv_syntax *written = syntax->parts[1 + call.count];
        if (written->keyword) {
            if (!evaluate_keyword_argument(e, written, &arguments[call.count]))
                return false;
            continue;
        }

        if (call.positional_count < call.count)
            return cv_syntax_refuse(written, error_of(e), "the arguments with a keyword must come last");
        if (!evaluate(e, written, &arguments[call.positional_count++]))
            return false;
    }
    return e->call(e, &call, result);
}

/* Any tree */

static bool evaluate_kind(cv_evaluator *e, const cv_syntax *syntax, cv_term *result)
{
    switch (syntax->kind) {
    case CV_SYNTAX_REAL:
    case CV_SYNTAX_IMAGINARY:
        return evaluate_number(e, syntax, result);
    case CV_SYNTAX_NAME:
        return evaluate_name(e, syntax, result);
    case CV_SYNTAX_LIST:
        return evaluate_list(e, syntax, evaluate, result);
    case CV_SYNTAX_NEGATION:
        return evaluate_negation(e, syntax, result);
    case CV_SYNTAX_OPERATION:
        return evaluate_operation(e, syntax, result);
    case CV_SYNTAX_CALL:
        return evaluate_call(e, syntax, result);
    case CV_SYNTAX_INDEXING:
        return evaluate_indexing(e, syntax, result);
    default:
        assert(syntax->kind == CV_SYNTAX_TEXT);
        *result = (cv_term){.kind = CV_TERM_TEXT, .text = syntax->text};
        return true;
    }
}

static bool evaluate(cv_evaluator *e, const cv_syntax *written, cv_term *result)
{
    cv_build_effort *effort = e->effort;
    if (effort->depth >= CV_MAX_BUILD_DEPTH)
        return cv_syntax_refuse(written, error_of(e), "calls are nested deeper than the limit of %d levels",
                                CV_MAX_BUILD_DEPTH);

    const cv_syntax *syntax = substitute(e, written);
    if (!syntax)
        return false;

    effort->depth++;
    bool ok = evaluate_kind(e, syntax, result);
    effort->depth--;
    return ok && finish_term(e, written, result);
}

bool cv_evaluate(cv_evaluator *evaluator, const cv_yaml *expression, cv_term *result)
{
    const cv_syntax *syntax = syntax_of(evaluator, expression);
    return syntax && evaluate(evaluator, syntax, result);
}
