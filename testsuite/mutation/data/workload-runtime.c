/* As much of libc as the workloads need, beside what the emulated machine supplies. */
#include <stddef.h>

void *memcpy(void *to, const void *from, size_t size);

static _Alignas(16) char arena[4 << 20];
static size_t used;

/* A block follows its size, and is never used again. */
void *malloc(size_t size)
{
    char *block = arena + used + 16;

    if (size > sizeof arena || used + size + 32 > sizeof arena)
        return NULL;
    ((size_t *)block)[-1] = size;
    used += 16 + (size + 15) / 16 * 16;
    return block;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    size_t old_size = old ? ((size_t *)old)[-1] : 0;
    void *block = malloc(size);

    return block && old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

void free(void *block)
{
    (void)block;
}

size_t strlen(const char *text)
{
    size_t length = 0;

    while (text[length])
        length++;
    return length;
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (const unsigned char *a = left, *b = right; size--; a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

int strcmp(const char *left, const char *right)
{
    return memcmp(left, right, strlen(left) + 1);
}

char *strchr(const char *text, int wanted)
{
    for (; *text != (char)wanted; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

long time(long *now)
{
    return now ? *now = 0 : 0;
}
