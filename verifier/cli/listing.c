#include "verifier/cli/listing.h"

#include "verifier/base/iberty.h"
#include "verifier/check/checker.h"
#include "verifier/cli/spell.h"

#include <inttypes.h>

struct typed_block {
    struct position start;
    const struct block *block;
    char *type;
};

struct lister {
    struct checker checker; /* first, so that the advisor can find the lister */
    const struct listing *listing;
    struct interface scratch;
    ARRAY(struct typed_block) blocks;
};

const char *listed_name(const struct listing *listing, uint32_t function)
{
    uint32_t symbol =
        function == NO_INDEX ? NO_INDEX : listing->interface->functions.items[function].symbol;

    return symbol == NO_INDEX ? "(unnamed)" : listing->object->symbols.items[symbol].name;
}

static bool is_wanted(const struct listing *listing, uint32_t function)
{
    return !listing->only_function ||
           !strcmp(listing->only_function, listed_name(listing, function));
}

static void list_signature(const struct listing *listing, uint32_t symbol,
                           const struct signature *signature)
{
    char *spelling = signature_spell(signature);
    const char *type = names_find(listing->names, signature->type);

    if (!type && symbol != NO_INDEX)
        type = listing->declarations[symbol];
    fputs(spelling, listing->output);
    if (type)
        fprintf(listing->output, "  /* %s */", type);
    free(spelling);
}

static void list_heading(const struct listing *listing, uint32_t function)
{
    const struct checked_function *checked = &listing->interface->functions.items[function];

    fprintf(listing->output, "function %s ", listed_name(listing, function));
    list_signature(listing, checked->symbol, checked->signature);
    fputc('\n', listing->output);
}

static void keep_block_type(struct checker *c, const struct block *block)
{
    struct lister *lister = (struct lister *)c;
    struct typed_block typed = {c->graph.nodes.items[block->nodes.first].at.start, block, NULL};
    size_t size;
    FILE *text = open_memstream(&typed.type, &size);

    if (!text)
        xmalloc_failed(BUFSIZ);
    spell_state(&c->machine, text);
    fclose(text);
    *ARRAY_PUSH(lister->blocks) = typed;
}

static void list_registers(const char *title, regset registers, FILE *output)
{
    if (registers)
        fprintf(output, " %s", title);
    while (registers)
        fprintf(output, " %s", reg_name(regset_take(&registers)));
}

static void list_statement(const struct asm_claim *statement, FILE *output)
{
    fprintf(output, "    asm statement of %" PRIu32 " bytes:", statement->length);
    list_registers("inputs", statement->inputs, output);
    list_registers("outputs", statement->outputs, output);
    list_registers("clobbers", statement->clobbers, output);
    fputs(statement->clobbers_memory ? " (memory)" : "", output);
    fputs(statement->labels.count ? " (goto)" : "", output);
    fputc('\n', output);
}

static void list_transfer(const struct listing *listing, const struct transfer *transfer)
{
    const struct callee *callee = &transfer->callee;
    FILE *output = listing->output;

    if (transfer->signature) {
        fprintf(output, "  ; %s", transfer->kind == TRANSFER_TAIL_CALL ? "tail call " : "");
        if (callee->symbol != NO_INDEX)
            fprintf(output, "%s ", listing->object->symbols.items[callee->symbol].name);
        else if (callee->function != NO_INDEX)
            fprintf(output, "%s ", listed_name(listing, callee->function));
        list_signature(listing, callee->symbol, transfer->signature);
    }
    if (transfer->jump && transfer->jump->kind == SITE_TABLE_JUMP)
        fprintf(output, "  ; table of %" PRIu32 " entries", transfer->jump->number);
    if (transfer->jump)
        fprintf(output, "  ; %" PRIu32 " targets", transfer->jump->targets.count);
    if (transfer->kind == TRANSFER_NONLOCAL_JUMP)
        fputs("  ; nonlocal jump", output);
    if (transfer->has_dead_branch)
        fputs("  ; dead branch", output);
    if (transfer->is_dead_end)
        fputs("  ; dead end", output);
}

