int inner(void)
{
    return 40;
}
