/* A seal names files by their base names, so that it is the same from every folder. */
#include "verifier/link/sealing.h"

#include "config.h"
#include "verifier/link/facts/capability-map.h"
#include "verifier/seal/policy-digest.h"

#include <string.h>

/* Frees the text. */
static void note(struct sealing *sealing, enum seal_tag tag, char *text, const char *sha256,
                 struct word because, struct word until)
{
    seal_put_entry(&sealing->records, tag, (struct seal_entry){text, sha256, because.text});
    if (until.text && (!sealing->until || strcmp(until.text, sealing->until) < 0))
        sealing->until = until.text;
    free(text);
}

static void note_assumption(struct sealing *sealing, const char *text, const char *reason)
{
    seal_put_entry(&sealing->records, SEAL_TRUSTED, (struct seal_entry){text, "", reason});
}

/* These append to `text`, and free it. */
static char *with_scope(char *text, const char *before, const struct scope *scope)
{
    if (!scope->function.text)
        return reconcat(text, text, before, "object \"", scope->object.text, "\"", NULL);
    return reconcat(text, text, before, "function ", scope->function.text,
                    scope->object.text ? " of \"" : NULL, scope->object.text, "\"", NULL);
}

static char *spell_statement(const struct statement *statement)
{
    char *text = xstrdup(statement_spelling(statement->kind));

    FOR_EACH (subject, statement->subjects)
        text = reconcat(text, text, subject == statement->subjects.items ? " " : ", ",
                        subject->text, NULL);
    FOR_EACH (scope, statement->scopes)
        text = with_scope(text, scope == statement->scopes.items ? " in " : ", ", scope);
    return text;
}

static bool is_noted(const struct sealing *sealing, const struct statement *waiver)
{
    FOR_EACH (noted, sealing->waivers)
        if (*noted == waiver)
            return true;
    return false;
}

void sealing_note_waivers(struct sealing *sealing, const struct judge *judge)
{
    FOR_EACH (relaxation, judge->relaxations) {
        const struct statement *waiver = relaxation->statement;

        if (!relaxation->used || statement_expired(waiver) || is_noted(sealing, waiver))
            continue;
        *ARRAY_PUSH(sealing->waivers) = waiver;
        note(sealing, SEAL_WAIVED, spell_statement(waiver), "", waiver->because, waiver->until);
    }
}

static void note_unit(struct sealing *sealing, const struct unit *unit)
{
    const struct statement *trust = unit->vouched ? unit->vouched : unit->trust;
    struct hex digest = hex_of(unit->sha256);

    note(sealing, SEAL_TRUSTED,
         concat(unit->vouched ? "the signed interface of " : "", lbasename(unit->path),
                unit->member ? "(" : NULL, unit->member, ")", NULL),
         trust->sha256.text ? trust->sha256.text
         : unit->within     ? ""
                            : digest.text,
         trust->because, trust->until);
}

static void note_capabilities(struct sealing *sealing, struct judge *judge)
{
    struct capability_map map;
    bool unseen;

    capability_map_open(&map, judge->facts);
    capability_set reached = program_capabilities(&map, &unseen);
    capability_map_close(&map);
    for (unsigned i = 0; i < CAPABILITY_COUNT; i++)
        if (reached >> i & 1)
            seal_put_string(&sealing->records, SEAL_CAPABILITY, capability_descriptions[i].name);
    if (unseen)
        seal_put_string(&sealing->records, SEAL_CAPABILITY, SEAL_UNKNOWN_CAPABILITY);
}

static void note_warning(struct sealing *sealing, const struct finding *finding)
{
    const char *function = site_function_name(finding->site);

    note(sealing, SEAL_WARNED,
         concat(finding_descriptions[finding->kind].name, ": ",
                finding->unproved ? "cannot prove that " : "", finding->message,
                function ? " in '" : NULL, function, "'", NULL),
         "", finding->warn->because, finding->warn->until);
}

void sealing_note_program(struct sealing *sealing, struct judge *judge)
{
    note_capabilities(sealing, judge);
    if (judge->verdict->tally.toolchain_inputs)
        note_assumption(sealing, "the toolchain's libraries and start files",
                        "the default policy judges them by their contracts");
    FOR_EACH (unit, judge->program->units)
        if (unit->standing == STANDING_TRUSTED || unit->vouched)
            note_unit(sealing, unit);
    FOR_EACH (statement, judge->program->policy->statements)
        FOR_EACH (exception, statement->exceptions)
            note(sealing, SEAL_WAIVED,
                 with_scope(spell_statement(statement), " except ", exception), "",
                 exception->because, exception->until);
    FOR_EACH (finding, judge->verdict->findings)
        if (finding->warn)
            note_warning(sealing, finding);
}

static bool put_policy(byte_list *seal, const struct policy *policy, struct error *error)
{
    uint8_t digest[SEAL_DIGEST_SIZE];

    if (!policy_digest(policy, digest, error))
        return false;
    seal_put(seal, SEAL_POLICY, digest, sizeof digest);
    FOR_EACH (block, policy->chosen) {
        char *label = block_label(*block);

        seal_put_string(seal, SEAL_BLOCK, label);
        free(label);
    }
    return true;
}

static bool put_image(byte_list *seal, const struct input *image, struct error *error)
{
    struct library names;

    if (!seal_put_image(seal, cursor_over(image->bytes, image->size)))
        return fail(error, "only an x86-64 program or shared library can be sealed");
    if (!input_read_library(image, &names, error))
        return false;
    if (names.soname)
        seal_put_string(seal, SEAL_SONAME, names.soname);
    FOR_EACH (needed, names.needed)
        seal_put_string(seal, SEAL_NEEDED, *needed);
    library_free(&names);
    return true;
}

bool sealing_finish(struct sealing *sealing, const struct policy *policy,
                    const struct input *audited, const char *path, struct error *error)
{
    byte_list seal = {0};
    struct input file;

    if (!input_open(path, &file, error))
        return false;
    if (!audited)
        note_assumption(sealing, "the image, which was not audited",
                        "a trusted linker script laid it out");
    if (seal_has_loose_page(cursor_over(file.bytes, file.size)))
        note_assumption(sealing, "the end of the last executable page, which is not signed",
                        "it lies past every segment, where strip rewrites the file");

    append_heading(&seal, SEAL_MAGIC, &sealing->key);
    bool sealed =
        put_image(&seal, audited ? audited : &file, error) && put_policy(&seal, policy, error);
    seal_put_manifest(&seal, cursor_over(file.bytes, file.size));
    input_close(&file);
    seal_put_string(&seal, SEAL_LEVEL, sealing->level);
    seal_put_string(&seal, SEAL_VERIFIER, CERTIFY_VERSION);
    if (sealing->until)
        seal_put_string(&seal, SEAL_UNTIL, sealing->until);
    if (sealing->records.count)
        append_bytes(&seal, sealing->records.items, sealing->records.count);
    seal_sign(&seal, &sealing->key);
    sealed = sealed && seal_attach(path, &seal, error);
    ARRAY_FREE(seal);
    return sealed;
}

void sealing_free(struct sealing *sealing)
{
    ARRAY_FREE(sealing->records);
    ARRAY_FREE(sealing->waivers);
}
