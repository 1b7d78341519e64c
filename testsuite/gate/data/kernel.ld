OUTPUT_FORMAT("elf64-x86-64")
ENTRY(reset)
PHDRS {
    text PT_LOAD FLAGS(5);
    rodata PT_LOAD FLAGS(4);
    data PT_LOAD FLAGS(6);
}
SECTIONS {
    . = 0x40100000;
    .text : AT(ADDR(.text) - 0x40000000) { *(.vectors) *(.text .text.*) } :text =0x90909090
    . = ALIGN(CONSTANT(MAXPAGESIZE));
    .rodata : { *(.rodata*) *(.eh_frame) } :rodata
    . = ALIGN(4K);
    .data : { _sidata = .; _sdata = .; *(.data) _edata = .; } :data
    .bss : { __bss_start = .; *(.bss) _ebss = .; . += 16K; _estack = .; } :data
    on_timer = default_handler;
    "on_start" = on_timer;
    /DISCARD/ : { *(.note*) }
}
