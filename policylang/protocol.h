/* A protocol: scenarios of messages between instances, and a graph of the orders they may run in.
 */
#ifndef CERTIFY_POLICYLANG_PROTOCOL_H
#define CERTIFY_POLICYLANG_PROTOCOL_H

#include "policylang/word.h"

struct quantity {
    struct word word; /* its number; left out if the quantity is */
    double value;     /* in seconds, bits a second, or values */
};

struct scenario_message {
    struct word sender, receiver, name;
    struct quantity takes, carries;
};

struct scenario {
    struct word name;
    ARRAY(struct scenario_message) messages;
};

struct transition {
    struct word from, to, scenario;
};

struct protocol {
    word_list instances; /* by name */
    struct quantity event_takes;
    ARRAY(struct scenario) scenarios;
    struct word start;
    ARRAY(struct transition) transitions;
};

#endif
