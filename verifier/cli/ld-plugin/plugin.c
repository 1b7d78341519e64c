/* Runs inside ld, which offers it each input that it loads. It claims none, and only lists them on
   the descriptor that its option names. */
#include "verifier/cli/ld-plugin/record.h"

#include <plugin-api.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

static int list_descriptor = -1;

static enum ld_plugin_status list_file(const struct ld_plugin_input_file *file, int *claimed)
{
    struct load_record record = {
        .offset = file->offset, .size = file->filesize, .path_size = strlen(file->name) + 1};
    struct iovec parts[] = {{&record, sizeof record}, {(void *)file->name, record.path_size}};

    *claimed = 0;
    if (fstat(file->fd, &record.file) != 0 ||
        writev(list_descriptor, parts, 2) != (ssize_t)(sizeof record + record.path_size))
        return LDPS_ERR;
    return LDPS_OK;
}

enum ld_plugin_status onload(struct ld_plugin_tv *offers)
{
    enum ld_plugin_status status = LDPS_ERR;

    for (; offers->tv_tag != LDPT_NULL; offers++) {
        if (offers->tv_tag == LDPT_OPTION)
            list_descriptor = (int)strtol(offers->tv_u.tv_string, NULL, 10);
        else if (offers->tv_tag == LDPT_REGISTER_CLAIM_FILE_HOOK)
            status = offers->tv_u.tv_register_claim_file(list_file);
    }
    return status;
}
