int held;

void lock_take(void)
{
    held = 1;
}

void lock_release(void)
{
    held = 0;
}

static void commit(void)
{
    lock_release();
}

void (*const endings[])(void) = {lock_release, commit};
