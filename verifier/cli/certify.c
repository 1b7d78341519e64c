/* The program behind `certify` (see launcher.c): picks a command. */
#include "config.h"
#include "policylang/nearest.h"
#include "verifier/cli/commands.h"
#include "verifier/cli/front.h"
#include "verifier/runtime/question.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct command {
    const char *name;
    int (*run)(int argc, char **argv); /* NULL if it is not implemented yet */
    const char *purpose;
    const char *help; /* NULL if it answers --help itself */
};

/* Inference is not trusted, so it lives in another program. */
static int annotate_command(int argc, char **argv)
{
    char *emitter = installed_path(LIBRARY_FROM_BIN, "certify-emit");

    (void)argc;
    argv[-1] = emitter;
    execv(emitter, argv - 1);
    int status = complain("cannot run %s: %s", emitter, strerror(errno));
    free(emitter);
    return status;
}

static const struct command commands[] = {
    {"check", check_command, "judge objects, archives, libraries and programs",
     "Usage: certify check [OPTION]... FILE...\n"
     "Judges the files, together, against their certificates and a policy.\n\n"
     "  --policy FILE    the site's policy (default: $CERTIFY_POLICY, or none)\n"
     "  --output NAME    apply the policy's `for` blocks that match this output\n"
     "  --format FORMAT  text, json or sarif\n"
     "  --jobs N         check N objects at a time (default: one for each processor)\n"
     "  --list-open      list each site that stays open\n"
     "  --no-cache       neither read nor write the cache of interfaces\n"
     "  @FILE            read more arguments from FILE\n\n"
     "Exit status: 0 accepted, 1 violated, 2 bad usage, policy or file, 3 unproved.\n"},
    {"dump", dump_command, "show an object's code with its types, or its interface", NULL},
    {"annotate", annotate_command, "infer a certificate for an object that has no source", NULL},
    {"init", init_command, "write the least policy that some files pass",
     "Usage: certify init [OPTION]... FILE... >NEW.policy\n"
     "Prints a policy that permits only the capabilities that the files use.\n\n"
     "  --policy BASE  include BASE, for what it trusts or waives (default: $CERTIFY_POLICY)\n"
     "  --jobs N, --no-cache, @FILE  as for `certify check`\n\n"
     "Exit status: that of `certify check` on the files, under the new policy.\n"},
    {"diff", diff_command, "show what a new version of some files has gained",
     "Usage: certify diff [OPTION]... OLD NEW\n"
     "       certify diff [OPTION]... OLD... --to NEW...\n"
     "Shows each capability that the files or one of their functions gained, with a path.\n\n"
     "  --policy FILE    for its contracts, and what it trusts or waives\n"
     "  --format FORMAT  text or json\n"
     "  --jobs N, --no-cache, @FILE  as for `certify check`\n\n"
     "Exit status: 0 none was gained, 1 some was, 2 bad usage, policy or file, 3 unproved.\n"},
    {"explain", explain_command, "give the reason for a finding, a capability or a fact",
     "Usage: certify explain [NAME]\n"
     "       certify explain [OPTION]... [QUESTION] FILE...\n"
     "NAME is a finding, a class of open sites, a capability or a function that has a\n"
     "contract. With none, the names are listed. QUESTION is one of:\n\n"
     "  FINDING          each such finding in the files, with its path (default: all)\n"
     "  CAPABILITY       a way to it, and all of its uses\n"
     "  FUNCTION         a way to it, and to each capability that it can reach\n"
     "  'FACT(X, ...)'   each answer, with its proof\n\n"
     "  --policy FILE, --output NAME, --jobs N, --no-cache, @FILE  as for `certify check`\n"},
    {"policy", policy_command, "find the mistakes in a policy, or run its examples",
     "Usage: certify policy check FILE...\n"
     "       certify policy test FILE\n"
     "`check` finds the mistakes in each policy that show without a program.\n"
     "`test` builds and judges the policy's `example` blocks.\n\n"
     "Exit status: 0 all is well, 1 an example failed, 2 mistakes, 3 there are no examples.\n"},
    {"keygen", keygen_command, "make a key to seal with",
     "Usage: certify keygen NAME\n"
     "Writes the secret key NAME.key and the public key NAME.pub. It replaces no file.\n"},
    {"seal", seal_command, "judge a file, and sign the verdict",
     "Usage: certify seal --key NAME.key [OPTION]... FILE...\n"
     "Judges each program or shared library, and seals it if it is accepted.\n"
     "For an object or an archive, writes its signed interfaces to FILE.interface.\n\n"
     "  --key FILE        the secret key (default: $CERTIFY_KEY)\n"
     "  --policy FILE     the site's policy (default: $CERTIFY_POLICY, or none)\n"
     "  -o, --output OUT  write OUT, and leave FILE as it is\n"
     "  --jobs N, --no-cache, @FILE  as for `certify check`\n\n"
     "Exit status: 0 sealed, 1 violated, 2 bad usage, key, policy or file, 3 unproved.\n"},
    {"verify-seal", verify_seal_command, "check a file's seal, and show what it says",
     "Usage: certify verify-seal --key NAME.pub [OPTION]... FILE...\n"
     "Checks that a trusted key sealed each file, and that it has not changed.\n\n"
     "  --key FILE       a trusted public key; may be repeated\n"
     "                   (default: the files in $CERTIFY_TRUSTED_KEYS, with colons between)\n"
     "  --policy FILE    it must have been sealed under this one (default: $CERTIFY_POLICY)\n"
     "  --output NAME    the name that it was sealed by, for the policy's `for` blocks\n"
     "  --format FORMAT  text or json\n"
     "  @FILE            read more arguments from FILE\n\n"
     "Exit status: 0 every seal holds, 1 some does not, 2 bad usage, key, policy or file.\n"},
    {"run", start_command, "run a program, and judge its libraries as they load",
     "Usage: certify run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
     "Judges the program and each library that it loads, before any of their code runs.\n"
     "If a library is refused in dlopen, that call fails and the program goes on.\n\n"
     "  --policy FILE  the site's policy (default: $CERTIFY_POLICY, or none)\n"
     "  --key FILE     require seals, by this public key or another that is given\n"
     "                 (default: those in $CERTIFY_TRUSTED_KEYS, or none)\n"
     "  --no-cache     neither read nor write the cache\n\n"
     "Exit status: the program's; or, if it is refused, that of `certify check`.\n"},
    {"cache", cache_command, "show or clear the cache of interfaces",
     "Usage: certify cache [show|clear]\n"
     "Shows the cache's folder and size, or removes its entries.\n\n"
     "  $CERTIFY_CACHE_DIR   the folder (default: $XDG_CACHE_HOME/certify or ~/.cache/certify)\n"
     "  $CERTIFY_CACHE_SIZE  its limit, such as 500M (default: 2G); 0 turns it off\n\n"
     "Exit status: 0, or 2 if the cache cannot be used.\n"},
    {.name = "report"},
    {.name = "prove"},
    {.name = "channels"}};

