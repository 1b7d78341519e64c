extern "C" int base(void);

extern "C" int upper(void)
{
    return base() + 1;
}
