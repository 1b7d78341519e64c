/* Turns rules into clauses, one at a time: resolves names, infers types, and checks variables. */
#include "policylang/rules.h"

#include "policylang/nearest.h"

#include <string.h>

struct variable {
    struct word name;
    uint32_t slot;
    unsigned uses;
    bool needs_value; /* it is in the head, in a comparison, or named under `not` */
    bool is_named;
};

/* The rule or goal that is being translated. */
struct draft {
    struct rule_set *set;
    struct horn_clause clause;
    struct variable variables[LOGIC_MAX_VARIABLES];
    unsigned variable_count;
    variable_set bound;
    bool is_too_large;
};

static const struct comparison {
    const char *spelling;
    enum atom_kind kind, opposite;
    bool is_swapped;
} comparisons[] = {{"==", ATOM_EQUAL, ATOM_UNEQUAL, false}, {"!=", ATOM_UNEQUAL, ATOM_EQUAL, false},
                   {"<", ATOM_LESS, ATOM_AT_MOST, false},   {"<=", ATOM_AT_MOST, ATOM_LESS, false},
                   {">", ATOM_LESS, ATOM_AT_MOST, true},    {">=", ATOM_AT_MOST, ATOM_LESS, true}};

/* Types */

static uint32_t add_slot(struct rule_set *set, enum column_type type, uint32_t fact)
{
    uint32_t slot = set->slots.count;

    *ARRAY_PUSH(set->slots) = (struct type_slot){slot, type, fact};
    return slot;
}

static struct type_slot *root_of(const struct rule_set *set, uint32_t slot)
{
    struct type_slot *slots = set->slots.items;

    while (slots[slot].parent != slot)
        slot = slots[slot].parent = slots[slots[slot].parent].parent;
    return &slots[slot];
}

const struct type_slot *rule_set_column(const struct rule_set *set, uint32_t predicate,
                                        unsigned column)
{
    return root_of(set, set->meanings.items[predicate].first_slot + column);
}

static void unify(struct rule_set *set, const struct argument *argument, uint32_t own,
                  uint32_t wanted)
{
    struct type_slot *have = root_of(set, own), *need = root_of(set, wanted);

    if (!have->type)
        have->parent = need->parent;
    else if (!need->type)
        need->parent = have->parent;
    else if (have->type != need->type)
        rule_set_complain(set, false, argument->word.place, "'%s' is %s, but %s is needed here",
                          argument->word.text, column_type_name(have->type),
                          column_type_name(need->type));
}

/* Predicates */

static uint32_t add_predicate(struct rule_set *set, struct meaning meaning, unsigned arity)
{
    uint32_t predicate = theory_add_predicate(&set->theory, arity);

    meaning.first_slot = set->slots.count;
    *ARRAY_PUSH(set->meanings) = meaning;
    for (unsigned column = 0; column < arity; column++)
        add_slot(set, COLUMN_UNKNOWN, NO_INDEX);
    if (meaning.role == ROLE_FACT || meaning.role == ROLE_RULE)
        *ARRAY_PUSH(set->named) = predicate;
    return predicate;
}

static void declare_fact(struct rule_set *set, const struct fact_description *fact)
{
    unsigned arity = strlen(fact->columns);
    uint32_t predicate =
        add_predicate(set, (struct meaning){.role = ROLE_FACT, .name.text = fact->name}, arity);

    for (unsigned column = 0; column < arity; column++) {
        struct type_slot *slot = &set->slots.items[set->slots.count - arity + column];
        slot->type = (enum column_type)fact->columns[column];
        slot->fact = predicate;
    }
}

uint32_t rule_set_find(const struct rule_set *set, const char *name)
{
    FOR_EACH (predicate, set->named) {
        const char *own = set->meanings.items[*predicate].name.text;
        if (own[0] == name[0] && strcmp(own, name) == 0)
            return *predicate;
    }
    return NO_INDEX;
}

