/* Where capabilities are used: through foreign code, by its contract; by raw system calls; and by
   the few instructions that tell of the world outside. */
#include "policylang/contract-index.h"
#include "verifier/link/exports.h"
#include "verifier/link/facts/arguments.h"
#include "verifier/link/facts/facts.h"
#include "verifier/link/facts/reach.h"
#include "verifier/x86/decode.h"

#include <string.h>

/* What is known of one foreign name. */
struct grant {
    capability_set always, possibly;
    bool depends_on_call;          /* contract_uses can say more */
    certify_term reason;           /* if it may use anything */
    const struct contract *family; /* what speaks for a name with no contract, or NULL */
};

/* The caller frees it. */
static char *spell_capabilities(capability_set set)
{
    char *text = xstrdup(set == ALL_CAPABILITIES ? "every capability" : "");

    for (unsigned i = 0; set != ALL_CAPABILITIES && i < CAPABILITY_COUNT; i++)
        if (set >> i & 1)
            text = reconcat(text, text, text[0] ? ", " : "", capability_descriptions[i].name, NULL);
    return text;
}

static certify_term cite(struct facts *facts, const char *name, struct grant grant,
                         const char *source, struct policy_place place)
{
    char *always = spell_capabilities(grant.always);
    char *maybe = spell_capabilities(grant.possibly & ~grant.always);
    certify_term reason =
        format_term(facts, "'%s' uses %s%s%s%s, by its %s at %s:%u", name, always,
                    always[0] && maybe[0] ? ", and " : "", maybe,
                    maybe[0] ? " unless its arguments are seen to rule that out" : "", source,
                    place.file ? place.file->path : "?", place.line);

    free(always);
    free(maybe);
    return reason;
}

static certify_term cite_contract(struct facts *facts, const char *name, struct grant grant,
                                  bool only_the_sites)
{
    const struct contract *cited = NULL, *next;

    for (uint32_t i = 0; (next = contract_at(facts->judge->program->policy, name, i)); i++)
        if (!cited || (only_the_sites && cited->name.place.file->standard))
            cited = next;
    return cite(facts, name, grant, "contract",
                cited ? cited->name.place : (struct policy_place){0});
}

static struct grant family_grant(struct facts *facts, const char *name,
                                 const struct export_family *family)
{
    struct contract_summary uses = summarise_contract(family->uses);
    struct grant grant = {uses.always, uses.possibly, uses.always != uses.possibly, 0,
                          family->uses};

    grant.reason = cite(facts, name, grant, "family", family->glob.place);
    return grant;
}

/* A standard contract describes the toolchain's function, and not a trusted namesake. */
static struct grant grant_of(struct facts *facts, struct binding binding)
{
    const struct policy *policy = facts->judge->program->policy;
    bool trusted = binding.unit && binding.unit->standing == STANDING_TRUSTED;
    struct contract_summary all = contract_summary(policy, binding.name);
    struct contract_summary own = trusted ? site_contract_summary(policy, binding.name) : all;
    struct grant grant = {own.always, own.possibly,
                          own.always != own.possibly && !(trusted && all.standard), 0, NULL};

    if (binding_is_unseen(facts->judge, binding))
        return (struct grant){0};
    if (own.known) {
        grant.reason = grant.possibly ? cite_contract(facts, binding.name, grant, trusted) : 0;
        return grant;
    }
    if (!trusted && policy_toolchain_has(policy, TOOLCHAIN_SYMBOLS, binding.name))
        return (struct grant){0};
    const struct export_family *family = export_family_of(facts->judge->program, binding);
    if (family)
        return family_grant(facts, binding.name, family);
    return (struct grant){
        ALL_CAPABILITIES, ALL_CAPABILITIES, false,
        format_term(facts,
                    "'%s' is %s and has no contract, so it has every capability; say what it "
                    "uses in a `contract` statement",
                    binding.name, trusted ? "trusted" : "the toolchain's"),
        NULL};
}

