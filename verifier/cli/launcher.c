/* The `certify` program. It is static, so that LD_PRELOAD and its kin run nothing in it before
   `certify run` has judged them, and so that it starts quickly. The other commands, and all help,
   are the verifier's. */
#include "verifier/cli/commands.h"
#include "verifier/cli/front.h"
#include "verifier/runtime/system.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* In a virtual machine the C library's start-up takes longer than a whole execve, as each `cpuid`
   traps. So a command that cannot be `run` is handed over before it, with no use of that library:
   `volatile` keeps the compiler from calling it for these loops. */
__attribute__((used, no_stack_protector)) static void hand_over_early(long argc, char **argv)
{
    static volatile char path[PATH_MAX + sizeof VERIFIER_PROGRAM];

    if (argc > 1 && argv[1][0] == 'r')
        return;

    long end = SYSTEM(readlink, "/proc/self/exe", path, PATH_MAX);
    while (end > 0 && path[end - 1] != '/')
        end--;
    for (size_t i = 0; end > 0 && i < sizeof VERIFIER_PROGRAM; i++)
        path[end + i] = VERIFIER_PROGRAM[i];
    SYSTEM(execve, path, argv, argv + argc + 1);
}

__asm__(".pushsection .text\n"
        ".globl launcher_entry\n"
        "launcher_entry:\n"
        "mov (%rsp), %rdi\n"
        "lea 8(%rsp), %rsi\n"
        "call hand_over_early\n"
        "xor %edx, %edx\n"
        "jmp _start\n"
        ".popsection");

/* What follows the program's name is the program's. */
static bool asks_for_help(char **words)
{
    for (; *words && **words == '-' && strcmp(*words, "--") != 0; words++) {
        if (!strcmp(*words, "--help") || !strcmp(*words, "-h") || !strcmp(*words, "--version"))
            return true;
        words += words[1] && (!strcmp(*words, "--policy") || !strcmp(*words, "--key"));
    }
    return false;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "run") == 0 && !asks_for_help(argv + 2))
        return start_command(argc - 1, argv + 1);

    char *verifier = installed_path(".", VERIFIER_PROGRAM);
    execv(verifier, argv);
    int status = complain("cannot run %s: %s", verifier, strerror(errno));
    free(verifier);
    return status;
}