static void declare_rule(struct rule_set *set, const struct literal *head)
{
    struct word name = head->predicate;
    uint32_t known = rule_set_find(set, name.text);

    if (known != NO_INDEX && set->meanings.items[known].role == ROLE_FACT)
        rule_set_complain(set, false, name.place,
                          "'%s' is a built-in fact, which a rule cannot add to", name.text);
    else if (head->arguments.count > LOGIC_MAX_ARITY)
        rule_set_complain(set, false, name.place, "'%s' has more arguments than the limit of %d",
                          name.text, LOGIC_MAX_ARITY);
    else if (known == NO_INDEX && set->named.count == LOGIC_MAX_PREDICATES)
        rule_set_complain(set, false, name.place,
                          "there are more facts and rules than the limit of %d names",
                          LOGIC_MAX_PREDICATES);
    else if (known == NO_INDEX)
        add_predicate(set, (struct meaning){.role = ROLE_RULE, .name = name},
                      head->arguments.count);
}

static uint32_t resolve(struct rule_set *set, const struct literal *literal)
{
    struct word name = literal->predicate;
    uint32_t predicate = rule_set_find(set, name.text);

    if (predicate == NO_INDEX) {
        struct nearest nearest = {.wanted = name.text};
        FOR_EACH (known, set->named)
            nearest_offer(&nearest, set->meanings.items[*known].name.text);
        rule_set_complain(set, false, name.place, "no fact or rule is called '%s'%s", name.text,
                          nearest.hint);
        return NO_INDEX;
    }
    unsigned arity = set->theory.predicates.items[predicate].arity;
    if (arity == literal->arguments.count)
        return predicate;
    rule_set_complain(set, false, name.place, "'%s' takes %u argument%s, not %u", name.text, arity,
                      arity == 1 ? "" : "s", literal->arguments.count);
    return NO_INDEX;
}

/* Literals */

bool argument_is_named_variable(const struct argument *argument)
{
    return argument->kind == ARGUMENT_VARIABLE && strcmp(argument->word.text, "_") != 0;
}

static uint8_t variable_for(struct draft *draft, const struct argument *argument)
{
    bool is_named = argument_is_named_variable(argument);

    for (unsigned i = 0; is_named && i < draft->variable_count; i++) {
        struct variable *known = &draft->variables[i];
        if (known->is_named && strcmp(known->name.text, argument->word.text) == 0) {
            known->uses++;
            return i;
        }
    }
    if (draft->variable_count == LOGIC_MAX_VARIABLES) {
        draft->is_too_large = true;
        draft->variable_count--;
    }
    enum column_type type = argument->kind == ARGUMENT_NUMBER ? COLUMN_NUMBER : COLUMN_UNKNOWN;
    draft->variables[draft->variable_count] =
        (struct variable){argument->word, add_slot(draft->set, type, NO_INDEX), 1, false, is_named};
    return draft->variable_count++;
}

/* The atom which says that the variable is one of the terms that the constant stands for. */
static struct atom membership(struct draft *draft, const struct argument *constant,
                              uint8_t variable)
{
    struct rule_set *set = draft->set;
    uint32_t predicate = add_predicate(
        set, (struct meaning){.role = ROLE_CONSTANT, .name = constant->word, .constant = constant},
        1);

    set->meanings.items[predicate].first_slot = draft->variables[variable].slot;
    return (struct atom){ATOM_HOLDS, predicate, 1, {variable}};
}

static void add_atom(struct draft *draft, struct horn_clause *clause, struct atom atom)
{
    *ARRAY_PUSH(clause->body) = atom;
    if (atom.kind == ATOM_HOLDS && clause == &draft->clause)
        draft->bound |= atom_variables(&atom);
}

/* Its constants join the body of `clause`. */
static struct atom translate(struct draft *draft, struct horn_clause *clause,
                             const struct literal *literal, uint32_t predicate)
{
    struct atom atom = {ATOM_HOLDS, predicate, 0, {0}};

    FOR_EACH (argument, literal->arguments) {
        uint8_t variable = variable_for(draft, argument);

        unify(draft->set, argument, draft->variables[variable].slot,
              draft->set->meanings.items[predicate].first_slot + atom.arity);
        atom.variables[atom.arity++] = variable;
        if (argument->kind != ARGUMENT_VARIABLE)
            add_atom(draft, clause, membership(draft, argument, variable));
    }
    return atom;
}

