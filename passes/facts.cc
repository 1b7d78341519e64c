#include "passes/facts.h"

#include "emit/marker.h"

FILE *facts_file;

void fact_begin(const char *keyword)
{
    fputs(keyword, facts_file);
}

void fact_word(const char *word)
{
    putc(' ', facts_file);
    fputs(word, facts_file);
}

void fact_number(HOST_WIDE_INT number)
{
    fprintf(facts_file, " " HOST_WIDE_INT_PRINT_DEC, number);
}

void fact_registers(certify::regset registers)
{
    fprintf(facts_file, " %#" PRIx64, registers);
}

static void write_passing(const certify::passing *passing)
{
    putc('(', facts_file);
    for (certify::regset left = passing->registers; left;) {
        unsigned reg = certify::regset_take(&left);

        fprint_ul(facts_file, reg);
        putc(':', facts_file);
        fprint_ul(facts_file, passing->size[reg]);
        if (left)
            putc(',', facts_file);
    }
    putc(')', facts_file);
}

void fact_signature(const signature *signature)
{
    fprintf(facts_file, " %#" PRIx64 "/%#" PRIx64 "/%u/%u/%u", signature->type, signature->clobbers,
            signature->flags, signature->stack_bytes, signature->x87_results);
    write_passing(&signature->arguments);
    write_passing(&signature->results);
}

void fact_marker(unsigned marker)
{
    fact_word(MARKER_PREFIX);
    fprint_ul(facts_file, marker);
}

void fact_end(void)
{
    putc('\n', facts_file);
}

void fact_type(uint64_t key, const char *text, int length)
{
    fprintf(facts_file, "type %#" PRIx64 " %.*s\n", key, length, text);
}

void fact_site(const char *keyword, unsigned marker)
{
    fact_begin(keyword);
    fact_marker(marker);
    fact_end();
}

void fact_call(unsigned marker, const signature *signature)
{
    fact_begin("call");
    fact_marker(marker);
    fact_signature(signature);
    fact_end();
}

void fact_targets(const vec<rtx_insn *> &labels)
{
    fact_begin("targets");
    for (rtx_insn *label : labels) {
        fact_word(".L");
        fprint_ul(facts_file, CODE_LABEL_NUMBER(label));
    }
    fact_end();
}
