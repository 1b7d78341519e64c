#include "testsuite/mutation/isolate.h"

#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHILD_SECONDS = 60
};

void isolate(void (*work)(void *data), void *data, size_t size)
{
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (shared == MAP_FAILED)
        err(2, "mmap");

    pid_t child = fork();
    int status;

    if (child == 0) {
        alarm(CHILD_SECONDS);
        close(STDERR_FILENO);
        work(data);
        memcpy(shared, data, size);
        _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        err(2, "cannot run a child");
    if (status == 0)
        memcpy(data, shared, size);
    munmap(shared, size);
}
