/* Binding relocations to the instructions that they lie in. */
#include "verifier/check/code.h"

#include <elf.h>

enum {
    MOV_OPCODE = 0x8b,
    LARGE_TLS_CALL_TAIL = 5 /* add %rbx, %rax; call *%rax */
};

static void reader_seek(struct reader *reader, uint32_t relocation)
{
    bool is_past_all = relocation == reader->section->relocations.count;

    reader->relocation = is_past_all ? NULL : &reader->section->relocations.items[relocation];
    reader->relocation_start = is_past_all ? UINT32_MAX : reader->relocation->offset;
}

static void reader_advance(struct reader *reader)
{
    reader_seek(reader, reader->relocation - reader->section->relocations.items + 1);
}

struct reader code_reader(const struct code *code, struct position start)
{
    struct reader reader = {code->decoder, &code->object->sections.items[start.section], start,
                            NULL, 0};

    reader_seek(&reader, code_bucket(code, start)->relocation);
    while (reader.relocation_start < start.offset &&
           reader.relocation_start + reader.relocation->size <= start.offset)
        reader_advance(&reader);
    return reader;
}

static bool covers_field(const struct relocation *relocation, uint32_t start, struct field field)
{
    return field.size && relocation->offset == start + field.offset &&
           relocation->size == field.size;
}

/* Where the TLS sequence that a relocation opens ends, with its call; 0 if it opens none. */
static uint32_t tls_sequence_end(const struct section *section, const struct relocation *opening)
{
    const struct relocation *call = opening + 1;

    if ((opening->type != R_X86_64_TLSGD && opening->type != R_X86_64_TLSLD) ||
        call == section->relocations.items + section->relocations.count)
        return 0;
    return call->offset + call->size + (call->size == 8 ? LARGE_TLS_CALL_TAIL : 0);
}

bool code_is_inside_tls_sequence(const struct code *code, struct position position)
{
    const struct section *section = &code->object->sections.items[position.section];
    uint32_t next = section_relocations_from(section, position.offset);

    for (uint32_t i = next < 2 ? 0 : next - 2; i < next; i++)
        if (position.offset < tls_sequence_end(section, &section->relocations.items[i]))
            return true;
    return false;
}

/* For these types the linker reads the bytes before the field, and may rewrite them. They must be
   the instruction's own opcode and prefixes, and not what only looks like those. */
static bool is_safely_relaxed(const struct section *section, const struct relocation *relocation,
                              const struct placed_instruction *instruction)
{
    const struct form *form = instruction->decoded.form;
    bool is_rip_relative = relocation == instruction->on_displacement && form->memory.rip_relative;
    bool is_short = is_rip_relative && form->encoding & ENCODING_ONE_BYTE_OPCODE;
    bool has_rex = is_short && form->encoding & ENCODING_REX;

    switch (relocation->type) {
    case R_X86_64_GOTPCREL:
        return is_short ||
               (is_rip_relative && section->bytes[relocation->offset - 2] != MOV_OPCODE);
    case R_X86_64_GOTPCRELX:
        /* A REX.W that overrides the operand-size prefix no longer does so once relaxed. */
        return is_short && (form->control == CONTROL_NEXT || !(form->encoding & ENCODING_REX) ||
                            (relocation > section->relocations.items &&
                             tls_sequence_end(section, relocation - 1)));
    case R_X86_64_TLSGD:
        return has_rex && tls_sequence_end(section, relocation) &&
               form->displacement.offset == (relocation[1].size == 8 ? 3 : 4);
    case R_X86_64_TLSLD:
        return has_rex && tls_sequence_end(section, relocation);
    case R_X86_64_REX_GOTPCRELX:
    case R_X86_64_GOTTPOFF:
    case R_X86_64_GOTPC32_TLSDESC:
        return has_rex;
    case R_X86_64_TLSDESC_CALL:
        return relocation->offset == instruction->start.offset &&
               form->control == CONTROL_INDIRECT_CALL;
    default:
        return true;
    }
}

enum read_status reader_bind(struct reader *reader, struct placed_instruction *instruction)
{
    const struct form *form = instruction->decoded.form;
    enum read_status status = READ_OK;

    for (; reader->relocation_start < reader->position.offset; reader_advance(reader)) {
        const struct relocation *relocation = reader->relocation;

        if (covers_field(relocation, instruction->start.offset, form->displacement))
            instruction->on_displacement = relocation;
        else if (covers_field(relocation, instruction->start.offset, form->immediate))
            instruction->on_immediate = relocation;
        else if (relocation->size)
            status = READ_BAD_RELOCATION;
        if (!is_safely_relaxed(reader->section, relocation, instruction))
            status = READ_BAD_RELOCATION;
    }
    if (status != READ_OK)
        reader->position = instruction->start;
    return status;
}
