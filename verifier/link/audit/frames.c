/* The unwinder finds an entry through the sorted table at PT_GNU_EH_FRAME, or among those that a
   static program registers. Each is one that the checker read, but for those of the PLT; ld only
   moves them, and changes how many zeros pad them. */
#include "verifier/link/audit/audit.h"
#include "verifier/object/unwind.h"

#include <string.h>

enum {
    OPCODE_CALL = 0xe8,
    OPCODE_INDIRECT = 0xff,
    WORD = 4,
    ENTRY_HEAD = 8, /* its length, and the distance back to its common entry */
    TABLE_HEAD = 12,
    ROW_SIZE = 8,
    PLT_ENTRY_SIZE = 16,
    PLT_ENTRY_HEAD = 17
};

static const struct pattern table_head = PATTERN("\x01\x1b\x03\x3b________");
static const struct pattern plt_common = PATTERN(
    "\x14\x00\x00\x00\x00\x00\x00\x00\x01zR\x00\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\x00\x00");

/* For the lazy PLT, the same under IBT, and the forms that only jump. */
static const struct pattern plt_programs[] = {
    PATTERN("\x0e\x10\x46\x0e\x18\x4a\x0f\x0b\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22"),
    PATTERN("\x0e\x10\x46\x0e\x18\x4a\x0f\x0b\x77\x08\x80\x00\x3f\x1a\x39\x2a\x33\x24\x22"),
    PATTERN("")};

struct row {
    uint64_t code, entry;
    bool explained;
};

struct frame_audit {
    struct audit *audit;
    ARRAY(struct row) rows;
    struct unit *unit;
    struct unwind_table table; /* the unit's; it has no frames if it cannot be read */
    bool has_table;
};

/* An entry in the image; `bytes` is NULL if there is none. */
struct linked_entry {
    const uint8_t *bytes;
    uint64_t address, size;
};

static int row_order(const void *a, const void *b)
{
    const struct row *left = a, *right = b;

    return (left->code > right->code) - (left->code < right->code);
}

static uint32_t word_at(const uint8_t *bytes)
{
    return signed_field(bytes, WORD);
}

static bool read_table(struct frame_audit *frames)
{
    struct audit *audit = frames->audit;
    uint64_t base = audit->file->frame_index.address;
    const uint8_t *head = linked_constant(audit->file, base, TABLE_HEAD);

    if (!pattern_matches(table_head, head, TABLE_HEAD))
        return DOUBT(audit, UNWIND, "the unwinder uses the checked entries: they have no index");

    uint64_t size = TABLE_HEAD + (uint64_t)word_at(head + TABLE_HEAD - WORD) * ROW_SIZE;
    if (!linked_constant(audit->file, base, size) || base % WORD)
        return VIOLATION(audit, UNWIND, "the index of the unwind entries is malformed");
    *ARRAY_PUSH(audit->constants) = (struct stretch){base, size};
    for (uint64_t at = TABLE_HEAD; at < size; at += ROW_SIZE) {
        struct row row = {base + signed_field(head + at, WORD),
                          base + signed_field(head + at + WORD, WORD), false};

        if (row.code >= LINKED_ADDRESS_LIMIT ||
            (frames->rows.count && row.code <= frames->rows.items[frames->rows.count - 1].code))
            return VIOLATION(audit, UNWIND, "the index of the unwind entries is out of order");
        *ARRAY_PUSH(frames->rows) = row;
    }
    return true;
}

static struct linked_entry entry_at(struct audit *audit, uint64_t address)
{
    const uint8_t *head = linked_constant(audit->file, address, ENTRY_HEAD);
    uint64_t size = head ? (uint64_t)word_at(head) + WORD : 0;

    if (size < ENTRY_HEAD || !linked_constant(audit->file, address, size) ||
        !audit_spend(audit, size))
        return (struct linked_entry){0};
    *ARRAY_PUSH(audit->constants) = (struct stretch){address, size};
    return (struct linked_entry){head, address, size};
}

