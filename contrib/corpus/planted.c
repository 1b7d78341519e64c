/* What the corpus plants in each package: a connect, three calls deep behind a function pointer. */
int connect(int socket, const void *address, unsigned length);

__attribute__((noinline)) static int third(int socket)
{
    return connect(socket, 0, 0) + 1;
}

__attribute__((noinline)) static int second(int socket)
{
    return third(socket) + 1;
}

static int first(int socket)
{
    return second(socket) + 1;
}

static int (*volatile hook)(int) = first;

int planted_entry(int socket)
{
    return hook(socket) + 1;
}
