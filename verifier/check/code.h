/* An object's code sections, with what is known of each byte and quick ways to its claims. */
#ifndef CERTIFY_CHECK_CODE_H
#define CERTIFY_CHECK_CODE_H

#include "verifier/domain/step.h"

enum mark {
    MARK_LENGTH = 15, /* of the instruction that was reached at this byte, or 0 */
    MARK_WALL =
        1 << 4, /* a function or the section starts or ends here: control must not run on into it */
    MARK_TAKEN = 1 << 5, /* its address is in the program's hands */
    MARK_CLAIM = 1 << 6, /* a site, or an asm statement, ends here */
    MARK_DATA = 1 << 7   /* it is named, or used, as data */
};

/* Where to start looking for what lies in BUCKET_SIZE bytes of a section. */
struct bucket {
    uint32_t relocation, function, site;
};

enum {
    BUCKET_SIZE = 64,
    MARK_SLACK = 16 /* marks past a section's last byte */
};

struct code_section {
    uint8_t *marks;  /* NULL if it is not code, or is empty */
    uint32_t *nodes; /* for the graph: the number of the latest node at each byte */
    struct bucket *buckets;
    bool has_tls_sequences;
};

struct import {
    uint32_t record, symbol, signature;
};

struct code {
    const struct object *object;
    const struct certificate *certificate;
    struct decoder *decoder;
    struct code_section *sections;
    uint64_t size; /* of them all */
    ARRAY(struct import) imports;
};

/* The claims about one instruction, by kind; NULL where there is none. */
struct claims {
    const struct site_claim *of[SITE_KIND_COUNT];
};

void code_init(struct code *code, const struct object *object, struct decoder *decoder);
void code_free(struct code *code);

/* Takes in a certificate; or takes it in again, after functions, sites or imports were added. */
void code_index(struct code *code, const struct certificate *certificate);

/* Whether it is a byte of code. */
static inline bool code_contains(const struct code *code, struct position position)
{
    return position.section < code->object->sections.count &&
           code->sections[position.section].marks &&
           position.offset < code->object->sections.items[position.section].size;
}

/* For a byte of code, or the end of a code section. */
static inline uint8_t *code_mark(const struct code *code, struct position position)
{
    return &code->sections[position.section].marks[position.offset];
}

static inline const struct bucket *code_bucket(const struct code *code, struct position position)
{
    return &code->sections[position.section].buckets[position.offset / BUCKET_SIZE];
}

/* Whether other objects, or the loader, can run code through this symbol. */
bool symbol_is_entry(const struct code *code, uint32_t symbol);

/* The linker pastes these sections together into the body of a function. */
bool section_is_run_in_place(const struct section *section);

/* The certificate's function that starts at this byte of code, or NO_INDEX. */
uint32_t code_function_at(const struct code *code, struct position entry);

struct claims code_claims_at(const struct code *code, struct position end);
const struct asm_claim *code_statement_at(const struct code *code, struct position position);
const struct record *code_record_at(const struct code *code, struct position position);

/* What the record around `position` says of calls to `symbol`, or NULL. */
const struct signature *code_import(const struct code *code, struct position position,
                                    uint32_t symbol);

/* Reads instructions one after another, and stays at the first that it cannot. */
struct reader {
    struct decoder *decoder;
    const struct section *section;
    struct position position;
    const struct relocation *relocation; /* the first that ends after `position` */
    uint32_t relocation_start;           /* its offset, or UINT32_MAX if there is none */
};

enum read_status {
    READ_OK = DECODE_OK,
    READ_BAD_RELOCATION = DECODE_AMBIGUOUS + 1 /* all between are enum decode_status */
};

/* The linker may replace the instructions that fetch a thread-local address as a whole. */
bool code_is_inside_tls_sequence(const struct code *code, struct position position);

struct reader code_reader(const struct code *code, struct position start);
enum read_status reader_bind(struct reader *reader, struct placed_instruction *instruction);

static inline enum read_status reader_next(struct reader *reader,
                                           struct placed_instruction *instruction)
{
    uint32_t offset = reader->position.offset;
    enum decode_status status = decode(reader->decoder, reader->section->bytes + offset,
                                       reader->section->size - offset, &instruction->decoded);

    if (status != DECODE_OK)
        return (enum read_status)status;
    instruction->start = reader->position;
    instruction->on_displacement = instruction->on_immediate = NULL;
    reader->position.offset += instruction->decoded.length;
    if (reader->relocation_start < reader->position.offset)
        return reader_bind(reader, instruction);
    return READ_OK;
}

#endif
