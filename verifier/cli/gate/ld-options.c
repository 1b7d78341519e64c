/* The list is whole, since ld accepts one dash and any abbreviation: without "relax", say, -relax
   would be read as -r -e lax. */
#include "verifier/cli/gate/ld-options.h"

#include <stddef.h>

enum ld_role ld_short_option_role(int letter)
{
    switch (letter) {
    case 'b':
        return ROLE_FORMAT;
    case 'e':
        return ROLE_ENTRY;
    case 'l':
        return ROLE_LIBRARY;
    case 'L':
        return ROLE_FOLDER;
    case 't':
        return ROLE_TRACE;
    case 'M':
        return ROLE_PRINT_MAP;
    case 'o':
        return ROLE_OUTPUT;
    case 'r':
    case 'i':
        return ROLE_RELOCATABLE;
    case 'R':
        return ROLE_JUST_SYMBOLS;
    case 'T':
        return ROLE_SCRIPT;
    case 'z':
        return ROLE_KEYWORD;
    case 'c':
    case 'f':
    case 'F':
    case 'N':
    case 'P':
    case 'w':
        return ROLE_REFUSED;
    default:
        return ROLE_NEUTRAL;
    }
}

/* clang-format off */
#define PLAIN(name, role) {name, no_argument, NULL, ROLE_##role}
#define VALUED(name, role) {name, required_argument, NULL, ROLE_##role}
#define FLAG(name) PLAIN(name, NEUTRAL)
#define PAIR(name) FLAG(name), FLAG("no-" name)
#define VALUE(name) VALUED(name, NEUTRAL)
#define MAYBE(name) {name, optional_argument, NULL, ROLE_NEUTRAL}