/* A constant may stand for several terms, and the fact must be absent for them all. */
static void add_negation(struct draft *draft, const struct literal *literal, uint32_t predicate)
{
    struct horn_clause inner = {0};
    struct atom atom = translate(draft, &inner, literal, predicate);

    for (unsigned column = 0; column < atom.arity; column++) {
        struct variable *variable = &draft->variables[atom.variables[column]];
        variable->needs_value |= variable->is_named;
        if (variable->is_named)
            inner.head.variables[inner.head.arity++] = atom.variables[column];
    }
    if (inner.body.count) {
        add_atom(draft, &inner, atom);
        inner.head.predicate = add_predicate(
            draft->set,
            (struct meaning){.role = ROLE_NEGATED, .name = literal->predicate, .negated = literal},
            inner.head.arity);
        *theory_add_clause(&draft->set->theory, inner.head) = inner;
        atom = inner.head;
    }
    atom.kind = ATOM_ABSENT;
    add_atom(draft, &draft->clause, atom);
}

static void add_comparison(struct draft *draft, const struct literal *literal,
                           const struct comparison *comparison)
{
    enum atom_kind kind = literal->negated ? comparison->opposite : comparison->kind;
    bool is_ordering = kind >= ATOM_LESS;
    bool is_swapped = is_ordering ? comparison->is_swapped != literal->negated
                                  : literal->arguments.items[0].kind != ARGUMENT_VARIABLE;
    uint32_t slot = add_slot(draft->set, is_ordering ? COLUMN_NUMBER : COLUMN_UNKNOWN, NO_INDEX);
    struct atom atom = {kind, NO_INDEX, 2, {0}};

    for (unsigned side = 0; side < 2; side++) {
        const struct argument *argument = &literal->arguments.items[side ^ is_swapped];
        uint8_t variable = atom.variables[side] = variable_for(draft, argument);

        unify(draft->set, argument, draft->variables[variable].slot, slot);
        if (argument->kind == ARGUMENT_VARIABLE) {
            draft->variables[variable].needs_value = true;
        } else if (is_ordering || side == 0) {
            add_atom(draft, &draft->clause, membership(draft, argument, variable));
        } else {
            atom = membership(draft, argument, atom.variables[0]);
            atom.kind = kind == ATOM_EQUAL ? ATOM_HOLDS : ATOM_ABSENT;
        }
    }
    add_atom(draft, &draft->clause, atom);
}

/* False if it names no predicate. */
static bool add_literal(struct draft *draft, const struct literal *literal)
{
    for (size_t i = 0; i < COUNT_OF(comparisons); i++) {
        if (strcmp(literal->predicate.text, comparisons[i].spelling) == 0) {
            add_comparison(draft, literal, &comparisons[i]);
            return true;
        }
    }
    uint32_t predicate = resolve(draft->set, literal);
    if (predicate == NO_INDEX)
        return false;
    if (literal->negated)
        add_negation(draft, literal, predicate);
    else
        add_atom(draft, &draft->clause, translate(draft, &draft->clause, literal, predicate));
    return true;
}

/* Clauses */

static void check_variable(struct draft *draft, const struct variable *variable, bool is_goal)
{
    struct nearest nearest = {.wanted = variable->name.text};
    bool is_unsafe = variable->needs_value && !(draft->bound >> (variable - draft->variables) & 1);

    if (!is_unsafe && (is_goal || !variable->is_named || variable->uses > 1))
        return;
    for (unsigned i = 0; i < draft->variable_count; i++)
        if (draft->variables[i].is_named && &draft->variables[i] != variable)
            nearest_offer(&nearest, draft->variables[i].name.text);
    rule_set_complain(draft->set, !is_unsafe, variable->name.place,
                      is_unsafe
                          ? "'%s' is unsafe: only a fact in the body, outside 'not', can give "
                            "it a value%s"
                          : "'%s' is used only once: write _ for any value, or quote a name%s",
                      variable->name.text, nearest.hint);
}

