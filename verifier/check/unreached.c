/* What lies between the instructions that were reached, and whether any of those overlap. */
#include "verifier/check/checker.h"

/* Assemblers pad code with nops; linkers, and data in code, with zeros. */
static uint32_t skip_padding(const struct checker *c, struct position start, uint32_t end)
{
    const struct section *section = &c->code.object->sections.items[start.section];
    struct instruction instruction;
    uint32_t offset = start.offset;

    while (offset < end)
        if (!section->bytes[offset])
            offset++;
        else if (decode(c->code.decoder, section->bytes + offset, end - offset, &instruction) ==
                     DECODE_OK &&
                 instruction.form->classes & CLASS_PADDING)
            offset += instruction.form->length;
        else
            break;
    return offset;
}

bool is_padding(const struct checker *c, struct position start, uint32_t end)
{
    return code_reader(&c->code, start).relocation_start >= end &&
           skip_padding(c, start, end) == end;
}

/* Makes the nearest function before `position` answer for it. */
static void charge(struct checker *c, struct position position, uint32_t *following)
{
    const struct interface *interface = c->interface;

    while (*following < interface->functions.count &&
           position_compare(interface->functions.items[*following].entry, position) <= 0)
        ++*following;

    uint32_t function = *following ? *following - 1 : NO_INDEX;

    if (function != NO_INDEX &&
        interface->functions.items[function].entry.section != position.section)
        function = NO_INDEX;
    checker_move_to(c, position, function);
}

static void note_unreached_instruction(struct checker *c, const struct placed_instruction *at)
{
    enum control control = at->decoded.form->control;
    struct callee callee;

    c->here.position = at->start;
    note_instruction(c, at, false);
    if ((control == CONTROL_CALL || control == CONTROL_JUMP || control == CONTROL_BRANCH) &&
        direct_target(&c->code, at, &callee))
        note_reference(c, &callee, true);
}

/* A policy about calls or instructions is held to unreached code as well. */
static void check_unreached_code(struct checker *c, struct position start, uint32_t end)
{
    struct reader reader = code_reader(&c->code, start);
    struct placed_instruction at;

    leave_open(c, OPEN_UNREACHED_CODE);
    while (reader.position.offset < end) {
        if (reader_next(&reader, &at) != READ_OK) {
            leave_open(c, OPEN_DATA_IN_CODE);
            return;
        }
        note_unreached_instruction(c, &at);
    }
    if (reader.position.offset > end &&
        code_function_at(&c->code, (struct position){start.section, end}) == NO_INDEX) {
        c->here.position.offset = end;
        reject(c, FINDING_MID_INSTRUCTION);
    }
}

static void check_gap(struct checker *c, struct position start, uint32_t end, uint32_t *following)
{
    const uint8_t *marks = c->code.sections[start.section].marks;
    uint32_t named = start.offset;

    while (named < end && !(marks[named] & (MARK_TAKEN | MARK_DATA)))
        named++;
    if (named == end && is_padding(c, start, end))
        return;
    charge(c, start, following);
    if (named < end)
        leave_open(c, OPEN_DATA_IN_CODE);
    else
        check_unreached_code(c, start, end);
}

static void check_interior(struct checker *c, struct position inside, uint32_t *following)
{
    uint8_t mark = *code_mark(&c->code, inside);

    if (!(mark & (MARK_LENGTH | MARK_TAKEN | MARK_DATA)))
        return;
    charge(c, inside, following);
    if (mark & MARK_LENGTH)
        reject(c, FINDING_MID_INSTRUCTION);
    else if (mark & MARK_TAKEN && c->has_open_transfer)
        report(c, FINDING_MID_INSTRUCTION, SEVERITY_VIOLATED,
               "an indirect jump or call may be given this address");
    else
        leave_open(c, OPEN_DATA_IN_CODE);
}

/* Whether any of the `count` marks is set. There are MARK_SLACK to spare after the last. */
static bool any_marked(const uint8_t *marks, unsigned count)
{
    uint64_t first, second;

    memcpy(&first, marks, sizeof first);
    if (count < sizeof first)
        return first & width_mask(count);
    memcpy(&second, marks + sizeof first, sizeof second);
    return first | (second & width_mask(count - sizeof first));
}

static void check_section(struct checker *c, uint32_t index, uint32_t *following)
{
    const uint8_t *marks = c->code.sections[index].marks;
    uint32_t size = c->code.object->sections.items[index].size;

    for (uint32_t offset = 0, end; offset < size; offset = end) {
        unsigned length = marks[offset] & MARK_LENGTH;

        end = offset + length;
        if (!length) {
            while (end < size && !(marks[end] & MARK_LENGTH))
                end++;
            check_gap(c, (struct position){index, offset}, end, following);
        } else if (any_marked(marks + offset + 1, length - 1)) {
            for (uint32_t inside = offset + 1; inside < end; inside++)
                check_interior(c, (struct position){index, inside}, following);
        }
    }
}

void check_unreached_bytes(struct checker *c)
{
    uint32_t following = 0;

    for (uint32_t i = 0; i < c->code.object->sections.count; i++)
        if (c->code.sections[i].marks)
            check_section(c, i, &following);
}
