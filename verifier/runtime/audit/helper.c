/* A child that calls execve always sends SIGCHLD, and any wait() can take it. So the verifier is a
   grandchild, and the child between them is one that sends no signal. */
#include "verifier/runtime/audit/auditor.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

struct errand {
    const char *question;
    size_t size;
    int wait_status; /* the verifier's */
};

enum {
    NEVER_ENDED = -1,
    NOT_EXECUTED = 127
};

/* Runs `body`, which must not return, in a process that shares this one's memory and stack. Like
   vfork, it comes back when that process has ended or called execve. */
static long run_beside(long exit_signal, void (*body)(struct errand *), struct errand *errand)
{
    long result = SYS_clone;

    __asm__ volatile("syscall\n"
                     "test %%rax, %%rax\n"
                     "jnz 1f\n"
                     "sub $128, %%rsp\n"
                     "and $-16, %%rsp\n"
                     "mov %%rdx, %%rdi\n"
                     "call *%%rbx\n"
                     "1:"
                     : "+a"(result)
                     : "D"(CLONE_VM | CLONE_VFORK | exit_signal), "S"(0L), "d"(errand), "b"(body)
                     : "rcx", "r11", "memory", "cc");
    return result;
}

/* It reads the question from stdin, and has none of the program's descriptors but stderr. */
static void become_verifier(struct errand *errand)
{
    const char *arguments[] = {"certify", JUDGE_COMMAND, NULL}, *environment[] = {NULL};

    SYSTEM(close, 0);
    if (SYSTEM(memfd_create, "question", 0) == 0 &&
        SYSTEM(pwrite64, 0, errand->question, errand->size, 0) == (long)errand->size) {
        SYSTEM(dup2, 2, 1);
        SYSTEM(close_range, 3, UINT_MAX, 0);
        SYSTEM(execve, setting(TAG_VERIFIER), arguments, environment);
    }
    SYSTEM(exit, NOT_EXECUTED);
}

static void mind_verifier(struct errand *errand)
{
    const long default_action[4] = {0};

    SYSTEM(rt_sigaction, SIGCHLD, default_action, NULL, sizeof(uint64_t));
    long verifier = run_beside(SIGCHLD, become_verifier, errand);
    if (verifier > 0)
        SYSTEM(wait4, verifier, &errand->wait_status, 0, NULL);
    SYSTEM(exit, 0);
}

/* Signals are held meanwhile, since a handler must not run in another process. */
int run_verifier(const char *question, size_t size)
{
    struct errand errand = {question, size, NEVER_ENDED};
    uint64_t all = UINT64_MAX, previous = 0;

    SYSTEM(rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);
    long child = run_beside(0, mind_verifier, &errand);
    if (child > 0)
        SYSTEM(wait4, child, NULL, __WCLONE, NULL);
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &previous, NULL, sizeof all);

    if (errand.wait_status == NEVER_ENDED || WEXITSTATUS(errand.wait_status) == NOT_EXECUTED)
        return cannot_judge("cannot run the verifier");
    return WIFEXITED(errand.wait_status) ? WEXITSTATUS(errand.wait_status)
                                         : cannot_judge("the verifier was killed");
}