static bool is_code(const struct linked_file *file, uint64_t address)
{
    const struct segment *segment = linked_segment(file, address, 1);

    return segment && segment->executable;
}

/* Yields where they end. How an entry's pointer to its code is encoded is only guessed here, since
   the entry is then compared with the input's. */
static uint64_t read_listed(struct frame_audit *frames, uint64_t at, uint64_t end)
{
    struct audit *audit = frames->audit;

    for (struct linked_entry entry; at < end && (entry = entry_at(audit, at)).bytes;
         at += entry.size) {
        if (entry.size < ENTRY_HEAD + WORD || word_at(entry.bytes + WORD) == 0)
            continue;
        uint64_t pointer = signed_field(entry.bytes + ENTRY_HEAD, WORD);
        uint64_t relative = at + ENTRY_HEAD + pointer;
        *ARRAY_PUSH(frames->rows) =
            (struct row){is_code(audit->file, relative) ? relative : pointer, at, false};
    }
    ARRAY_SORT(frames->rows, row_order);
    return at;
}

/* Nothing leads the unwinder to these, but they may lie in executable memory. */
static bool read_unindexed(struct frame_audit *frames)
{
    const struct linked_file *file = frames->audit->file;
    const struct segment *first = file->segments.items;
    size_t size;
    const uint8_t *bytes =
        first && first->executable ? linked_find_section(&file->input, ".eh_frame", &size) : NULL;
    uint64_t offset = bytes ? bytes - file->input.bytes - first->offset : 0;

    if (!bytes || offset >= first->file_size)
        return false;
    read_listed(frames, first->memory.address + offset, first->memory.address + offset + size);
    return true;
}

/* The unwinder reads these up to a length of 0. */
static bool read_registered(struct frame_audit *frames)
{
    struct audit *audit = frames->audit;
    uint64_t at = read_listed(frames, audit->registered_frames, LINKED_ADDRESS_LIMIT);

    *ARRAY_PUSH(audit->constants) = (struct stretch){at, WORD};

    const uint8_t *end = linked_constant(audit->file, at, WORD);
    return (end && word_at(end) == 0) || VIOLATION(audit, UNWIND, "the unwind entries have no end");
}

static struct linked_entry common_entry_of(struct audit *audit, struct linked_entry entry)
{
    uint64_t distance = entry.bytes ? signed_field(entry.bytes + WORD, WORD) : 0;
    struct linked_entry common =
        distance ? entry_at(audit, entry.address + WORD - distance) : (struct linked_entry){0};

    return common.bytes && word_at(common.bytes + WORD) == 0 ? common : (struct linked_entry){0};
}

/* 0 unless a whole entry starts there. */
static uint32_t input_entry_size(const struct section *section, uint64_t offset)
{
    if (offset > section->size || section->size - offset < WORD)
        return 0;

    uint64_t size = (uint64_t)word_at(section->bytes + offset) + WORD;
    return size <= section->size - offset ? size : 0;
}

/* `code` is NULL for a common entry. A zero at the end may be an operand, and not padding. */
static bool may_be_cut(struct frame_audit *frames, const struct position *code, const uint8_t *end,
                       uint64_t lost)
{
    struct error ignored;

    if (!is_all_zeros(end, lost) || frames->unit->standing != STANDING_CHECKED)
        return is_all_zeros(end, lost);
    if (!frames->has_table)
        unwind_read(&frames->unit->object, &frames->table, &ignored);
    frames->has_table = true;
    return code && frames->table.frames && unwind_may_end_at(&frames->table, *code, end);
}

static bool compare_entry(struct frame_audit *frames, const struct section *section,
                          uint64_t offset, const struct position *code, struct linked_entry linked)
{
    uint32_t size = input_entry_size(section, offset);

    if (size < ENTRY_HEAD || !linked.bytes || !audit_spend(frames->audit, size) ||
        !(linked.size < size
              ? may_be_cut(frames, code, section->bytes + offset + linked.size, size - linked.size)
              : is_all_zeros(linked.bytes + size, linked.size - size)))
        return false;
    size = linked.size < size ? linked.size : size;
    audit_contents(frames->audit, frames->unit, section, offset + ENTRY_HEAD, offset + size,
                   linked.address + ENTRY_HEAD);
    return section_relocations_from(section, offset + size) ==
           section_relocations_from(section, offset + input_entry_size(section, offset));
}

