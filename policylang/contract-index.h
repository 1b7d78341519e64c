/* The standard contracts, as the build precompiles them. The file is mapped, and only the pages
   that a search touches are read. It holds, in this order, a header, the three tables that the
   header counts, and strings; among these is the text of each file, to parse clauses from. */
#ifndef CERTIFY_POLICYLANG_CONTRACT_INDEX_H
#define CERTIFY_POLICYLANG_CONTRACT_INDEX_H

#include "policylang/policy.h"

#define CONTRACT_INDEX_MAGIC "certify-index-1"

struct index_header {
    char magic[sizeof CONTRACT_INDEX_MAGIC];
    uint32_t file_count, entry_count, system_call_count, string_bytes;
    uint32_t exports_file; /* the one with `toolchain exports` statements, or NO_INDEX */
};

/* Names, paths and texts are offsets into the strings. */
struct index_file {
    uint32_t path; /* from the index's own folder */
    uint32_t text, size;
};

/* Sorted by name, which may recur. */
struct index_entry {
    uint32_t name;
    uint32_t file, line, offset, length;
    struct contract_summary summary;
};

/* Sorted by ABI, then number. */
struct index_system_call {
    uint32_t abi, number, name;
    capability_set capabilities;
};

/* A file that is not an index is a mistake in the policy. */
void contract_index_open(struct policy *policy, struct word path);
void contract_index_close(struct contract_index *index);

/* These take a NULL index as an empty one. */
uint32_t contract_index_count(const struct contract_index *index);
/* Of one of the files that it was made from; NULL past the last. */
const char *contract_index_text(const struct contract_index *index, uint32_t file);
const char *contract_index_name(const struct contract_index *index, uint32_t entry);
struct contract_summary contract_index_summary(const struct contract_index *index, uint32_t entry);
/* One that uses everything, if the index is damaged. */
const struct contract *contract_index_parse(struct contract_index *index, uint32_t entry);
/* Likewise parsed when first asked for. In their order; NULL past the last. */
const struct export_family *contract_index_family(struct contract_index *index, uint32_t family);

struct syscall_contract contract_index_system_call(const struct contract_index *index, uint32_t abi,
                                                   uint32_t number);

int compare_index_system_calls(const void *a, const void *b);

/* contracts.c */
struct contract_summary summarise_contract(const struct contract *contract);

#endif
