/* The kernel does the loading and saving: one signal's handler puts the chosen state into its
   frame and returns, and the next one's puts the program's own state back. */
#include "testsuite/x86/excursion.h"

#include "verifier/base/array.h"

#include <signal.h>
#include <string.h>

enum {
    SIGNAL_STACK_SIZE = 0x40000,
    XSAVE_LIMIT = 0x4000,
    XSAVE_SOFTWARE_OFFSET = 464
};

static const int context_index[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                    REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15};

static const struct excursion *volatile current;
static volatile bool away;
static volatile enum excursion_end end;
static gregset_t home_registers;
static uint8_t home_area[XSAVE_LIMIT];

static size_t area_size(const uint8_t *area)
{
    return ((const struct _fpx_sw_bytes *)(area + XSAVE_SOFTWARE_OFFSET))->xstate_size;
}

static void depart(greg_t *registers, uint8_t *area)
{
    memcpy(home_registers, registers, sizeof home_registers);
    memcpy(home_area, area, area_size(area));
    for (size_t i = 0; i < COUNT_OF(context_index); i++)
        registers[context_index[i]] = (greg_t)current->registers[i];
    registers[REG_RIP] = (greg_t)*current->rip;
    registers[REG_EFL] = (greg_t)*current->rflags;
    current->before(area, current->context);
}

static void come_home(greg_t *registers, uint8_t *area)
{
    for (size_t i = 0; i < COUNT_OF(context_index); i++)
        current->registers[i] = registers[context_index[i]];
    *current->rip = registers[REG_RIP];
    *current->rflags = registers[REG_EFL];
    current->after(area, current->context);
    memcpy(registers, home_registers, sizeof home_registers);
    memcpy(area, home_area, area_size(home_area));
}

static void on_signal(int number, siginfo_t *information, void *context)
{
    mcontext_t *frame = &((ucontext_t *)context)->uc_mcontext;

    (void)information;
    if (!current) {
        /* The test itself has crashed. */
        signal(number, SIG_DFL);
        return;
    }
    (away ? come_home : depart)(frame->gregs, (uint8_t *)frame->fpregs);
    away = !away;
    end = number == SIGTRAP  ? EXCURSION_BREAKPOINT
          : number == SIGILL ? EXCURSION_ILLEGAL
                             : EXCURSION_FAULT;
}

bool excursion_prepare(void)
{
    static const int signals[] = {SIGTRAP, SIGILL, SIGSEGV, SIGBUS, SIGFPE};
    static uint8_t stack[SIGNAL_STACK_SIZE];
    const struct sigaction action = {.sa_sigaction = on_signal,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK};

    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (sigaction(signals[i], &action, NULL) != 0)
            return false;
    return sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0;
}

enum excursion_end excursion_run(const struct excursion *excursion)
{
    current = excursion;
    __asm__ volatile("int3" ::: "memory");
    current = NULL;
    return end;
}