/* One for each of the nodes' bindings. The caller frees them. */
static struct grant *list_grants(struct facts *facts)
{
    const struct reach *reach = facts_reach(facts);
    struct grant *grants = xcalloc(facts->nodes.bindings.count, sizeof *grants);

    for (uint32_t i = 0; i < reach->node_count; i++) {
        const struct node *node = node_numbered(&facts->nodes, i);
        if (node->kind == NODE_FOREIGN)
            grants[node->index] = grant_of(facts, node_binding(&facts->nodes, node));
    }
    return grants;
}

static certify_term capability_term(struct facts *facts, unsigned capability)
{
    return text_term(facts, capability_descriptions[capability].name);
}

PROVIDER(CONTRACTED)
{
    struct grant *grants = list_grants(facts);

    for (uint32_t i = 0; i < facts->reach->node_count; i++) {
        const struct node *node = node_numbered(&facts->nodes, i);
        for (unsigned bit = 0; node->kind == NODE_FOREIGN && bit < CAPABILITY_COUNT; bit++)
            if (grants[node->index].possibly >> bit & 1)
                RELATION_ADD(relation, code_term(i), capability_term(facts, bit),
                             grants[node->index].reason);
    }
    free(grants);
}

struct use {
    uint32_t user;
    struct location location;
    capability_set capabilities;
    certify_term means, reason;
};

static void add_use(struct facts *facts, struct use use, struct relation *relation)
{
    const struct unit *unit = node_numbered(&facts->nodes, use.user)->unit;

    for (unsigned bit = 0; bit < CAPABILITY_COUNT; bit++)
        if (use.capabilities >> bit & 1)
            RELATION_ADD(relation, code_term(use.user), capability_term(facts, bit),
                         site_term(facts, unit, use.location), use.means, use.reason);
}

static void add_foreign_uses(struct facts *facts, struct relation *relation)
{
    struct grant *grants = list_grants(facts);
    struct call_index calls = {.origins.facts = facts};

    FOR_EACH (edge, facts->reach->edges) {
        const struct node *target = node_numbered(&facts->nodes, edge->to);
        if (target->kind != NODE_FOREIGN || edge->kind > EDGE_ADDRESS)
            continue;
        struct grant grant = grants[target->index];
        struct use use = {edge->from, edge->location, grant.possibly, code_term(edge->to),
                          grant.reason};
        if (grant.depends_on_call)
            use.capabilities &= call_uses(
                &calls, facts->judge->program->policy,
                node_numbered(&facts->nodes, edge->from)->unit, edge->location, edge->symbol,
                (struct callee_contracts){node_name(&facts->nodes, edge->to), grant.family});
        add_use(facts, use, relation);
    }
    call_index_free(&calls);
    free(grants);
}

/* `chooser` is the function that fixes its number. */
static void add_system_call(struct facts *facts, struct use use, const char *name, uint32_t chooser,
                            struct relation *relation)
{
    char *spelt = spell_capabilities(use.capabilities);

    use.means = text_term(facts, name ? name : "syscall");
    use.reason = name ? format_term(facts, "the raw system call '%s' uses %s", name, spelt)
                      : text_term(facts, "a raw system call with an unknown number has every "
                                         "capability");
    if (chooser != use.user)
        use.reason = format_term(facts, "%s; '%s' passes the number", term_text(facts, use.reason),
                                 term_text(facts, code_term(chooser)));
    add_use(facts, use, relation);
    free(spelt);
}

enum {
    NUMBERS_LIMIT = 64 /* a wider range of system calls counts as unknown */
};

