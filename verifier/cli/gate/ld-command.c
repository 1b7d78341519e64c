#include "verifier/cli/gate/ld-command.h"

#include "verifier/cli/gate/ld-options.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct parser {
    struct ld_command *command;
    bool raw; /* -b binary is in force */
    ARRAY(struct option) options;
    struct error *error;
};

static char *keep(struct ld_command *command, char *text)
{
    return *ARRAY_PUSH(command->texts) = text;
}

static bool is_folder(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool names_same_file(const name_list *paths, const char *path)
{
    struct stat own, other;

    if (paths->count && stat(path, &own) == 0)
        FOR_EACH (name, *paths)
            if (stat(*name, &other) == 0 && own.st_dev == other.st_dev &&
                own.st_ino == other.st_ino)
                return true;
    return false;
}

static bool is_word(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_.$", *at))
            return false;
    return text[0] != '\0';
}

/* To ld, "$ff" is a number, and so is "each": hexadecimal digits with a suffix for the base. */
static bool is_number(const char *word)
{
    size_t last = strlen(word) - 1;

    return isdigit((unsigned char)word[0]) || word[0] == '$' || strcmp(word, ".") == 0 ||
           (last > 0 && strspn(word, "0123456789abcdefABCDEF") >= last &&
            strchr("hHxXbBoOdD", word[last]));
}

/* ld reads an entry that names no symbol as strtoul would. */
static bool is_address(const char *text)
{
    return isdigit((unsigned char)text[strspn(text, " \t\n\v\f\r+-")]);
}

static bool take_assignment(struct parser *parser, const char *text)
{
    char *target = keep(parser->command, xstrdup(text)), *name = strsep(&target, "=");

    if (!target || !is_word(name) || !is_word(target))
        return fail(parser->error, "--defsym=%s is not supported: assign a symbol or a number",
                    text);
    *ARRAY_PUSH(parser->command->link.assignments) =
        (struct symbol_assignment){name, is_number(target) ? NULL : target};
    return true;
}

static bool take_format(struct parser *parser, const char *format)
{
    parser->raw = strcmp(format, "binary") == 0;
    return parser->raw || strcmp(format, "default") == 0 || strcmp(format, "elf") == 0 ||
           strcmp(format, "elf64-x86-64") == 0 ||
           fail(parser->error, "the input format '%s' is not supported", format);
}

/* False if the option is refused. */
static bool take_option(struct parser *parser, enum ld_role role, const char *name,
                        const char *value)
{
    struct ld_command *command = parser->command;

    switch (role) {
    case ROLE_INPUT:
        *ARRAY_PUSH(command->files) = value;
        if (parser->raw)
            *ARRAY_PUSH(command->raw_files) = value;
        command->has_inputs = true;
        return true;
    case ROLE_LIBRARY:
    case ROLE_SCRIPT:
        command->has_inputs = true;
        return !parser->raw || fail(parser->error, "only plain files may follow -b binary");
    case ROLE_JUST_SYMBOLS:
        /* With a folder, it is another way to write -rpath. */
        return is_folder(value) ||
               fail(parser->error, "%s is not supported: the code at its addresses is unchecked",
                    name);
    case ROLE_REFUSED:
        command->unauditable = command->unauditable ? command->unauditable : name;
        return true;
    case ROLE_ENTRY:
    case ROLE_INIT:
    case ROLE_FINI:
        *ARRAY_PUSH(command->link.entries) = value;
        return !is_address(value) || strcmp(value, "0") == 0 ||
               fail(parser->error, "the entry point must be a function, not the address %s", value);
    case ROLE_PLUGIN:
        /* GCC names its own on every line, and the gate uses its own copy instead. */
        command->offers_lto = true;
        return strcmp(lbasename(value), "liblto_plugin.so") == 0 ||
               fail(parser->error, "the linker plugin %s is not supported: it could add code",
                    value);
    case ROLE_KEYWORD:
        if (strcmp(value, "now") == 0 || strcmp(value, "lazy") == 0)
            command->link.binds_now = strcmp(value, "now") == 0;
        return strncmp(value, "call-nop=", strlen("call-nop=")) != 0 ||
               fail(parser->error, "-z %s is not supported: it puts a byte of its own in code",
                    value);
    case ROLE_POLICY:
        if (command->policy && strcmp(command->policy, value) != 0)
            return fail(parser->error, "only one policy can be given; let it `include` the others");
        command->policy = value;
        return true;
    case ROLE_KEY:
        command->key = value;
        return true;
    case ROLE_NO_CACHE:
        command->no_cache = true;
        return true;
    case ROLE_DEFSYM:
        return take_assignment(parser, value);
    case ROLE_FORMAT:
        return take_format(parser, value);
    default:
        return true;
    }
}

static void take_setting(struct parser *parser, enum ld_role role, const char *name,
                         const char *value)
{
    struct ld_command *command = parser->command;

    if (role == ROLE_OUTPUT)
        command->output = value;
    else if (role == ROLE_MAP || role == ROLE_PRINT_MAP)
        command->map = role == ROLE_MAP ? value : "-";
    else if (role == ROLE_CROSS_REFERENCES)
        command->cross_references = true;
    else if (role == ROLE_ENTRY)
        command->entry = value;
    else if (role == ROLE_INIT)
        command->link.init = value;
    else if (role == ROLE_FINI)
        command->link.fini = value;
    else if (role == ROLE_DEPENDENCY_FILE)
        command->dependency_file = value;
    else if (role == ROLE_QUERY && !command->query)
        command->query = name;
    else if (role == ROLE_FOLDING)
        command->folds = true;
    else if (role == ROLE_FOLDER)
        *ARRAY_PUSH(command->folders) = value;
    else if (role == ROLE_TRACE)
        command->prints_trace = true;
    else if (role == ROLE_PRINT_REMOVED)
        command->prints_removed_sections = true;
    else if (role == ROLE_SYMBOL_LIST)
        *ARRAY_PUSH(command->symbol_lists) = value;
    else if (role == ROLE_PLUGIN_OPTION)
        *ARRAY_PUSH(command->plugin_options) = value;
    else if (role == ROLE_WRAP)
        *ARRAY_PUSH(command->link.wrapped) = value;
    else if (role == ROLE_RELOCATABLE)
        command->link.kind = LINK_PARTIAL;
    else if (role == ROLE_SHARED || role == ROLE_EXECUTABLE)
        command->link.kind = role == ROLE_SHARED ? LINK_SHARED : LINK_EXECUTABLE;
}

static bool is_passed_on(enum ld_role role)
{
    return role != ROLE_POLICY && role != ROLE_KEY && role != ROLE_NO_CACHE &&
           role != ROLE_OUTPUT && role != ROLE_MAP && role != ROLE_PRINT_MAP &&
           role != ROLE_DEPENDENCY_FILE && role != ROLE_PLUGIN && role != ROLE_PLUGIN_OPTION &&
           role != ROLE_LINKER;
}

/* `found` and `index` are getopt's. */
static bool take_argument(struct parser *parser, int found, int index, const char *value)
{
    struct ld_command *command = parser->command;
    bool is_long = found >= ROLE_NEUTRAL;
    enum ld_role role =
        is_long || found == ROLE_INPUT ? (enum ld_role)found : ld_short_option_role(found);
    const char *name = found == ROLE_INPUT ? NULL
                       : is_long
                           ? keep(command, concat("--", parser->options.items[index].name, NULL))
                           : keep(command, xasprintf("-%c", found));

    if (role == ROLE_LIBRARY || role == ROLE_RELOCATABLE) {
        /* Not every linker has the long forms. */
        *ARRAY_PUSH(command->arguments) = role == ROLE_LIBRARY ? "-l" : "-r";
        if (value)
            *ARRAY_PUSH(command->arguments) = value;
    } else if (is_passed_on(role) && is_long && value) {
        *ARRAY_PUSH(command->arguments) = keep(command, concat(name, "=", value, NULL));
    } else if (is_passed_on(role)) {
        if (name)
            *ARRAY_PUSH(command->arguments) = name;
        if (value)
            *ARRAY_PUSH(command->arguments) = value;
    }
    take_setting(parser, role, name, value);
    return take_option(parser, role, name, value ? value : "");
}

/* ld reads "-lNAME" and "-oNAME" as short options even where a long one starts alike. */
static void spell_out(struct ld_command *command, char **argument)
{
    const char *text = *argument;

    if (text[0] == '-' && (text[1] == 'l' || text[1] == 'o') && text[2])
        *argument =
            keep(command, concat(text[1] == 'l' ? "--library=" : "--output=", text + 2, NULL));
}

static const char *last_linker_named(char *const *words, const char *name)
{
    for (; words && *words; words++) {
        const char *word = *words + (strncmp(*words, "--", 2) == 0);

        if (strncmp(word, "-fuse-ld=", strlen("-fuse-ld=")) == 0)
            name = word + strlen("-fuse-ld=");
        else if (strcmp(word, "-fuse-ld") == 0 && words[1])
            name = words[1];
    }
    return name;
}

/* The first such program that the compiler's -B leads to. */
static void find_linker_under_prefix(struct ld_command *command, char *const *options,
                                     const char *name)
{
    for (; options && options[0] && options[1]; options++) {
        if (strcmp(options[0], "-B") != 0)
            continue;
        char *path = keep(command, concat(options[1], is_folder(options[1]) ? "/" : "", "ld",
                                          name ? "." : "", name, NULL));
        const struct linker *linker = access(path, X_OK) == 0 ? linker_at(path) : NULL;
        if (linker) {
            command->linker = linker;
            command->program = path;
            return;
        }
    }
}

/* collect2 keeps -fuse-ld= to itself, but the compiler's options are in the environment. So is the
   mark of `mold -run`, under which any linker that is run is mold. */
static bool choose_linker(struct ld_command *command, char *const *argv, struct error *error)
{
    char **options = buildargv(getenv("COLLECT_GCC_OPTIONS"));
    const char *name = last_linker_named(argv, last_linker_named(options, NULL));
    const struct linker *named = linker_named(getenv("MOLD_PATH") ? "mold" : name ? name : "bfd");

    command->linker = named ? named : linker_named("bfd");
    command->program = command->linker->program;
    if (named)
        find_linker_under_prefix(command, options, name);
    else
        fail(error, "-fuse-ld=%s is not supported: choose bfd, gold, lld or mold", name);
    freeargv(options);
    return named;
}

static void list_options(struct parser *parser)
{
    for (const struct option *own = parser->command->linker->own_options; own->name; own++)
        *ARRAY_PUSH(parser->options) = *own;
    for (const struct option *common = ld_long_options; common->name; common++)
        *ARRAY_PUSH(parser->options) = *common;
    *ARRAY_PUSH(parser->options) = (struct option){0};
}

bool ld_command_parse(struct ld_command *command, int argc, char **argv, struct error *error)
{
    struct parser parser = {.command = command, .error = error};
    struct error later;

    *command = (struct ld_command){.output = "a.out",
                                   .entry = "_start",
                                   .link = {LINK_EXECUTABLE, .init = "_init", .fini = "_fini"}};
    char **expanded = argv;
    expandargv(&argc, &expanded);
    command->expanded = expanded == argv ? NULL : expanded;
    argv = xmemdup(expanded, argc * sizeof *argv, (argc + 1) * sizeof *argv);
    bool is_known = choose_linker(command, argv, error), understood = is_known;
    list_options(&parser);

    for (int found = 0, index = 0, at; found != -1;) {
        if (!understood)
            parser.error = &later;
        if ((at = optind) < argc)
            spell_out(command, &argv[at]);
        found = getopt_long_only(argc, argv, command->linker->short_options, parser.options.items,
                                 &index);
        if (found == ':')
            understood = fail(parser.error, "'%s' needs a value", argv[at]);
        else if (found == '?')
            understood = fail(parser.error, "unrecognized option '%s'", argv[at]);
        else if (found != -1)
            understood &= take_argument(&parser, found, index, optarg);
    }
    free(argv);
    ARRAY_FREE(parser.options);

    if (!is_known)
        command->query = NULL;
    if (command->link.kind == LINK_EXECUTABLE) {
        *ARRAY_PUSH(command->link.entries) = "_start";
        *ARRAY_PUSH(command->link.entries) = "main";
    }
    *ARRAY_PUSH(command->link.entries) = "_init";
    *ARRAY_PUSH(command->link.entries) = "_fini";
    return understood;
}

void ld_command_free(struct ld_command *command)
{
    FOR_EACH (text, command->texts)
        free(*text);
    ARRAY_FREE(command->texts);
    ARRAY_FREE(command->arguments);
    ARRAY_FREE(command->files);
    ARRAY_FREE(command->raw_files);
    ARRAY_FREE(command->symbol_lists);
    ARRAY_FREE(command->folders);
    ARRAY_FREE(command->plugin_options);
    ARRAY_FREE(command->link.entries);
    ARRAY_FREE(command->link.wrapped);
    ARRAY_FREE(command->link.assignments);
    freeargv(command->expanded);
}
