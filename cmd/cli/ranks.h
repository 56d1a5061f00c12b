/* Sending an experiment to the ranks, and receiving it there. */
#ifndef CV_CLI_RANKS_H
#define CV_CLI_RANKS_H

#include "cli/command.h"
#include "engine/context.h"

/* Settles the experiment's `gpus` and `ranks`. */
bool cv_ranks_choose_device(const cv_site *site, cv_experiment *e, cv_error *err);

/* For work that is done in the user's own process: refuses a launcher, and a command line that asks for ranks or a GPU.
 * What a stored spec asks for was meant for training. */
bool cv_ranks_check_lone_cpu(const cv_invocation *invocation, const char *work, cv_error *err);

/* Runs the command's job on every rank, and returns rank 0's result. The experiment's data must be open. This takes
 * over `arguments`, an object; NULL counts as json_pack's refusal of a path that is not UTF-8. */
json_t *cv_ranks_launch(const cv_invocation *invocation, const cv_experiment *e, json_t *arguments, cv_error *err);

/* The same on so many ranks and threads, whatever the spec says. 0 follows the spec. */
json_t *cv_ranks_launch_on(const cv_invocation *invocation, const cv_experiment *e, json_t *arguments, int ranks,
                           int threads, cv_error *err);

/* What a session needs of a worker. */
cv_rank cv_rank_of(const cv_worker *worker);

/* The other end, which is the program's cv_job. */
json_t *cv_ranks_serve(cv_worker *worker, const json_t *request, cv_error *err);

#endif
