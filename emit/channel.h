/* What certify-emit tells the plugin that runs it, over a socket. A
   message is a letter and then its fields, each of which ends with a zero byte.

   Under a policy it is started with the compiler, and first sends the compiled policy. It then
   waits for one byte, which says that the unit's files are complete, and sends what it finds. */
#ifndef CERTIFY_EMIT_CHANNEL_H
#define CERTIFY_EMIT_CHANNEL_H

enum message {
    MESSAGE_FILE = 'F',    /* PATH: one of the site's policy */
    MESSAGE_DENIED = 'D',  /* NAME: a function that `deny call` names */
    MESSAGE_EXCUSED = 'X', /* NAME: a function that may call the last one denied */
    MESSAGE_POLICY_END = '.',
    /* These have all the fields below. Notes belong to the last error or warning. */
    MESSAGE_ERROR = 'E',
    MESSAGE_WARNING = 'W',
    MESSAGE_NOTE = 'N'
};

/* All but the text may be empty. */
enum diagnostic_field {
    FIELD_TEXT,
    FIELD_SYMBOL, /* the function or variable that it is in */
    FIELD_PLACE,  /* the plugin's number for it; in a variable, how many addresses come before */
    FIELD_FILE,   /* of the policy, instead of those two */
    FIELD_LINE,
    FIELD_COLUMN, /* in bytes, from 1 */
    FIELD_COUNT
};

#endif
