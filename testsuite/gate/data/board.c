/* Firmware, as board.ld and kernel.ld lay it out. */
extern char _estack[], _sidata[], _sdata[], _edata[], __bss_start[], _ebss[];
void reset(void), on_timer(void), on_start(void);

__attribute__((section(".vectors"))) void *const vectors[] = {_estack, reset, on_timer};
const int squares[] = {0, 1, 4, 9};
volatile int ticks = 1, sum;
const char *volatile banner;

__attribute__((noipa)) void default_handler(void)
{
    ticks++;
}

__attribute__((noipa, section(".text.one"))) void greet(void)
{
    banner = "hello";
}

__attribute__((noipa, section(".text.two"))) void add(void)
{
    sum += squares[ticks & 3];
}

void reset(void)
{
    for (volatile char *to = _sdata, *from = _sidata; to < _edata;)
        *to++ = *from++;
    for (volatile char *to = __bss_start; to < _ebss;)
        *to++ = 0;
    on_start();
    greet();
    for (;;) {
        add();
        default_handler();
    }
}