/* ld drops the entries of code that it has dropped, and those that cover none. */
static bool describes_kept_code(const struct frame_audit *frames, const struct section *section,
                                uint32_t offset, struct position *code)
{
    const struct relocation *pointer = section_relocation_at(section, offset + ENTRY_HEAD);

    return pointer && input_entry_size(section, offset) >= ENTRY_HEAD + 2U * pointer->size &&
           !is_all_zeros(section->bytes + offset + ENTRY_HEAD + pointer->size, pointer->size) &&
           word_at(section->bytes + offset + WORD) != 0 &&
           relocation_target(&frames->unit->object, pointer, code) &&
           audit_address(frames->audit, frames->unit, code->section) != UNPLACED;
}

static bool stops_without_unwinding(const struct audit *audit, const struct use *use)
{
    const struct policy *policy = audit->program->policy;
    struct contract_summary summary = standard_contract_summary(policy, use->target.name);
    const struct contract *contract;

    if ((use->target.unit && use->target.unit->standing != STANDING_TOOLCHAIN) ||
        !summary.has_prototype || !(summary.flags & SIGNATURE_NORETURN))
        return false;
    for (uint32_t i = 0; (contract = contract_at(policy, use->target.name, i)); i++)
        FOR_EACH (clause, contract->clauses)
            if (clause->kind == CLAUSE_CALLS)
                return false;
    return true;
}

/* Whether no exception can pass through the code: no byte of it could start a call, but of a
   function such as abort. */
static bool is_never_unwound(struct frame_audit *frames, const struct section *code)
{
    const struct relocation *next = code->relocations.items, *end = next + code->relocations.count;

    for (uint32_t at = 0; code->bytes && at < code->size && audit_spend(frames->audit, 1); at++) {
        while (next < end && next->offset + next->size <= at)
            next++;
        if ((next < end && next->offset <= at) ||
            (code->bytes[at] != OPCODE_CALL && code->bytes[at] != OPCODE_INDIRECT))
            continue;
        if (code->bytes[at] != OPCODE_CALL || next == end || next->offset != at + 1)
            return false;

        struct use callee = use_of(frames->audit, frames->unit, next->symbol);
        if (!stops_without_unwinding(frames->audit, &callee))
            return false;
    }
    return true;
}

/* lld folds the cold parts of functions even if their frames differ. The entry that stays is then
   another section's, which has to explain it. */
static bool has_twins_entry(const struct section *section, uint32_t offset,
                            struct linked_entry entry)
{
    uint32_t size = input_entry_size(section, offset), start = ENTRY_HEAD + WORD;
    uint64_t shared = size < entry.size ? size : entry.size;

    return section_relocations_from(section, offset + start) ==
               section_relocations_from(section, offset + size) &&
           shared > start &&
           (memcmp(section->bytes + offset + start, entry.bytes + start, shared - start) != 0 ||
            !is_all_zeros(section->bytes + offset + shared, size - shared) ||
            !is_all_zeros(entry.bytes + shared, entry.size - shared));
}

static void check_entry(struct frame_audit *frames, const struct section *section, uint32_t offset,
                        struct position code)
{
    struct audit *audit = frames->audit;
    struct row key = {.code = audit_address(audit, frames->unit, code.section) + code.offset};
    struct row *row = ARRAY_SEARCH(frames->rows, &key, row_order);
    struct linked_entry entry = row ? entry_at(audit, row->entry) : (struct linked_entry){0};
    uint64_t common = (uint64_t)offset + WORD - word_at(section->bytes + offset + WORD);

