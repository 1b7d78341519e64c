/* The comments below mark the places that the tests edit. */
ENTRY(reset)
MEMORY {
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K
    RAM (rw)   : ORIGIN = 0x20000000, LENGTH = 16K
}
_estack = ORIGIN(RAM) + LENGTH(RAM);
SECTIONS {
    /* sections */
    .vectors : { KEEP(*(.vectors)) } > FLASH
    .text : {
        _stext = .;
        *(.text .text.one .text.two)
        *(.rodata*)
        /* code */
        . = ALIGN(4);
    } > FLASH /* text */
    .data : { _sdata = .; *(.data*) /* data */ . = ALIGN(4); _edata = .; } > RAM AT> FLASH
    _sidata = LOADADDR(.data);
    .bss (NOLOAD) : { __bss_start = .; *(.bss*) *(COMMON) _ebss = .; } > RAM
    /DISCARD/ : { *(.eh_frame) *(.comment) *(.note*) }
}
PROVIDE(on_timer = default_handler);
PROVIDE(on_start = default_handler);
PROVIDE(reset = default_handler);
ASSERT(_ebss <= _estack, "no room for the stack")
/* end */
