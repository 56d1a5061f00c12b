/* What a command is, and what it is given. docs/adding-a-command.md shows a whole one. */
#ifndef CV_CLI_COMMAND_H
#define CV_CLI_COMMAND_H

#include "config/load.h"
#include "launch/site.h"
#include "run/setup/experiment.h"

enum { CV_MAX_OPTIONS = 12 };

/* What a command's `run` returns in place of an exit status, once it has set the error. */
enum { CV_COMMAND_ERROR = -1 };

typedef struct {
    const char *name;
    const char *value;    /* as the help shows it; NULL for a switch */
    const char *spec_key; /* if the option is short for an override */
    const char *choices;  /* for the shell's completion, separated by spaces */
    const char *help;
} cv_option;

/* clang-format off */
#define CV_QUIET_OPTION {"quiet", .help = "Show no progress, notes or warnings."}
#define CV_DEVICE_OPTIONS \
    {"ranks", "N", .spec_key = "trainer.ranks", .help = "Processes to start."}, \
    {"threads", "N", .spec_key = "trainer.threads", .help = "Threads in each."}, \
    {"device", "NAME", .spec_key = "trainer.device", .choices = "auto cpu cuda", .help = "auto, cpu or cuda."}
#define CV_RANK_OPTIONS \
    CV_DEVICE_OPTIONS, \
    {"json", .help = "Print the result as JSON."}, \
    CV_QUIET_OPTION
/* clang-format on */

typedef struct cv_command cv_command;

/* One use of a command. */
typedef struct {
    const cv_command *command;
    const char **operands;
    int operand_count;
    const char *values[CV_MAX_OPTIONS]; /* by option: NULL if it is not given, and "" for a switch */
    cv_overrides overrides;
    bool wants_help;
    cv_site *site;
} cv_invocation;

/* A command's work on each rank. The experiment has the same splits open as the one that was launched, and `arguments`
 * are the launch's. Returns a new object, or NULL on failure. */
typedef json_t *cv_command_job(cv_worker *worker, cv_experiment *e, const json_t *arguments, cv_error *err);

struct cv_command {
    const char *name;
    const char *summary; /* one line */
    const char *details;

    const char *operand; /* as the help shows it; NULL if there is none */
    const char *second_operand;
    bool operand_is_optional;
    bool operand_repeats;
    bool takes_checkpoints; /* so a run folder in an operand's place is refused, with a hint */

    enum { CV_SPEC_KEYS, CV_SOURCE_KEYS, CV_NO_KEYS } keys; /* what key=value sets */
    cv_option options[CV_MAX_OPTIONS];

    /* Runs in the process that the user started; under mpirun or srun, in each of them. Returns the exit status, or
     * CV_COMMAND_ERROR. */
    int (*run)(const cv_invocation *invocation, cv_error *err);

    /* For a command that calls cv_ranks_launch: */
    cv_command_job *job;
    bool stops_gently;     /* a signal asks the job to stop, and does not kill it */
    bool ignores_launcher; /* it starts its own ranks even under mpirun or srun */
};

#endif
