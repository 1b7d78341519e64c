/* Writes facts as lines of text, which emit/facts.c reads. They name places by their labels. */
#ifndef CERTIFY_PASSES_FACTS_H
#define CERTIFY_PASSES_FACTS_H

#include "passes/gcc.h"

/* GCC has a regset and registers of its own. */
namespace certify
{
#include "verifier/format/signature.h"
}

using certify::signature;

extern FILE *facts_file;

/* A fact is begun, given its fields in order, and ended. */
void fact_begin(const char *keyword);
void fact_word(const char *word);
void fact_number(HOST_WIDE_INT number);
void fact_registers(certify::regset registers);
void fact_signature(const signature *signature);
void fact_marker(unsigned marker);
void fact_end(void);

/* What .certify.names is to hold under `key`. */
void fact_type(uint64_t key, const char *text, int length);

/* A whole fact about the instruction that ends at `marker`. */
void fact_site(const char *keyword, unsigned marker);
void fact_call(unsigned marker, const signature *signature);

/* Gives the targets of the facts that follow. The labels may recur. */
void fact_targets(const vec<rtx_insn *> &labels);

#endif
