/* Each function prints its name, where one of its objects really is, and the object's size. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#define PAGE 4096
#define KEEP __attribute__((noipa))
#define ENTRY ((uintptr_t)__builtin_dwarf_cfa() - 8)
#define SHOW(object) show(__func__, "entry", ENTRY, &(object), sizeof(object))
#define SHOW_REALIGNED(entry, object) \
    show(__func__, "realigned", (entry) & -PAGE, &(object), sizeof(object))

struct big {
    long words[5];
};

KEEP void show(const char *function, const char *area, uintptr_t base, void *object, size_t size)
{
    printf("%s %s %ld %zu\n", function, area, (long)((uintptr_t)object - base), size);
}

KEEP void consume(va_list list)
{
}

KEEP void locals(void)
{
    int scalar;
    char array[100];

    SHOW(scalar);
    SHOW(array);
}

KEEP void parameters(int in_register, struct big on_stack)
{
    SHOW(in_register);
    SHOW(on_stack);
}

KEEP void literal(void)
{
    SHOW(((long[3]){1, 2, 3}));
}

KEEP void variadic(int count, ...)
{
    va_list list;

    va_start(list, count);
    SHOW(list);
    SHOW(*(char(*)[176])list->reg_save_area);
    consume(list);
    va_end(list);
}

KEEP void realigned(int count, ...)
{
    _Alignas(PAGE) char array[100];
    va_list list;

    va_start(list, count);
    SHOW_REALIGNED(ENTRY, array);
    SHOW_REALIGNED(ENTRY, *(char(*)[176])list->reg_save_area);
    consume(list);
    va_end(list);
}

KEEP __attribute__((no_stack_protector)) void realigned_with_alloca(int size, struct big on_stack)
{
    _Alignas(PAGE) char array[100];
    char dynamic[size];

    __asm__ volatile("" : : "r"(dynamic));
    SHOW_REALIGNED((uintptr_t)&on_stack - 8, array);
}

KEEP void no_objects(int a, int b)
{
    __asm__ volatile("" : : : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11",
                     "r12", "r13", "r14", "r15");
    __asm__ volatile("" : : "r"(a), "r"(b));
}

int main(void)
{
    /* From the middle of a page, a realigned frame starts at the page's edge. */
    char *padding = __builtin_alloca(ENTRY % PAGE + PAGE / 2);
    struct big big = {{0}};

    __asm__ volatile("" : : "r"(padding));
    locals();
    parameters(1, big);
    literal();
    variadic(0);
    realigned(0);
    realigned_with_alloca(1, big);
}