const struct option ld_long_options[] = {
    VALUED("certify-policy", POLICY), VALUED("certify-key", KEY), PLAIN("certify-no-cache", NO_CACHE),
    VALUED("output", OUTPUT), VALUED("library", LIBRARY),
    VALUED("script", SCRIPT), VALUED("default-script", SCRIPT), VALUED("dT", SCRIPT),
    VALUED("version-script", SYMBOL_LIST), VALUED("dynamic-list", SYMBOL_LIST),
    VALUED("export-dynamic-symbol-list", SYMBOL_LIST), VALUED("retain-symbols-file", SYMBOL_LIST),
    VALUED("format", FORMAT), VALUED("just-symbols", JUST_SYMBOLS),
    PLAIN("relocatable", RELOCATABLE), PLAIN("Ur", RELOCATABLE),
    PLAIN("shared", SHARED), PLAIN("Bshareable", SHARED),
    PLAIN("pie", EXECUTABLE), PLAIN("pic-executable", EXECUTABLE), PLAIN("no-pie", EXECUTABLE),
    VALUED("entry", ENTRY), VALUED("init", INIT), VALUED("fini", FINI),
    VALUED("wrap", WRAP), VALUED("defsym", DEFSYM), VALUED("fuse-ld", LINKER),
    VALUED("plugin", PLUGIN), VALUED("plugin-opt", PLUGIN_OPTION),
    VALUED("Map", MAP), VALUED("dependency-file", DEPENDENCY_FILE),
    VALUED("library-path", FOLDER), VALUED("rpath", FOLDER), VALUED("rpath-link", FOLDER),
    PLAIN("trace", TRACE), PLAIN("print-gc-sections", PRINT_REMOVED),
    PLAIN("print-map", PRINT_MAP), PLAIN("cref", CROSS_REFERENCES),
    PLAIN("help", QUERY), PLAIN("target-help", QUERY), PLAIN("version", QUERY),
    PLAIN("print-sysroot", QUERY),

    /* Writable code, overlapping sections, output despite errors, and code that joins later. */
    PLAIN("omagic", REFUSED), PLAIN("no-check-sections", REFUSED), PLAIN("noinhibit-exec", REFUSED),
    PLAIN("noinhibit_exec", REFUSED), PLAIN("force-exe-suffix", REFUSED),
    PLAIN("enable-non-contiguous-regions", REFUSED), VALUED("mri-script", REFUSED),
    VALUED("task-link", REFUSED), VALUED("audit", REFUSED), VALUED("depaudit", REFUSED),
    VALUED("auxiliary", REFUSED), VALUED("filter", REFUSED), PLAIN("no-warnings", REFUSED),

    PAIR("accept-unknown-input-arch"), PAIR("add-needed"), PAIR("allow-shlib-undefined"),
    PAIR("as-needed"), PAIR("copy-dt-needed-entries"), PAIR("ctf-variables"), PAIR("eh-frame-hdr"),
    PAIR("export-dynamic"), PAIR("fatal-warnings"), PAIR("gc-sections"),
    PAIR("ld-generated-unwind-info"), PAIR("map-whole-files"), FLAG("no-print-gc-sections"),
    PAIR("print-map-discarded"), PAIR("relax"), PAIR("strip-discarded"), PAIR("undefined-version"),
    PAIR("warn-execstack"), PAIR("warn-rwx-segments"), PAIR("whole-archive"),

    FLAG("Bdynamic"), FLAG("Bgroup"), FLAG("Bno-symbolic"), FLAG("Bstatic"), FLAG("Bsymbolic"),
    FLAG("Bsymbolic-functions"), FLAG("EB"), FLAG("EL"), FLAG("Qy"),
    FLAG("allow-multiple-definition"), FLAG("call_shared"), FLAG("check-sections"),
    FLAG("dc"), FLAG("default-imported-symver"), FLAG("default-symver"),
    FLAG("disable-multiple-abs-defs"), FLAG("disable-new-dtags"), FLAG("discard-all"),
    FLAG("discard-locals"), FLAG("discard-none"), FLAG("dn"), FLAG("dp"), FLAG("dy"),
    FLAG("dynamic-list-cpp-new"), FLAG("dynamic-list-cpp-typeinfo"), FLAG("dynamic-list-data"),
    FLAG("embedded-relocs"), FLAG("emit-relocs"), FLAG("enable-new-dtags"),
    FLAG("enable-non-contiguous-regions-warnings"), FLAG("end-group"),
    FLAG("error-unresolved-symbols"), FLAG("force-group-allocation"), FLAG("gc-keep-exported"),
    FLAG("nmagic"), FLAG("no-define-common"), FLAG("no-demangle"), FLAG("no-dynamic-linker"),
    FLAG("no-keep-memory"), FLAG("no-omagic"), FLAG("no-undefined"), FLAG("no-warn-mismatch"),
    FLAG("no-warn-search-mismatch"), FLAG("non_shared"), FLAG("nostdlib"),
    FLAG("pop-state"), FLAG("print-memory-usage"), FLAG("print-output-format"),
    FLAG("push-state"), FLAG("qmagic"), FLAG("reduce-memory-overheads"), FLAG("sort_common"),
    FLAG("start-group"), FLAG("static"), FLAG("stats"), FLAG("strip-all"), FLAG("strip-debug"),
    FLAG("traditional-format"), FLAG("warn-alternate-em"), FLAG("warn-common"),
    FLAG("warn-constructors"), FLAG("warn-multiple-gp"), FLAG("warn-once"),
    FLAG("warn-section-align"), FLAG("warn-shared-textrel"), FLAG("warn-textrel"),
    FLAG("warn-unresolved-symbols"),

    VALUE("Tbss"), VALUE("Tdata"), VALUE("Tldata-segment"), VALUE("Trodata-segment"),
    VALUE("Ttext"), VALUE("Ttext-segment"), VALUE("architecture"), VALUE("assert"),
    VALUE("compress-debug-sections"), VALUE("ctf-share-types"), VALUE("dynamic-linker"),
    VALUE("error-handling-script"), VALUE("exclude-libs"), VALUE("export-dynamic-symbol"),
    VALUE("flto-partition"), VALUE("gpsize"), VALUE("hash-size"), VALUE("hash-style"),
    VALUE("ignore-unresolved-symbol"), VALUE("max-cache-size"),
    VALUE("oformat"), VALUE("orphan-handling"), VALUE("out-implib"), VALUE("require-defined"),
    VALUE("section-start"),
    VALUE("soname"), VALUE("sort-section"), VALUE("spare-dynamic-tags"), VALUE("sysroot"),
    VALUE("trace-symbol"), VALUE("undefined"), VALUE("unresolved-symbols"),
    VALUE("version-exports-section"),

    MAYBE("build-id"), MAYBE("demangle"), MAYBE("flto"), MAYBE("package-metadata"),
    MAYBE("sort-common"), MAYBE("split-by-file"), MAYBE("split-by-reloc"), MAYBE("unique"),
    MAYBE("verbose"),
    {0}};

