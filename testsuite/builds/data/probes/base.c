int inner(void);

int base(void)
{
    return inner() + 1;
}