static void add_system_calls(struct origins *origins, const struct unit *unit,
                             const struct system_call *site, struct relation *relation)
{
    struct facts *facts = origins->facts;
    struct use use = {function_node(&facts->nodes, unit, site->location.function), site->location,
                      ALL_CAPABILITIES, 0, 0};
    enum syscall_abi abi = site->abi == SYSTEM_CALL_I386 ? SYSCALL_I386 : SYSCALL_X86_64;
    bool known = find_origins(origins, unit, site->location.function, site->numbers);

    FOR_EACH (origin, origins->found) {
        const struct known_value *value = origin->value;
        uint64_t spread = (uint64_t)value->high - (uint64_t)value->low;
        known &= value->kind == KNOWN_NUMBER && spread < NUMBERS_LIMIT;
        for (uint64_t step = 0; known && step <= spread; step++) {
            struct syscall_contract call = system_call_numbered(facts->judge->program->policy, abi,
                                                                (uint32_t)(value->low + step));
            use.capabilities = call.capabilities;
            add_system_call(facts, use, call.name,
                            function_node(&facts->nodes, origin->unit, origin->function), relation);
        }
    }
    use.capabilities = ALL_CAPABILITIES;
    if (!known)
        add_system_call(facts, use, NULL, use.user, relation);
}

/* Each word of the list is a mnemonic, a space and a capability. */
static void list_instruction_uses(const struct policy *policy, capability_set *uses)
{
    FOR_EACH (word, policy->toolchain[TOOLCHAIN_INSTRUCTIONS]) {
        size_t length = strcspn(word->text, " ");
        enum capability capability = capability_named(word->text + length + !!word->text[length]);
        for (unsigned mnemonic = 0; mnemonic < MNEMONIC_LIMIT; mnemonic++) {
            const char *name = mnemonic_name(mnemonic);
            if (name && strncmp(name, word->text, length) == 0 && !name[length])
                uses[mnemonic] |=
                    capability < CAPABILITY_COUNT ? 1U << capability : ALL_CAPABILITIES;
        }
    }
}

static void add_instruction(struct facts *facts, const struct unit *unit,
                            const struct instruction_use *found, capability_set capabilities,
                            struct relation *relation)
{
    const char *name = mnemonic_name(found->mnemonic);
    char *spelt = spell_capabilities(capabilities);

    add_use(facts,
            (struct use){function_node(&facts->nodes, unit, found->location.function),
                         found->location, capabilities, text_term(facts, name),
                         format_term(facts, "the instruction '%s' uses %s", name, spelt)},
            relation);
    free(spelt);
}

PROVIDER(USES_BECAUSE)
{
    capability_set by_mnemonic[MNEMONIC_LIMIT] = {0};
    struct origins origins = {.facts = facts};

    add_foreign_uses(facts, relation);
    list_instruction_uses(facts->judge->program->policy, by_mnemonic);
    FOR_EACH (unit, facts->judge->program->units) {
        if (unit->standing != STANDING_CHECKED)
            continue;
        FOR_EACH (site, unit->interface.system_calls)
            add_system_calls(&origins, unit, site, relation);
        FOR_EACH (found, unit->interface.instructions)
            if (by_mnemonic[found->mnemonic])
                add_instruction(facts, unit, found, by_mnemonic[found->mnemonic], relation);
    }
    origins_free(&origins);
}

PROVIDER(USES_AT)
{
    const struct certify_relation *uses = facts_get(facts, FACT_USES_BECAUSE);

    for (uint32_t i = 0; i < uses->count; i++) {
        const certify_term *row = certify_row(uses, i);
        RELATION_ADD(relation, row[0], row[1], row[2], text_term(facts, term_text(facts, row[3])));
    }
}

/* A table that holds `connect` is no function, so the foreign name has a row of its own too. */
PROVIDER(USES)
{
    const struct certify_relation *uses = facts_get(facts, FACT_USES_BECAUSE);

    for (uint32_t i = 0; i < uses->count; i++) {
        const certify_term *row = certify_row(uses, i);
        RELATION_ADD(relation, row[0], row[1]);
        if (term_node(facts, row[0])->kind == NODE_DATA)
            RELATION_ADD(relation, row[3], row[1]);
    }
}