static void list_node(const struct lister *lister, const struct node *node)
{
    const struct listing *listing = lister->listing;
    const struct checker *c = &lister->checker;
    struct position at = node->at.start;
    const struct section *section = &listing->object->sections.items[at.section];
    const struct asm_claim *statement = code_statement_at(&c->code, at);
    const struct transfer *transfer =
        node->transfer == NO_INDEX ? NULL : &c->graph.transfers.items[node->transfer];
    const struct relocation *relocation =
        node->at.on_displacement ? node->at.on_displacement : node->at.on_immediate;
    char text[256];

    if (statement && position_equal(statement->start, at))
        list_statement(statement, listing->output);
    const char *spelling = transfer && transfer->kind == TRANSFER_LOCAL ? "(dispatch)" : "(bad)";

    if (node->at.decoded.form->length &&
        disassemble(listing->decoder, section->bytes + at.offset, section->size - at.offset,
                    at.offset, text, sizeof text))
        spelling = text;
    fprintf(listing->output, "  %8" PRIx32 "  %s", at.offset, spelling);
    if (relocation && !(transfer && transfer->signature))
        fprintf(listing->output, "  ; %s%+" PRId64,
                listing->object->symbols.items[relocation->symbol].name, relocation->addend);
    if (transfer)
        list_transfer(listing, transfer);
    fputc('\n', listing->output);
}

static void list_frame(const struct listing *listing, const struct function_claim *claim)
{
    for (uint32_t i = 0; i < claim->objects.count; i++) {
        const struct frame_object *object =
            &listing->certificate->objects.items[claim->objects.first + i];

        fprintf(listing->output, "    object of %" PRIu32 " bytes at %s%+" PRId32 "\n",
                object->size, object->area == AREA_ENTRY ? "frame" : "realigned", object->offset);
    }
}

static bool list_function(struct lister *lister, uint32_t function)
{
    const struct listing *listing = lister->listing;
    struct checker *c = &lister->checker;

    list_heading(listing, function);
    list_frame(listing, &listing->certificate->functions.items[function]);
    lister->blocks.count = 0;
    interface_clear(&lister->scratch);
    if (!check_function(c, function))
        return false;
    ARRAY_SORT(lister->blocks, position_order);
    FOR_EACH (typed, lister->blocks) {
        fprintf(listing->output, "  %s %s+0x%" PRIx32 " {%s}\n",
                typed->block->back_edges ? "loop" : "label",
                listing->object->sections.items[typed->start.section].name, typed->start.offset,
                typed->type);
        for (uint32_t i = 0; i < typed->block->nodes.count; i++)
            list_node(lister, &c->graph.nodes.items[typed->block->nodes.first + i]);
        free(typed->type);
    }
    fputc('\n', listing->output);
    return true;
}

bool list_code(const struct listing *listing, struct error *error)
{
    static const struct advisor advisor = {.block = keep_block_type};
    struct lister lister = {.listing = listing};
    bool is_within_budget = true;

    if (!checker_init(&lister.checker, listing->object, listing->decoder, &lister.scratch, error))
        return false;
    code_index(&lister.checker.code, listing->certificate);
    lister.checker.advisor = &advisor;
    for (uint32_t i = 0; is_within_budget && i < listing->certificate->functions.count; i++)
        if (is_wanted(listing, i))
            is_within_budget = list_function(&lister, i);
    ARRAY_FREE(lister.blocks);
    interface_free(&lister.scratch);
    checker_free(&lister.checker);
    return is_within_budget || fail(error, "the code is beyond the checker's limits");
}

static void list_obligations(const struct listing *listing)
{
    const struct symbol *symbols = listing->object->symbols.items;

    FOR_EACH (call, listing->interface->calls) {
        if (!is_wanted(listing, call->location.function))
            continue;
        fprintf(listing->output, "%s needs function %s ",
                listed_name(listing, call->location.function), symbols[call->symbol].name);
        list_signature(listing, call->symbol, call->signature);
        fputs(call->misaligned ? ", on a misaligned stack\n" : "\n", listing->output);
    }
    FOR_EACH (access, listing->interface->accesses)
        if (is_wanted(listing, access->location.function))
            fprintf(listing->output, "%s needs to %s %" PRIu32 " bytes of %s%+" PRId64 "\n",
                    listed_name(listing, access->location.function),
                    access->writes ? "write" : "read", access->size, symbols[access->symbol].name,
                    access->offset);
}

void list_interface(const struct listing *listing)
{
    for (uint32_t i = 0; i < listing->interface->functions.count; i++)
        if (is_wanted(listing, i)) {
            list_heading(listing, i);
            list_calls(listing, &listing->interface->functions.items[i]);
        }
    FOR_EACH (call, listing->interface->system_calls)
        if (is_wanted(listing, call->location.function))
            list_system_call(listing, call);
    list_obligations(listing);
}
