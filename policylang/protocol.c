/* What must hold within a protocol: its units, and the names of its instances, scenarios and
 * states. */
#include "policylang/reader.h"

#include <math.h>
#include <string.h>

static const struct unit_name {
    enum dimension dimension;
    const char *name;
    double scale;
} units[] = {{DIMENSION_TIME, "s", 1},
             {DIMENSION_TIME, "ms", 1e-3},
             {DIMENSION_TIME, "us", 1e-6},
             {DIMENSION_TIME, "ns", 1e-9},
             {DIMENSION_RATE, "bit/s", 1},
             {DIMENSION_RATE, "bits/s", 1},
             {DIMENSION_RATE, "kbit/s", 1e3},
             {DIMENSION_RATE, "Mbit/s", 1e6},
             {DIMENSION_COUNT_OF_VALUES, "values", 1},
             {DIMENSION_COUNT_OF_VALUES, "value", 1}};

static const char *const unit_lists[] = {[DIMENSION_TIME] = "s, ms, us or ns",
                                         [DIMENSION_RATE] = "bit/s, kbit/s or Mbit/s",
                                         [DIMENSION_COUNT_OF_VALUES] = "values"};

/* strtod would follow the locale of the program that reads the policy. */
static double decimal_value(const char *digits)
{
    double value = 0, divisor = 1;

    for (bool in_fraction = false; *digits; digits++) {
        if (*digits == '.') {
            in_fraction = true;
        } else {
            value = value * 10 + (*digits - '0');
            divisor *= in_fraction ? 10 : 1;
        }
    }
    return value / divisor;
}

void reader_set_quantity(struct reader *reader, struct quantity *quantity, enum dimension dimension,
                         struct word number, struct word unit)
{
    double value = decimal_value(number.text);

    reader_set_clause(reader, &quantity->word, number);
    if (!isfinite(value))
        reader_mistake(reader, number.place, "this number has too many digits");
    else if (dimension == DIMENSION_COUNT_OF_VALUES && (value < 1 || strchr(number.text, '.')))
        reader_mistake(reader, number.place, "a message carries a whole number of values, from 1");
    for (const struct unit_name *known = units; known < units + COUNT_OF(units); known++) {
        if (known->dimension == dimension && strcmp(known->name, unit.text) == 0) {
            quantity->value = value * known->scale;
            return;
        }
    }
    reader_mistake(reader, unit.place, "expected %s before '%s'", unit_lists[dimension], unit.text);
}

static void sort_distinct(struct reader *reader, word_list *names, const char *what)
{
    words_sort(names);
    for (uint32_t i = 1; i < names->count; i++)
        if (strcmp(names->items[i].text, names->items[i - 1].text) == 0)
            reader_mistake(reader, names->items[i].place, "two %s are called '%s'", what,
                           names->items[i].text);
}

/* A state is declared by being the start, or by being led to. */
static void check_graph(struct reader *reader, const struct protocol *protocol, word_list scenarios)
{
    word_list states = {0};

    *READER_PUSH(reader, states) = protocol->start;
    FOR_EACH (transition, protocol->transitions)
        *READER_PUSH(reader, states) = transition->to;
    words_sort(&states);
    FOR_EACH (transition, protocol->transitions) {
        policy_require_among(reader->policy, states, transition->from,
                             "the start, or a state that the graph leads to");
        policy_require_among(reader->policy, scenarios, transition->scenario,
                             "a scenario of this protocol");
    }
}

void reader_check_protocol(struct reader *reader, const struct statement *statement)
{
    static const char instance[] = "an instance of this protocol";
    struct protocol *protocol = statement->protocol;
    word_list scenarios = {0};

    sort_distinct(reader, &protocol->instances, "instances");
    FOR_EACH (scenario, protocol->scenarios) {
        *READER_PUSH(reader, scenarios) = scenario->name;
        FOR_EACH (message, scenario->messages) {
            policy_require_among(reader->policy, protocol->instances, message->sender, instance);
            policy_require_among(reader->policy, protocol->instances, message->receiver, instance);
        }
    }
    sort_distinct(reader, &scenarios, "scenarios");
    if (protocol->start.text)
        check_graph(reader, protocol, scenarios);
    else
        reader_mistake(reader, statement->name.place, "a protocol needs a graph with a 'start'");
}
