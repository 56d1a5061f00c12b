#include "engine/variants.h"

#include <stdlib.h>

cv_value *cv_variant_reserve_outputs(cv_variant *variant, cv_program_request *request, int most, cv_error *err)
{
    cv_value *outputs = cv_arena_alloc(&variant->network->arena, most, sizeof(cv_value), err);
    request->outputs = outputs;
    return outputs;
}

bool cv_variant_record_objectives(cv_variant *variant, const cv_phase_config *phases, int count, cv_error *err)
{
    variant->objectives = cv_arena_alloc(&variant->network->arena, count, sizeof(cv_objective), err);
    if (!variant->objectives)
        return false;

    for (int i = 0; i < count; i++)
        if (!cv_network_record_objective(variant->network, &phases[i].objective, &variant->objectives[i], err))
            return false;
    return true;
}

static void free_variant(cv_variant *variant)
{
    cv_pass_close(&variant->preview);
    cv_pass_close(&variant->pass);
    cv_network_free(variant->network);
    free(variant);
}

static cv_variant *record_variant(const cv_variants *variants, const cv_samples *samples, cv_error *err)
{
    cv_variant *variant = cv_alloc(1, sizeof *variant, err);
    if (!variant)
        return NULL;

    variant->network = cv_context_record(variants->context, samples, variants->mode, err);
    if (!variant->network || !variants->record(variants->owner, variant, err)) {
        free_variant(variant);
        return NULL;
    }
    return variant;
}

static bool compile_variant(cv_variants *variants, cv_variant *variant, cv_error *err)
{
    cv_context *context = variants->context;
    variant->request.memory = &variants->memory;
    if (!cv_pass_open(&variant->pass, context, variant->network, variant->request, variants->name, err))
        return false;

    variant->preview_request.memory = &variants->preview_memory;
    if (variant->preview_request.output_count == 0)
        return true;
    return cv_pass_open(&variant->preview, context, variant->network, variant->preview_request, "preview", err);
}

bool cv_variants_record(cv_variants *variants, const cv_samples *samples, cv_error *err)
{
    variants->first = record_variant(variants, samples, err);
    if (!variants->first)
        return false;

    variants->kept[variants->count++] = variants->first;
    return true;
}

bool cv_variants_compile(cv_variants *variants, cv_error *err)
{
    return compile_variant(variants, variants->first, err);
}

bool cv_variants_open(cv_variants *variants, const cv_samples *samples, cv_error *err)
{
    return cv_variants_record(variants, samples, err) && cv_variants_compile(variants, err);
}

void cv_variants_close(cv_variants *variants)
{
    for (int i = 0; i < variants->count; i++)
        free_variant(variants->kept[i]);

    cv_program_memory_release(&variants->memory);
    cv_program_memory_release(&variants->preview_memory);
    *variants = (cv_variants){0};
}

static void drop_idlest(cv_variants *variants)
{
    int idlest = 1;
    for (int i = 2; i < variants->count; i++)
        if (variants->kept[i]->last_use < variants->kept[idlest]->last_use)
            idlest = i;

    free_variant(variants->kept[idlest]);
    variants->count--;
    variants->kept[idlest] = variants->kept[variants->count];
}

static cv_variant *add_variant(cv_variants *variants, const cv_batch *batch, cv_error *err)
{
    if (variants->count == CV_MAX_VARIANTS)
        drop_idlest(variants);

    cv_samples samples = variants->first->network->samples;
    for (int i = 0; i < CV_MAX_SOURCES; i++)
        if (batch->values[i])
            samples.parts[i].shape = batch->shapes[i];

    cv_variant *variant = record_variant(variants, &samples, err);
    if (!variant) {
        cv_samples_add_context(&samples, err);
        return NULL;
    }

    /* The lines on engines would otherwise grow for as long as variants come and go. */
    int engine_count = variants->context->engine_count;
    bool is_compiled = compile_variant(variants, variant, err);
    variants->context->engine_count = engine_count;
    if (!is_compiled) {
        free_variant(variant);
        return NULL;
    }

    variants->kept[variants->count++] = variant;
    return variant;
}

static bool has_shapes_of(const cv_variant *variant, const cv_batch *batch)
{
    const cv_sample_part *parts = variant->network->samples.parts;
    for (int i = 0; i < CV_MAX_SOURCES; i++)
        if (parts[i].exists && batch->values[i] && !cv_shape_equal(parts[i].shape, batch->shapes[i]))
            return false;
    return true;
}

static cv_variant *find_variant(const cv_variants *variants, const cv_batch *batch)
{
    for (int i = 0; i < variants->count; i++)
        if (has_shapes_of(variants->kept[i], batch))
            return variants->kept[i];
    return NULL;
}

cv_variant *cv_variants_get(cv_variants *variants, const cv_batch *batch, cv_error *err)
{
    cv_variant *variant = find_variant(variants, batch);
    if (!variant)
        variant = add_variant(variants, batch, err);
    if (!variant)
        return NULL;
    variant->last_use = ++variants->uses;

    if (!cv_program_claim_memory(variant->pass.program, err))
        return NULL;
    if (variant->preview.program && !cv_program_claim_memory(variant->preview.program, err))
        return NULL;
    return variant;
}

cv_variant *cv_variants_run(cv_variants *variants, const cv_batch *batch, cv_error *err)
{
    cv_variant *variant = cv_variants_get(variants, batch, err);
    if (!variant || !cv_pass_run(&variant->pass, batch, err))
        return NULL;
    return variant;
}

uint64_t cv_variants_unread_parts(const cv_variants *variants)
{
    const cv_variant *first = variants->first;
    uint64_t unread = 0;
    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        cv_value input = first->network->inputs[i];
        if (input && !cv_program_reads(first->pass.program, input))
            unread |= UINT64_C(1) << i;
    }
    return unread;
}
