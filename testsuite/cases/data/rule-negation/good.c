extern void (*const endings[])(void);
void lock_take(void);

int update(int how)
{
    lock_take();
    endings[how & 1]();
    return how + 1;
}
