extern __thread int shared_depth __attribute__((tls_model("initial-exec")));

int successor(int number)
{
    return number + 1;
}

int twice(int number)
{
    return 2 * number + shared_depth;
}

const char *second_name(void)
{
    return "beta";
}

#ifndef __code_model_large__
static int one(void)
{
    return 1;
}

static void *resolve(void)
{
    return one;
}

int picked(void) __attribute__((ifunc("resolve")));
static int picked_here(void) __attribute__((ifunc("resolve")));

int both(void)
{
    return picked() + picked_here();
}
#endif