static void print_usage(FILE *stream)
{
    fputs("Usage: certify COMMAND [ARGUMENT]...\n"
          "Checks machine code against its certificate and a site's policy.\n\n",
          stream);
    for (const struct command *command = commands; command->run; command++)
        fprintf(stream, "  %-12s %s\n", command->name, command->purpose);
    fputs("\nEach command takes --help and --version.\n", stream);
}

static bool has_option(char **argv, const char *option)
{
    for (; *argv && strcmp(*argv, "--") != 0; argv++)
        if (strcmp(*argv, option) == 0)
            return true;
    return false;
}

static int run_command(int argc, char **argv)
{
    struct nearest nearest = {.wanted = argv[0]};

    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++) {
        if (strcmp(command->name, argv[0]) != 0)
            continue;
        if (!command->run)
            return complain("`certify %s` is not implemented yet", command->name);
        if (!command->help || !(has_option(argv, "--help") || has_option(argv, "-h")))
            return command->run(argc, argv);
        fputs(command->help, stdout);
        return STATUS_ACCEPTED;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        nearest_offer(&nearest, commands[i].name);
    return complain("'%s' is not a command%s", argv[0],
                    nearest.hint[0] ? nearest.hint : "; try `certify --help`");
}

int main(int argc, char **argv)
{
    int status = STATUS_ACCEPTED;

    setvbuf(stderr, NULL, _IOLBF, 0);
    if (argc < 2) {
        print_usage(stderr);
        return STATUS_BAD_INPUT;
    }
    if (strcmp(argv[1], JUDGE_COMMAND) == 0)
        return judge_load_command(argc - 1, argv + 1);
    if (has_option(argv + 1, "--version"))
        puts("certify " CERTIFY_VERSION);
    else if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
        print_usage(stdout);
    else
        status = run_command(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain("cannot write the output: %s", strerror(errno));
    return status;
}
