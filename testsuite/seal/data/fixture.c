/* version-1.pub's key sealed what was built from this, with -nostdlib, under fixture.policy:
   version-1-program by ld.bfd, and version-1-library by mold. They must open in every release, so
   they are never made again. */
__thread int calls;
int start = 7;
int *const where = &start;

int count(void) { return *where + calls++; }

__attribute__((noreturn)) void _start(void)
{
    for (;;)
        start = count() + (int)__builtin_ia32_rdtsc();
}
