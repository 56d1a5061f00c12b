/* A model on a rank's device, and the passes over data that train and measure it. */
#ifndef CV_TRAINER_H
#define CV_TRAINER_H

#include "base/base.h"
#include "launch/worker.h"
#include "run/progress.h"
#include "train/network.h"

/* What a pass has added up so far. It is the same on every rank. */
typedef struct {
    double *sums; /* the network's, end to end */
    double peak;
    cv_scores seen; /* its `samples` counts them even if no scores are kept */
} cv_tally;

typedef struct {
    cv_network *network;
    cv_program *program;
    cv_loader *loader;
    cv_split_id split;
    cv_placement placement;
    int64_t max_rows;
    const cv_batch *batch; /* the latest */
    cv_tally tally;
    double *sums; /* on the device; the tally's are a copy, as of the last cv_pass_fetch */
    size_t *offsets;
    float *peaks; /* of one slice */
    double data_seconds;
} cv_pass;

/* Where a run stands. With the tensors and the training tally, this is all that resuming needs. */
typedef struct {
    int64_t epoch; /* epochs finished */
    int64_t batch; /* batches finished in the next one */
    int64_t step;
    int64_t best_epoch;     /* counted from 1; 0 for none */
    int64_t checks, stalls; /* of early stopping: in all, and since the last improvement */
    int64_t plateau_checks, plateau_stalls, cooldown;
} cv_counters;
typedef struct {
    double first_rate; /* of the current epoch */
    double best, stopping_best, plateau_best, plateau_rate;
} cv_marks;

typedef struct {
    cv_experiment *experiment;
    cv_worker *worker;
    cv_backend *backend;
    cv_transport *transport;
    cv_comm *comm;
    int first_slice, slice_count;
    cv_pass main, validation; /* `main` trains, or is the one split being evaluated */
    cv_pass census;           /* has no loader of its own */
    int64_t floats;           /* in each of these buffers on the device: */
    float *state, *gradients, *slots[CV_MAX_SLOTS];
    cv_step_job job;
    cv_span *spans;  /* the host's copy of the job's */
    json_t *engines; /* that the libraries chose, by layer and pass */
    cv_counters counters;
    cv_marks marks;
    double update_seconds;
} cv_trainer;

/* The tensors are zeros until they are initialised or loaded. */
cv_trainer *cv_trainer_create(cv_worker *worker, cv_experiment *e, cv_split_id split, cv_purpose purpose,
                              cv_error *err);
void cv_trainer_free(cv_trainer *t);
/* Refuses a trainer that would not fit beside the other ranks of its host. All ranks call it together, once their
 * passes are open and before their tensors are filled, from a file of this size or from none. */
bool cv_trainer_check_memory(const cv_trainer *t, size_t file_bytes, cv_error *err);
/* One optimiser step, on the next batches of an epoch that has `batches`. */
bool cv_trainer_step(cv_trainer *t, int64_t batches, cv_error *err);
/* Of the next step. */
double cv_trainer_rate(const cv_trainer *t);
/* Tells the plateau schedule the latest value of its figure. */
void cv_trainer_note_plateau(cv_trainer *t, double value);
/* Waits for the device, fetches the tally, and reports a step that has failed. All ranks call it together, before
 * anything is saved and before the next epoch. */
bool cv_trainer_check(cv_trainer *t, cv_error *err);

bool cv_pass_open(cv_pass *pass, cv_trainer *t, cv_split_id split, cv_purpose purpose, cv_error *err);
/* The same without the loader. `pass->network` must be there. */
bool cv_pass_plan(cv_pass *pass, cv_trainer *t, const char *name, int64_t max_rows, cv_error *err);
cv_program *cv_pass_compile(const cv_pass *pass, const cv_trainer *t, const cv_network *network, cv_error *err);
void cv_pass_close(cv_pass *pass);
void cv_pass_reset(cv_pass *pass);
/* The tally's sums, from the device and to it. */
bool cv_pass_fetch(cv_pass *pass, cv_error *err);
void cv_pass_store(cv_pass *pass);
/* Runs the loader's next batch and adds it to the tally. */
bool cv_pass_advance(cv_pass *pass, cv_trainer *t, cv_error *err);
/* A kept value of the latest batch, from all ranks, in the order of the batch. */
bool cv_pass_gather(cv_pass *pass, const cv_trainer *t, cv_value value, float *all, cv_error *err);
/* Runs the latest batch through another network of the same inputs. */
bool cv_pass_run(const cv_pass *pass, const cv_trainer *t, const cv_network *network, cv_program *program,
                 cv_error *err);

bool cv_pass_figures(const cv_pass *pass, const cv_trainer *t, cv_figures *figures, cv_error *err);
/* The whole of an evaluation pass. If `stop` is given, a signal ends it early and is stored there. */
bool cv_pass_measure(cv_pass *pass, cv_trainer *t, const char *label, cv_figures *figures, int *stop, cv_error *err);
/* What the progress bar shows of a pass that has run so many batches. */
cv_progress_point cv_pass_progress(const cv_pass *pass, int64_t batches);

/* The model's tensors on the host. The caller frees the copy. */
float *cv_state_download(const cv_trainer *t, const float *buffer, cv_error *err);
/* By their rules, or from model.weights or the checkpoint that the experiment came from. */
bool cv_state_initialise(cv_trainer *t, cv_error *err);
/* All of them, from a checkpoint. */
bool cv_state_load(cv_trainer *t, const cv_safetensors *file, cv_error *err);
/* Measures the tensors of `normalize` that are not given, in `host` and on the device. */
bool cv_state_measure(cv_trainer *t, float *host, const cv_stored_tensor **given, cv_error *err);
/* For each of the network's tensors, the one of `file` to load, or NULL; the caller frees the list. A checkpoint must
 * have them all, and model.weights follows its rules. With `reports`, says what is left out. */
const cv_stored_tensor **cv_weights_match(const cv_experiment *e, const cv_network *network, const cv_safetensors *file,
                                          bool is_checkpoint, bool reports, cv_error *err);
bool cv_state_digest(const cv_trainer *t, cv_short_text *digest, cv_error *err);
/* Rank 0 reads the file and all ranks get it, so hosts need no shared folder. `*file` stays NULL if rank 0's `path` is.
 */
bool cv_state_fetch(const cv_trainer *t, const char *path, cv_safetensors **file, cv_error *err);
/* The lead's check of model.weights, or of the checkpoint that the experiment came from. */
bool cv_state_check_start(const cv_experiment *e, const cv_network *network, cv_error *err);

#define CV_NO_FULL_BATCH \
    "drop_last leaves epoch %" PRId64 " with no batch; lower data.batch_size, or under by_file give every lane a file"

/* The ranks' side of each command. */
json_t *cv_fit_job(cv_worker *worker, cv_experiment *e, const json_t *task, cv_error *err);
json_t *cv_eval_job(cv_worker *worker, cv_experiment *e, const json_t *task, cv_error *err);
json_t *cv_bench_job(cv_worker *worker, cv_experiment *e, const json_t *task, cv_error *err);
json_t *cv_examine_job(cv_worker *worker, cv_experiment *e, const json_t *task, cv_error *err);
json_t *cv_selftest_job(cv_worker *worker, cv_experiment *e, const json_t *task, cv_error *err);
int cv_selftest_case_count(void);
/* With its data open. */
cv_experiment *cv_selftest_open_case(int index, cv_overrides overrides, cv_error *err);
/* A number, or null if it is not finite. */
json_t *cv_json_figure(double value);

#endif