static bool denies(const struct atom *atom, const struct atom *other)
{
    if (atom_is_comparison(atom))
        return (atom->kind == ATOM_UNEQUAL || atom->kind == ATOM_LESS) &&
               atom->variables[0] == atom->variables[1];
    return atom->kind == ATOM_ABSENT && other->kind == ATOM_HOLDS &&
           atom->predicate == other->predicate &&
           memcmp(atom->variables, other->variables, atom->arity) == 0;
}

static bool contradicts_itself(const struct horn_clause *clause)
{
    FOR_EACH (atom, clause->body)
        FOR_EACH (other, clause->body)
            if (denies(atom, other))
                return true;
    return false;
}

static bool add_body(struct draft *draft, const literal_list *body, struct word name, bool is_goal)
{
    bool is_whole = true;

    FOR_EACH (literal, *body)
        if (!draft->is_too_large && draft->set->error_count < POLICY_MAX_MISTAKES)
            is_whole &= add_literal(draft, literal);
    if (draft->is_too_large || draft->clause.body.count > LOGIC_MAX_BODY) {
        rule_set_complain(draft->set, false, name.place,
                          "this is past the limit of %d variables and constants, or of %d literals "
                          "and constants",
                          LOGIC_MAX_VARIABLES, LOGIC_MAX_BODY);
        return false;
    }
    for (unsigned i = 0; is_whole && i < draft->variable_count; i++)
        check_variable(draft, &draft->variables[i], is_goal);
    if (contradicts_itself(&draft->clause))
        rule_set_complain(draft->set, false, name.place,
                          "this contradicts itself, and can never hold");
    return is_whole;
}

static void add_rule(struct rule_set *set, const struct rule *rule)
{
    uint32_t predicate = rule_set_find(set, rule->head.predicate.text);
    struct draft draft = {.set = set};

    if (predicate == NO_INDEX || set->meanings.items[predicate].role == ROLE_FACT ||
        resolve(set, &rule->head) == NO_INDEX)
        return;
    draft.clause.head = translate(&draft, &draft.clause, &rule->head, predicate);
    for (unsigned i = 0; i < draft.variable_count; i++)
        draft.variables[i].needs_value = true;
    add_body(&draft, &rule->body, rule->head.predicate, false);
    *theory_add_clause(&set->theory, draft.clause.head) = draft.clause;
}

uint32_t rule_set_add_goal(struct rule_set *set, const literal_list *goal)
{
    struct meaning meaning = {.role = ROLE_GOAL, .name = goal->items[0].predicate, .goal = goal};
    struct draft draft = {.set = set};
    struct atom *head = &draft.clause.head;

    if (!add_body(&draft, goal, meaning.name, true)) {
        ARRAY_FREE(draft.clause.body);
        return NO_INDEX;
    }
    for (unsigned i = 0; i < draft.variable_count && head->arity < LOGIC_MAX_ARITY; i++)
        if (draft.variables[i].is_named)
            head->variables[head->arity++] = i;
    head->predicate = add_predicate(set, meaning, head->arity);
    *theory_add_clause(&set->theory, *head) = draft.clause;
    return head->predicate;
}

void rule_set_open(struct rule_set *set, struct fact_list facts, const struct policy *policy,
                   bool standard)
{
    *set = (struct rule_set){0};
    FOR_EACH (fact, facts)
        declare_fact(set, fact);
    FOR_EACH (rule, policy->rules)
        if (rule->head.predicate.place.file->standard == standard)
            declare_rule(set, &rule->head);
    FOR_EACH (rule, policy->rules)
        if (rule->head.predicate.place.file->standard == standard &&
            set->error_count < POLICY_MAX_MISTAKES)
            add_rule(set, rule);
}

void rule_set_free(struct rule_set *set)
{
    theory_free(&set->theory);
    FOR_EACH (found, set->mistakes)
        free(found->mistake.message);
    ARRAY_FREE(set->meanings);
    ARRAY_FREE(set->named);
    ARRAY_FREE(set->slots);
    ARRAY_FREE(set->mistakes);
}
