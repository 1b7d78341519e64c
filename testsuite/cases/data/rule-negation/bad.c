void lock_take(void);

int update(int how)
{
    lock_take(); /* FAULT */
    return how + 1;
}
