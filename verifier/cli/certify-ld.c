/* The gate. ld links into a hidden folder and says what it loaded; that is judged; and only then
   does the output get its name. collect2 runs this program as `real-ld`. */
#include "config.h"
#include "verifier/cache/store.h"
#include "verifier/cli/gate/ld-aliases.h"
#include "verifier/cli/gate/ld-inputs.h"
#include "verifier/cli/gate/ld-lto.h"
#include "verifier/cli/gate/ld-output.h"
#include "verifier/cli/gate/lto-shim.h"
#include "verifier/cli/report.h"
#include "verifier/link/contents.h"
#include "verifier/link/foresight.h"
#include "verifier/link/rollout.h"
#include "verifier/link/sealing.h"
#include "verifier/link/toolchain.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "Usage: certify-ld [--certify-policy=FILE] [--certify-key=KEY] [--certify-no-cache]\n"
    "                  [LD-ARGUMENT]...\n"
    "Links with ld.bfd, or as -fuse-ld=gold, lld or mold says, and leaves an output\n"
    "only if it and all its inputs are accepted.\n"
    "The policy is FILE, or else $CERTIFY_POLICY, or else the default.\n"
    "With a secret KEY, or $CERTIFY_KEY, the output is sealed.\n\n"
    "Exit status: 0 linked, 1 violated, 2 bad usage, policy or file, or a failed link,\n"
    "3 unproved.\n"
    "\nThe other options are the linker's:\n";

/* For a line that links nothing. */
static int ask_linker(const char *program, const char *const *arguments, size_t count)
{
    const char **line = xcalloc(count + 2, sizeof *line);
    int status, reason;

    line[0] = program;
    for (size_t i = 0; i < count; i++)
        line[i + 1] = arguments[i];
    fflush(stdout);
    bool failed = pex_one(PEX_SEARCH | PEX_LAST, program, (char **)line, "certify-ld", NULL, NULL,
                          &status, &reason);
    free(line);
    if (failed)
        return complain("cannot run %s: %s", program, strerror(reason));
    return status ? STATUS_BAD_INPUT : STATUS_ACCEPTED;
}

/* Build systems identify the linker from the first line of its version, so ours comes last. */
static int answer_query(const struct ld_command *command, bool by_own_name)
{
    const char *query = command->query;

    if (by_own_name && strcmp(query, "--help") == 0)
        fputs(usage, stdout);
    int status = ask_linker(command->program, &query, 1);
    if (by_own_name && strcmp(query, "--version") == 0)
        puts("certify-ld " CERTIFY_VERSION);
    return status;
}

