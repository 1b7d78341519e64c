/* The reviewed version, which any other definition replaces. */
__attribute__((weak)) unsigned checksum(const char *text)
{
    unsigned sum = 0;

    while (*text)
        sum += (unsigned char)*text++;
    return sum;
}
