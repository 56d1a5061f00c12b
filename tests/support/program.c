/* Running the program and shell commands, and waiting for what they do. */
#include "support/program.h"
#include "base/os/clock.h"
#include "support/files.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 127, POLL_MICROSECONDS = 2000, SOON_SECONDS = 20 };

/* A command's streams go to PID.out and PID.err. */
static const char *stream_path(pid_t pid, const char *stream)
{
    return text_of("%d.%s", pid, stream);
}

static void redirect(int descriptor, const char *stream)
{
    int file = open(stream_path(getpid(), stream), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0)
        _exit(EXIT_CANNOT_RUN);
    if (dup2(file, descriptor) < 0)
        _exit(EXIT_CANNOT_RUN);
}

pid_t start(const char *command)
{
    pid_t pid = fork();
    ck_assert_int_ge(pid, 0);
    if (pid > 0)
        return pid;

    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a failed test leaves nothing running */
    redirect(STDOUT_FILENO, "out");
    redirect(STDERR_FILENO, "err");
    execl("/bin/bash", "bash", "-c", command, NULL);
    _exit(EXIT_CANNOT_RUN);
}

outcome finish(pid_t pid)
{
    int status = 0;
    ck_assert_int_eq(waitpid(pid, &status, 0), pid);

    return (outcome){
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
        .out = read_file(stream_path(pid, "out"), NULL),
        .err = read_file(stream_path(pid, "err"), NULL),
    };
}

outcome try_shell(const char *command)
{
    return finish(start(command));
}

void shell(const char *command)
{
    outcome done = try_shell(command);
    ck_assert_msg(done.status == 0, "%.1000s\n%.1500s", command, done.err);
}

outcome expect(int status, const char *format, ...)
{
    char arguments[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(arguments, sizeof arguments, format, args);
    va_end(args);

    outcome done = try_shell(text_of("set -f; exec \"$CVTRAIN\" %s", arguments));

    bool is_as_expected = done.status == status && !strstr(done.err, "Sanitizer");
    ck_assert_msg(is_as_expected, "exit %d, not %d: %.400s\n%.1500s", done.status, status, arguments, done.err);
    return done;
}

void wait_for_file(const char *path)
{
    while (!cv_file_exists(path))
        usleep(POLL_MICROSECONDS);
}

/* A zombie has ended too: it only waits for its parent to notice. */
static bool is_gone(const char *status_path)
{
    cv_error err;
    char *status = cv_file_read(status_path, 4096, NULL, &err);
    bool has_ended = !status || strstr(status, ") Z ");
    free(status);
    return has_ended;
}

void assert_gone_soon(pid_t pid)
{
    const char *status_path = text_of("/proc/%d/stat", pid);
    double deadline = cv_seconds() + SOON_SECONDS;

    while (!is_gone(status_path)) {
        if (cv_seconds() >= deadline)
            ck_abort_msg("process %d is still there", pid);
        usleep(POLL_MICROSECONDS);
    }
}

int count_cached_copies(void)
{
    return split_lines(try_shell("find cache/*/ -type f").out).count;
}

/* The number is between the blocks that a stamp samples, and the time is put back. */
void decay_the_cache(void)
{
    shell("set -e\n"
          "copies=$(find cache/*/ -type f -size +100k)\n"
          "[ -n \"$copies\" ]\n"
          "for copy in $copies; do\n"
          "    touch -r $copy times\n"
          "    printf HHHH | dd of=$copy bs=1 seek=8192 conv=notrunc\n"
          "    touch -r times $copy\n"
          "done");
}