/* So that no failure can leave an earlier output in place. */
static bool remove_old_output(const struct ld_command *command, struct error *error)
{
    struct stat output, input;

    if (lstat(command->output, &output) != 0)
        return true;
    FOR_EACH (path, command->files)
        if (stat(*path, &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return fail(error, "input file '%s' is the same as the output file", *path);
    if (stat(command->output, &output) == 0 && !S_ISREG(output.st_mode))
        return !S_ISDIR(output.st_mode) ||
               fail(error, "cannot open output file %s: %s", command->output, strerror(EISDIR));
    return unlink(command->output) == 0 ||
           fail(error, "cannot replace %s: %s", command->output, strerror(errno));
}

/* One that is neither the toolchain's nor trusted. */
static bool is_judged_library(const struct unit *unit)
{
    return unit->kind == UNIT_LIBRARY &&
           (unit->standing == STANDING_REFUSED || unit->standing == STANDING_CHECKED);
}

/* Keeps the libraries that the output needs, and those that they need in turn. */
static void drop_unneeded_libraries(struct program *program, const struct library *output)
{
    bool *kept = xcalloc(program->units.count, sizeof *kept);
    name_list needed = {0};

    FOR_EACH (name, output->needed)
        *ARRAY_PUSH(needed) = *name;
    for (uint32_t next = 0; next < needed.count; next++) {
        FOR_EACH (unit, program->units) {
            if (kept[unit - program->units.items] || !library_answers_to(unit, needed.items[next]))
                continue;
            kept[unit - program->units.items] = true;
            if (unit_is_checked_library(unit))
                FOR_EACH (name, unit->contents->file.needed)
                    *ARRAY_PUSH(needed) = *name;
        }
    }
    FOR_EACH (unit, program->units) {
        if (!is_judged_library(unit) || kept[unit - program->units.items])
            continue;
        for (uint32_t i = 0; unit->contents && i < unit->contents->units.count; i++)
            unit_drop(contents_unit(program, unit->contents, i));
        unit_drop(unit);
    }
    ARRAY_FREE(needed);
    free(kept);
}

/* The output tells what it exports, and which libraries --as-needed has dropped. */
static bool consult_output(struct program *program, const struct stage *stage,
                           struct library *output, struct error *error)
{
    bool matters = policy_restricts(program->policy);
    struct input file;

    FOR_EACH (unit, program->units)
        matters |= is_judged_library(unit);
    if (!matters)
        return true;
    if (!input_open(stage->file, &file, error))
        return false;
    bool is_linked = file.kind == INPUT_SHARED_LIBRARY || file.kind == INPUT_EXECUTABLE;
    bool read = !is_linked || input_read_library(&file, output, error);
    input_close(&file);

    FOR_EACH (symbol, output->symbols)
        *ARRAY_PUSH(program->options.exports) = symbol->name;
    if (is_linked && read)
        drop_unneeded_libraries(program, output);
    return read;
}

/* ld takes an object that is silent about the stack to want it executable, so the gate tells it
   not to, unless `stack_may_run`. */
static bool run_link(const struct ld_command *command, struct stage *stage, bool stack_may_run,
                     struct error *error)
{
    char *plugin = installed_path(LIBRARY_FROM_BIN, "ld-plugin.so");
    bool is_partial = command->link.kind == LINK_PARTIAL;
    struct link_request request = {command->linker,
                                   command->program,
                                   plugin,
                                   command->arguments.items,
                                   command->arguments.count,
                                   .wants_map =
                                       command->map || !is_partial || command->linker->trace_prefix,
                                   .guards_stack = !stack_may_run && !is_partial};
    bool ran =
        link_despite_aliases(command, stage, &request, error) && lto_read(command, stage, error);

    free(plugin);
    return ran;
}

/* The audit then refuses the stack, unless the policy waives that. */
static bool grant_executable_stack(struct program *program, const struct ld_command *command,
                                   struct stage *stage, struct error *error)
{
    bool is_wanted = false;

    FOR_EACH (unit, program->units)
        is_wanted |= unit->object.executable_stack && !unit->within;
    if (!is_wanted || command->link.kind == LINK_PARTIAL)
        return true;
    input_restore_resources();

    bool ran = run_link(command, stage, true, error);
    input_limit_resources();
    lto_follow_relink(command->lto, program);
    return ran && (stage->linked || fail(error, "%s", stage->messages.bytes));
}

/* A probe only asks whether a library is there. The link that then uses it is judged in full. */
static void trust_probed_libraries(struct program *program)
{
    FOR_EACH (unit, program->units) {
        if (!program->options.probe || unit->standing != STANDING_REFUSED || unit->within ||
            (unit->kind != UNIT_LIBRARY && !unit->member))
            continue;
        char *path = lrealpath(unit->path);
        if (policy_toolchain_has(program->policy, TOOLCHAIN_INSTALLED, path))
            unit->standing = STANDING_TRUSTED;
        free(path);
    }
}

static int judge_link(struct program *program, const struct ld_command *command,
                      struct stage *stage)
{
    struct library exports = {0};
    struct output output = {0};
    struct verdict verdict;
    struct error error;
    int status;

    trust_probed_libraries(program);
    if (consult_output(program, stage, &exports, &error) && program_check(program, 0, &error) &&
        grant_executable_stack(program, command, stage, &error) &&
        inputs_unchanged(program, command, stage, &error) &&
        output_open(&output, program, command, stage, &error)) {
        judge_program(program, &verdict);
        if (verdict_status(&verdict) != STATUS_ACCEPTED)
            report_lapses(program->policy, &verdict);
        print_findings(&verdict);
        status = verdict_status(&verdict);
        verdict_free(&verdict);
    } else {
        status = complain("%s", error.text);
    }
    output.parts.sealing = program->sealing;
    if (status == STATUS_ACCEPTED)
        status = output_audit(&output, stage);
    if (status == STATUS_ACCEPTED && program->sealing &&
        !sealing_finish(program->sealing, program->policy,
                        output.is_audited ? &output.contents.file.input : NULL, stage->file,
                        &error))
        status = complain("cannot seal %s: %s", stage->output, error.text);
    output_close(&output);
    ARRAY_FREE(program->options.exports);
    library_free(&exports);
    return status;
}

static int refuse_option(const struct ld_command *command)
{
    return complain("%s is not supported: the output would not be what was checked",
                    command->unauditable);
}

struct link {
    struct program *program;
    const struct ld_command *command;
};

static void look_ahead(void *context)
{
    const struct link *link = context;

    input_limit_resources();
    foresee_objects(link->program, &link->command->files);
    input_restore_resources();
}

/* An input that the gate cannot use is why ld failed, and is the clearer message. Bytecode is
   one only if the linker could not compile it. */
static int explain_failure(struct program *program, const struct ld_command *command,
                           const struct stage *stage)
{
    enum exit_status status;
    struct error error;

    if (!lto_was_tried(command->lto, &status) &&
        !(load_linked_inputs(program, command, stage, &error) &&
          named_objects_load(program, command, &error)) &&
        !(command->lto && strstr(error.text, NO_MACHINE_CODE)))
        return complain("%s", error.text);
    fwrite(stage->messages.bytes, 1, stage->messages.size, stderr);
    return status;
}

static int link_and_judge(struct program *program, const struct ld_command *command,
                          struct stage *stage)
{
    struct error error;

    if (command->unauditable && !program->options.probe)
        return refuse_option(command);

    stage->errand = (struct errand){look_ahead, &(struct link){program, command}};
    bool ran = run_link(command, stage, false, &error);
    input_limit_resources();
    if (command->cross_references && !command->map && ran)
        stage_print_cross_references(stage);
    if (!ran || (command->map && !stage_write_map(stage, command->map, &error)) ||
        (stage->linked && !load_linked_inputs(program, command, stage, &error)))
        return complain("%s", error.text);
    if (!stage->linked)
        return explain_failure(program, command, stage);
    fwrite(stage->messages.bytes, 1, stage->messages.size, stderr);

    int status = judge_link(program, command, stage);
    if (status == STATUS_ACCEPTED && !stage_publish(stage, command->dependency_file, &error))
        return complain("%s", error.text);
    return status;
}

/* A probe is judged less strictly, and a partial link is not loaded, so neither is sealed. */
static bool take_key(struct program *program, const struct ld_command *command,
                     struct sealing *sealing, struct error *error)
{
    const char *path = chosen_secret_key(command->key);

    if (!path || program->options.probe || program->options.kind == LINK_PARTIAL)
        return true;
    program->sealing = sealing;
    return secret_key_read(path, &sealing->key, error);
}

static int run_gate(const struct ld_command *command, const struct policy *policy)
{
    struct program program = {policy, command->link, .toolchain = toolchain_create(policy)};
    struct sealing sealing = {.level = LEVEL_NAME};
    struct stage stage;
    struct error error;

    program.cache = command->no_cache ? NULL : store_open(&error);
    program.options.probe = is_probe(policy, command->output);
    int status =
        stage_open(&stage, command->output, &error) && take_key(&program, command, &sealing, &error)
            ? link_and_judge(&program, command, &stage)
            : complain("%s", error.text);
    stage_close(&stage);
    foresight_free(program.foresight);
    sealing_free(&sealing);
    store_close(program.cache);
    toolchain_free(program.toolchain);
    program_abandon(&program);
    return status;
}

int main(int argc, char **argv)
{
    bool by_own_name = strcmp(program_invocation_short_name, "real-ld") != 0;
    bool is_shim = strcmp(program_invocation_short_name, SHIM_NAME) == 0;
    struct ld_command command;
    struct policy policy = {0};
    struct error error;
    int status = STATUS_BAD_INPUT;

    setvbuf(stderr, NULL, _IOLBF, 0);
    program_invocation_short_name = "certify-ld";
    if (is_shim)
        return run_shim(argc, argv);

    bool understood = ld_command_parse(&command, argc, argv, &error);
    policy.output = command.output;
    if (command.query)
        status = answer_query(&command, by_own_name);
    else if (!command.has_inputs && command.unauditable)
        status = refuse_option(&command);
    else if (!command.has_inputs)
        status = understood
                     ? ask_linker(command.program, command.arguments.items, command.arguments.count)
                     : complain("%s", error.text);
    else if (!remove_old_output(&command, &error) || !understood ||
             !lto_open(&command, argv, &error))
        complain("%s", error.text);
    else if (load_policy(&policy, LIBRARY_FROM_BIN, chosen_policy(command.policy)))
        status = run_gate(&command, &policy);
    policy_free(&policy);
    lto_close(command.lto);
    ld_command_free(&command);
    return status;
}
