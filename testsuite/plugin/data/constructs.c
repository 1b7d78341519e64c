/* One function for each thing that the plugin describes. */
#include <setjmp.h>
#include <stdlib.h>

#define APART __attribute__((noinline, noclone))

int work(int);
void use(void *);
int printf(const char *, ...);
int unprototyped();

static APART int leaf(int x) { return x * 3; }
int calls_leaf(int a, int b) { return leaf(a) + b; }

static APART int recursive(int *p) { return *p ? recursive(p + *p) ^ recursive(p + 1) * 3 : 1; }
int calls_recursive(int *p, int b) { return recursive(p) + b; }

static APART void found_noreturn(int x) { exit(x); }
void calls_noreturn(int x) { found_noreturn(x); }

int calls_setjmp(jmp_buf place) { return setjmp(place) ? 1 : 2; }
int calls_variadic(double x) { return printf("%f %d", x, 1) + 1; }
int calls_unprototyped(void) { return unprototyped(1L) + 1; }
int calls_pointer(int (*f)(int)) { return f(1) + 1; }
struct methods { int (*f)(int); };
int jumps_through_field(struct methods *s) { return s->f(1); }
__int128 calls_libgcc(__int128 a, __int128 b) { return a / b + 1; }

long seven(long, long, long, long, long, long, long);
long tail_calls(long a, long b, long c, long d, long e, long f, long g)
{
    return seven(g, f, e, d, c, b, a);
}

extern __thread int per_thread;
int reads_thread_local(void) { return per_thread; }

__attribute__((ms_abi)) int foreign(int x) { return x; }
__attribute__((naked)) void naked(void) { __asm__("ret"); }

int nests(int x)
{
    auto APART int inner(void) __asm__("inner");
    APART int inner(void) { return x++; }

    return inner() + x;
}

int switches(int x)
{
    switch (x) {
    case 0: case 6: return work(1) + 1;
    case 1: return work(2) * 3;
    case 2: return work(3) - 5;
    case 3: return work(4) ^ 7;
    case 4: return work(5) | 9;
    case 5: return work(6) & 11;
    default: return 0;
    }
}

int interprets(const unsigned char *code)
{
    static void *const steps[] = {&&add, &&twice, &&stop};
    int value = 0;

    goto *steps[*code++];
add:
    value++;
    goto *steps[*code++];
twice:
    value *= 2;
    goto *steps[*code++];
stop:
    return value;
}

void jumps_far(void **place) { __builtin_longjmp(place, 1); }

int receives(void **place)
{
    if (__builtin_setjmp(place))
        return 1;
    return seven(1, 2, 3, 4, 5, 6, 7) + 2;
}

void unwinds(long offset, void *handler) { __builtin_eh_return(offset, handler); }

void ends_after_call(void)
{
    work(1);
    __builtin_unreachable();
}

void ends_after_asm(void)
{
    __asm__ volatile("hlt");
    __builtin_unreachable();
}

int branches_nowhere(int x)
{
    if (__builtin_expect_with_probability(x, 0, 0.9)) {
        __asm__ volatile("");
        __builtin_unreachable();
    }
    return work(x) + 1;
}

void traps(void) { __builtin_trap(); }

long has_asm(long x, long *p)
{
    __asm__ volatile("1%=: add %%rcx, %0; mov %0, %1" : "+a"(x), "=m"(*p) : "c"(2L) : "rdx", "memory");
    __asm__ volatile("# no instruction");
    return x;
}

int has_asm_goto(void)
{
    __asm__ goto("jmp %l0" : : : : out);
    return 1;
out:
    return work(2) + 1;
}

void has_basic_asm(void) { __asm__("nop; nop"); }

int copied(int x) { return x + 1; }
int has_copy(int x) { return copied(x) * 2; }

__attribute__((section(".text.apart"))) int before_empty(void) { return 1; }
__attribute__((section(".text.apart"))) void empty(void) { __builtin_unreachable(); }

__attribute__((optimize("O0"))) int has_dead_entry(int x)
{
    switch (x) {
    case 0: return work(1);
    case 1: return work(2);
    case 2: return work(3);
    case 3: __asm__ volatile(""); __builtin_unreachable();
    case 4: return work(4);
    case 5: return work(5);
    }
    return 0;
}

/* A local function has the hash of its type only if its address is taken. */
int (*const leaf_address)(int) = leaf;
