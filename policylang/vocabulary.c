#include "policylang/vocabulary.h"

#include "verifier/base/array.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

bool finding_is_named(enum finding_kind kind, const char *name)
{
    const char *own = finding_descriptions[kind].name;
    size_t length = strlen(name);

    return strncmp(own, name, length) == 0 && (own[length] == '\0' || own[length] == '.');
}

void offer_finding_names(struct nearest *nearest)
{
    for (unsigned kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        const char *name = finding_descriptions[kind].name;
        nearest_offer_prefix(nearest, name, strcspn(name, "."));
        nearest_offer(nearest, name);
    }
}

enum open_class open_class_named(const char *name)
{
    enum open_class kind = 0;

    while (kind < OPEN_CLASS_COUNT && strcmp(open_descriptions[kind].name, name) != 0)
        kind++;
    return kind;
}

void offer_open_class_names(struct nearest *nearest)
{
    for (unsigned kind = 0; kind < OPEN_CLASS_COUNT; kind++)
        nearest_offer(nearest, open_descriptions[kind].name);
}

/* The decoder knows an instruction by one of its Intel names. These are the other spellings. */
struct synonym {
    const char *spelling, *meaning;
};

static const struct synonym mnemonic_synonyms[] = {
    {"cbtw", "cbw"},     {"cwtl", "cwde"},     {"cltq", "cdqe"},     {"cwtd", "cwd"},
    {"cltd", "cdq"},     {"cqto", "cqo"},      {"movabs", "mov"},    {"movsbw", "movsx"},
    {"movsbl", "movsx"}, {"movsbq", "movsx"},  {"movswl", "movsx"},  {"movswq", "movsx"},
    {"movzb", "movzx"},  {"movzw", "movzx"},   {"movslq", "movsxd"}, {"sal", "shl"},
    {"lcall", "call"},   {"ljmp", "jmp"},      {"lret", "ret"},      {"retf", "ret"},
    {"loopz", "loope"},  {"loopnz", "loopne"}, {"wait", "fwait"},    {"icebp", "int1"},
    {"ud2a", "ud2"},     {"fstsw", "fnstsw"},  {"fstcw", "fnstcw"},  {"fstenv", "fnstenv"},
    {"fsave", "fnsave"}, {"finit", "fninit"},  {"fclex", "fnclex"}};

static const struct synonym condition_synonyms[] = {
    {"e", "z"},   {"ne", "nz"}, {"a", "nbe"}, {"ae", "nb"}, {"g", "nle"},
    {"ge", "nl"}, {"c", "b"},   {"nc", "nb"}, {"na", "be"}, {"nae", "b"},
    {"ng", "le"}, {"nge", "l"}, {"pe", "p"},  {"po", "np"}};

static const char *const conditional_stems[] = {"j", "set", "cmov"};

/* These have a mnemonic for each operand size, and the stem stands for them all. */
static const char *const sized_stems[] = {"movs", "stos", "lods",  "scas", "cmps",
                                          "ins",  "outs", "pushf", "popf", "iret"};
static const char *const size_endings[] = {"b", "w", "d", "q"};

static bool add_mnemonic(struct instruction_set *set, const char *stem, const char *ending)
{
    size_t length = strlen(stem);

    for (unsigned mnemonic = 0; mnemonic < MNEMONIC_LIMIT; mnemonic++) {
        const char *name = mnemonic_name(mnemonic);
        if (name && strncasecmp(name, stem, length) == 0 && strcmp(name + length, ending) == 0) {
            set->mnemonics[mnemonic] = true;
            return true;
        }
    }
    return false;
}

static bool add_conditional(struct instruction_set *set, const char *stem, const char *name)
{
    size_t length = strlen(stem);

    if (strncasecmp(name, stem, length) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(condition_synonyms); i++)
        if (strcasecmp(name + length, condition_synonyms[i].spelling) == 0)
            return add_mnemonic(set, stem, condition_synonyms[i].meaning);
    return false;
}

static bool add_spelling(struct instruction_set *set, const char *name)
{
    bool known = add_mnemonic(set, name, "");

    /* xsave stands for xsave64 too. */
    if (known)
        add_mnemonic(set, name, "64");
    for (size_t i = 0; i < COUNT_OF(mnemonic_synonyms); i++)
        if (strcasecmp(name, mnemonic_synonyms[i].spelling) == 0)
            known |= add_mnemonic(set, mnemonic_synonyms[i].meaning, "");
    for (size_t i = 0; i < COUNT_OF(conditional_stems); i++)
        known |= add_conditional(set, conditional_stems[i], name);
    for (size_t i = 0; i < COUNT_OF(sized_stems); i++)
        if (strcasecmp(name, sized_stems[i]) == 0)
            for (size_t size = 0; size < COUNT_OF(size_endings); size++)
                known |= add_mnemonic(set, name, size_endings[size]);
    return known;
}

bool instruction_set_add(struct instruction_set *set, const char *name)
{
    size_t length = strlen(name);
    char stem[32];

    if (strcmp(name, "privileged") == 0) {
        set->classes |= CLASS_PRIVILEGED;
        return true;
    }
    if (add_spelling(set, name))
        return true;

    /* AT&T's suffix for the operand size does not narrow what is denied. */
    if (length < 3 || length > sizeof stem ||
        !strchr(name[0] == 'f' ? "slqt" : "bwlq", name[length - 1]))
        return false;
    snprintf(stem, sizeof stem, "%.*s", (int)length - 1, name);
    return add_spelling(set, stem);
}

void offer_instruction_names(struct nearest *nearest)
{
    nearest_offer(nearest, "privileged");
    for (unsigned mnemonic = 0; mnemonic < MNEMONIC_LIMIT; mnemonic++)
        if (mnemonic_name(mnemonic))
            nearest_offer(nearest, mnemonic_name(mnemonic));
}