#define BEYOND_BFD \
    VALUED("icf", FOLDING), PAIR("print-icf-sections"), PAIR("rosegment"), PAIR("gdb-index"), \
    PAIR("apply-dynamic-relocs"), FLAG("start-lib"), FLAG("end-lib"), FLAG("no-warn-common"), \
    FLAG("no-allow-multiple-definition"), FLAG("no-threads"), MAYBE("threads")

const struct option gold_options[] = {
    BEYOND_BFD,
    PAIR("ctors-in-init-array"), PAIR("detect-odr-violations"), PAIR("gnu-unique"),
    PAIR("keep-files-mapped"), PAIR("mmap-output-file"), PAIR("posix-fallocate"),
    PAIR("text-reorder"), PAIR("warn-drop-version"), FLAG("no-incremental"),
    FLAG("preread-archive-symbols"), FLAG("strip-debug-gdb"), FLAG("strip-debug-non-line"),
    FLAG("strip-lto-sections"), FLAG("weak-unresolved-symbols"),
    VALUE("build-id-chunk-size-for-treehash"), VALUE("build-id-min-file-size-for-treehash"),
    VALUE("hash-bucket-empty-fraction"), VALUE("icf-iterations"), VALUE("keep-unique"),
    VALUE("print-symbol-counts"), VALUE("rosegment-gap"), VALUE("thread-count"),
    VALUE("thread-count-final"), VALUE("thread-count-initial"), VALUE("thread-count-middle"),
    VALUED("section-ordering-file", SYMBOL_LIST),

    /* These patch an earlier output. */
    PLAIN("incremental", REFUSED), PLAIN("incremental-full", REFUSED),
    PLAIN("incremental-update", REFUSED), VALUED("incremental-base", REFUSED),
    {0}};

const struct option lld_options[] = {
    BEYOND_BFD,
    PAIR("call-graph-profile-sort"), PAIR("dependent-libraries"), PAIR("fortran-common"),
    PAIR("gnu-unique"), PAIR("mmap-output-file"), PAIR("warn-backrefs"), PAIR("warn-ifunc-textrel"),
    PAIR("warn-symbol-ordering"), FLAG("Bsymbolic-non-weak-functions"), FLAG("define-common"),
    FLAG("ignore-data-address-equality"), FLAG("ignore-function-address-equality"),
    FLAG("no-color-diagnostics"), FLAG("no-nmagic"), FLAG("vs-diagnostics"),
    VALUE("error-limit"), VALUE("image-base"), VALUE("keep-unique"), VALUE("pack-dyn-relocs"),
    VALUE("print-archive-stats"), VALUE("print-symbol-order"), VALUE("shuffle-sections"),
    VALUE("undefined-glob"), VALUE("warn-backrefs-exclude"), VALUE("why-extract"),
    MAYBE("color-diagnostics"),
    VALUED("symbol-ordering-file", SYMBOL_LIST), VALUED("call-graph-ordering-file", SYMBOL_LIST),

    PLAIN("optimize-bb-jumps", REFUSED), /* it rewrites jumps */
    {0}};

const struct option mold_options[] = {
    BEYOND_BFD,
    PAIR("fork"), PAIR("quick-exit"), FLAG("ignore-data-address-equality"), FLAG("no-build-id"),
    FLAG("no-color-diagnostics"), FLAG("no-icf"), FLAG("perf"), FLAG("reverse-sections"),
    VALUE("image-base"), VALUE("pack-dyn-relocs"), VALUE("thread-count"), VALUE("unique"),
    MAYBE("color-diagnostics"), MAYBE("shuffle-sections"),

    /* These make it read other files than the line names, or run a command. */
    VALUED("chroot", REFUSED), VALUED("directory", REFUSED), VALUED("run", REFUSED),
    {0}};
/* clang-format on */