    /* The start files come before the entries that are registered. */
    if (!row && frames->unit->standing == STANDING_TOOLCHAIN)
        return;
    if (row && has_twins_entry(section, offset, entry)) {
        if (frames->unit->standing == STANDING_CHECKED &&
            !is_never_unwound(frames, &frames->unit->object.sections.items[code.section]))
            DOUBT(audit, UNWIND,
                  "the code of %s at %#" PRIx64
                  " can be unwound: the entry there is for another frame",
                  frames->unit->path, key.code);
        return;
    }
    if (row)
        row->explained = true;
    if (!compare_entry(frames, section, offset, &code, entry) ||
        !compare_entry(frames, section, common, NULL, common_entry_of(audit, entry)))
        VIOLATION(audit, UNWIND, "the unwind entry of the code at %#" PRIx64 " is not that of %s",
                  key.code, frames->unit->path);
}

static void check_unit_entries(struct frame_audit *frames, struct unit *unit)
{
    struct position code;

    frames->unit = unit;
    frames->has_table = false;
    FOR_EACH (section, unit->object.sections)
        if (section_holds_frames(section))
            for (uint32_t at = 0, size; (size = input_entry_size(section, at)); at += size)
                if (describes_kept_code(frames, section, at, &code))
                    check_entry(frames, section, at, code);
    if (frames->has_table)
        unwind_free(&frames->table);
}

static bool has_plt_program(struct linked_entry entry)
{
    const uint8_t *program = entry.bytes + PLT_ENTRY_HEAD;
    uint64_t size = entry.size - PLT_ENTRY_HEAD;

    for (const struct pattern *known = plt_programs; known < plt_programs + COUNT_OF(plt_programs);
         known++)
        if (program[-1] == 0 && pattern_matches(*known, program, size) &&
            is_all_zeros(program + known->size, size - known->size))
            return true;
    return false;
}

/* ld.bfd leaves blank the entry of a function that relaxation has made needless. */
static uint64_t plt_part_size(const struct audit *audit, uint64_t address)
{
    const uint8_t *bytes = linked_bytes(audit->file, address, PLT_ENTRY_SIZE);

    return bytes && is_all_zeros(bytes, PLT_ENTRY_SIZE) ? PLT_ENTRY_SIZE
                                                        : plt_entry_size(audit, address);
}

static bool describes_plt(struct audit *audit, const struct row *row)
{
    struct linked_entry entry = entry_at(audit, row->entry), common = common_entry_of(audit, entry);

    if (entry.size < PLT_ENTRY_HEAD || !pattern_matches(plt_common, common.bytes, common.size) ||
        !has_plt_program(entry) ||
        entry.address + ENTRY_HEAD + signed_field(entry.bytes + ENTRY_HEAD, WORD) != row->code)
        return false;

    uint64_t length = word_at(entry.bytes + ENTRY_HEAD + WORD), at = 0;
    for (uint64_t size; at < length; at += size)
        if (!(size = plt_part_size(audit, row->code + at)) || !audit_spend(audit, size))
            return false;
    *ARRAY_PUSH(audit->claims) = (struct claim){{row->code, length}, "the PLT", SHARED_AS_PLT};
    return at == length;
}

static void check_rows(struct audit *audit, bool (*read_rows)(struct frame_audit *))
{
    struct frame_audit frames = {.audit = audit};

    if (read_rows(&frames)) {
        for (uint32_t i = 0; i < audit->contents->units.count; i++)
            check_unit_entries(&frames, contents_unit(audit->program, audit->contents, i));
        FOR_EACH (row, frames.rows)
            if (!row->explained && !describes_plt(audit, row))
                VIOLATION(audit, UNWIND,
                          "the unwind entry of the code at %#" PRIx64 " comes from no input",
                          row->code);
    }
    ARRAY_FREE(frames.rows);
}

void audit_frames(struct audit *audit)
{
    if (audit->file->frame_index.address)
        check_rows(audit, read_table);
    else
        check_rows(audit, read_unindexed);
    if (audit->registered_frames)
        check_rows(audit, read_registered);
}
