/* What ld's default script makes of a section. It gathers sections by name, whatever their flags,
   and each output section gets the flags of all that it holds. */
#include "verifier/object/storage.h"

#include <string.h>

enum output {
    OUTPUT_ORPHAN, /* the script does not name it, so its flags decide */
    OUTPUT_CODE,
    OUTPUT_READONLY,
    OUTPUT_UNWIND, /* read-only unless a part of it is writable */
    OUTPUT_RELRO,  /* read-only once relocated */
    OUTPUT_CALLED, /* likewise, and the loader calls each word */
    OUTPUT_WRITABLE,
    OUTPUT_THREAD_LOCAL,
    OUTPUT_LINKER_TABLE
};

/* A stem stands for itself, and for itself with a dot and anything after. */
enum match {
    EXACT,
    STEM,
    PREFIX
};

/* As in the script, the first match wins. */
static const struct rule {
    const char *name;
    enum match match;
    enum output output;
} rules[] = {
    {".text", STEM, OUTPUT_CODE},
    {".rodata", STEM, OUTPUT_READONLY},
    {".data.rel.ro", STEM, OUTPUT_RELRO},
    {".data.rel.ro.local", PREFIX, OUTPUT_RELRO},
    {".data", STEM, OUTPUT_WRITABLE},
    {".bss", STEM, OUTPUT_WRITABLE},
    {".eh_frame", STEM, OUTPUT_UNWIND},
    {".gcc_except_table", STEM, OUTPUT_UNWIND},
    {".gnu_extab", PREFIX, OUTPUT_UNWIND},
    {".exception_ranges", PREFIX, OUTPUT_UNWIND},
    {".sframe", STEM, OUTPUT_UNWIND},

    {".init", EXACT, OUTPUT_CODE},
    {".fini", EXACT, OUTPUT_CODE},
    {".stub", EXACT, OUTPUT_CODE},
    {".plt", EXACT, OUTPUT_CODE},
    {".plt.got", EXACT, OUTPUT_CODE},
    {".plt.sec", EXACT, OUTPUT_CODE},
    {".iplt", EXACT, OUTPUT_CODE},
    {".gnu.warning", EXACT, OUTPUT_CODE},
    {".gnu.linkonce.t.", PREFIX, OUTPUT_CODE},

    {".rodata1", EXACT, OUTPUT_READONLY},
    {".lrodata", STEM, OUTPUT_READONLY},
    {".gnu.linkonce.r.", PREFIX, OUTPUT_READONLY},
    {".gnu.linkonce.lr.", PREFIX, OUTPUT_READONLY},
    {".interp", EXACT, OUTPUT_READONLY},
    {".gnu.linkonce.d.rel.ro.", PREFIX, OUTPUT_RELRO},
    {".jcr", EXACT, OUTPUT_RELRO},

    {".preinit_array", EXACT, OUTPUT_CALLED},
    {".init_array", STEM, OUTPUT_CALLED},
    {".fini_array", STEM, OUTPUT_CALLED},
    {".ctors", STEM, OUTPUT_CALLED},
    {".dtors", STEM, OUTPUT_CALLED},

    {".data1", EXACT, OUTPUT_WRITABLE},
    {".ldata", STEM, OUTPUT_WRITABLE},
    {".lbss", STEM, OUTPUT_WRITABLE},
    {".dynbss", EXACT, OUTPUT_WRITABLE},
    {".dynlbss", EXACT, OUTPUT_WRITABLE},
    {"COMMON", EXACT, OUTPUT_WRITABLE},
    {"LARGE_COMMON", EXACT, OUTPUT_WRITABLE},
    {".gnu.linkonce.d.", PREFIX, OUTPUT_WRITABLE},
    {".gnu.linkonce.b.", PREFIX, OUTPUT_WRITABLE},
    {".gnu.linkonce.l.", PREFIX, OUTPUT_WRITABLE},
    {".gnu.linkonce.lb.", PREFIX, OUTPUT_WRITABLE},

    {".tdata", STEM, OUTPUT_THREAD_LOCAL},
    {".tbss", STEM, OUTPUT_THREAD_LOCAL},
    {".tcommon", EXACT, OUTPUT_THREAD_LOCAL},
    {".gnu.linkonce.td.", PREFIX, OUTPUT_THREAD_LOCAL},
    {".gnu.linkonce.tb.", PREFIX, OUTPUT_THREAD_LOCAL},

    {".got", EXACT, OUTPUT_LINKER_TABLE},
    {".got.plt", EXACT, OUTPUT_LINKER_TABLE},
    {".igot", EXACT, OUTPUT_LINKER_TABLE},
    {".igot.plt", EXACT, OUTPUT_LINKER_TABLE},
    {".dynamic", EXACT, OUTPUT_LINKER_TABLE},
    {".dynsym", EXACT, OUTPUT_LINKER_TABLE},
    {".dynstr", EXACT, OUTPUT_LINKER_TABLE},
    {".hash", EXACT, OUTPUT_LINKER_TABLE},
    {".gnu.hash", EXACT, OUTPUT_LINKER_TABLE},
    {".gnu.version", PREFIX, OUTPUT_LINKER_TABLE},
    {".rela.", PREFIX, OUTPUT_LINKER_TABLE},
    {".relr.dyn", EXACT, OUTPUT_LINKER_TABLE},
    {".eh_frame_hdr", EXACT, OUTPUT_LINKER_TABLE},
    {".eh_frame_entry", STEM, OUTPUT_LINKER_TABLE},
};

static bool rule_matches(const struct rule *rule, const char *name)
{
    for (const char *wanted = rule->name; *wanted; wanted++, name++)
        if (*wanted != *name)
            return false;
    return *name == '\0' || rule->match == PREFIX || (rule->match == STEM && *name == '.');
}

static enum output output_for(const char *name)
{
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (rule_matches(rule, name))
            return rule->output;
    return OUTPUT_ORPHAN;
}

static bool is_intrusive(enum output output, uint64_t flags)
{
    switch (output) {
    case OUTPUT_ORPHAN:
        return false;
    case OUTPUT_CODE:
        return flags & (SHF_WRITE | SHF_TLS);
    case OUTPUT_READONLY:
        return flags & (SHF_WRITE | SHF_EXECINSTR | SHF_TLS);
    case OUTPUT_THREAD_LOCAL:
        return flags & SHF_EXECINSTR;
    case OUTPUT_LINKER_TABLE:
        return true;
    default:
        return flags & (SHF_EXECINSTR | SHF_TLS);
    }
}

void place_section(struct section *section, uint64_t flags)
{
    enum output output = output_for(section->name);
    bool relro = output == OUTPUT_RELRO || output == OUTPUT_CALLED;

    section->loaded = flags & SHF_ALLOC || output != OUTPUT_ORPHAN;
    section->code = section->loaded && (flags & SHF_EXECINSTR || output == OUTPUT_CODE);
    section->thread_local = flags & SHF_TLS || output == OUTPUT_THREAD_LOCAL;
    section->readonly = relro ? !section->code : !(flags & SHF_WRITE);
    if (output == OUTPUT_WRITABLE || output == OUTPUT_LINKER_TABLE || section->thread_local)
        section->readonly = false;
    section->merged = flags & SHF_MERGE;
    section->strings = flags & SHF_STRINGS;
    section->called_by_loader = output == OUTPUT_CALLED;
    section->intrusive = is_intrusive(output, flags);
}
