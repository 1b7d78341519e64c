#include "verifier/cli/key-request.h"

#include <string.h>

enum exit_status key_request_parse(struct request *request, name_list *keys, const char *letters,
                                   int argc, char **argv)
{
    bool ended = false;
    int kept = 1;

    expandargv(&argc, &argv);
    for (char **word = argv + 1; *word; word++) {
        ended |= strcmp(*word, "--") == 0;
        if (!ended && strncmp(*word, "--key=", strlen("--key=")) == 0)
            *ARRAY_PUSH(*keys) = *word + strlen("--key=");
        else if (ended || strcmp(*word, "--key") != 0)
            argv[kept++] = !ended && strcmp(*word, "-o") == 0 ? "--output" : *word;
        else if (word[1])
            *ARRAY_PUSH(*keys) = *++word;
        else
            return complain("'--key' needs a value");
    }
    argv[kept] = NULL;
    return request_parse(request, letters, kept, argv);
}
