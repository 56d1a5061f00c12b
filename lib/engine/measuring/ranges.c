#include "engine/measuring/ranges.h"
#include "engine/variants.h"

static bool record_peaks(const void *owner, cv_variant *variant, cv_error *err)
{
    const cv_config *config = owner;
    if (!cv_variant_record_objectives(variant, cv_config_main_phase(config), 1, err))
        return false;
    cv_value *outputs = cv_variant_reserve_outputs(variant, &variant->request, CV_MAX_METRICS, err);
    if (!outputs)
        return false;

    const cv_metric *metrics = variant->objectives->metrics;
    for (int i = 0; i < CV_MAX_METRICS; i++)
        if (metrics[i].range)
            outputs[variant->request.output_count++] = metrics[i].range_peaks;
    return true;
}

static bool add_batch(cv_tally *tally, cv_variants *variants, const cv_batch *batch, cv_error *err)
{
    cv_variant *variant = cv_variants_run(variants, batch, err);
    if (!variant || !cv_pass_gather_groups(&variant->pass, tally->batch_groups, err))
        return false;

    const cv_metric *metrics = variant->objectives->metrics;
    for (int i = 0; i < CV_MAX_METRICS; i++) {
        if (!metrics[i].range)
            continue;
        if (!cv_pass_gather(&variant->pass, metrics[i].range_peaks, tally->batch_values, err))
            return false;

        for (int64_t row = 0; row < batch->samples; row++)
            cv_parts_raise_peak(&tally->observed.parts[i], (int64_t)tally->batch_groups[row], tally->batch_values[row]);
    }
    return true;
}

static bool add_epoch(cv_tally *tally, cv_variants *variants, cv_feed *feed, int64_t epoch, cv_error *err)
{
    int64_t batches = feed->seek(feed, epoch, 0);
    for (int64_t i = 0; i < batches; i++) {
        const cv_batch *batch = feed->next(feed, err);
        if (!batch || !add_batch(tally, variants, batch, err))
            return false;
    }
    return true;
}

static bool needs_ranges(const cv_objective *objective)
{
    for (int i = 0; i < objective->config->metric_count; i++)
        if (objective->metrics[i].range)
            return true;
    return false;
}

bool cv_tally_find_ranges(cv_tally *tally, const cv_samples *samples, cv_feed *feed, int64_t epoch, cv_error *err)
{
    if (!needs_ranges(tally->objective))
        return true;

    cv_variants variants = {
        .context = tally->context,
        .mode = CV_EVALUATING,
        .name = "ranges",
        .record = record_peaks,
        .owner = tally->context->config,
    };
    bool ok = cv_variants_open(&variants, samples, err);
    if (ok) {
        feed->skip(feed, cv_variants_unread_parts(&variants));
        ok = add_epoch(tally, &variants, feed, epoch, err);
        feed->skip(feed, 0);
    }

    cv_variants_close(&variants);
    return ok;
}
