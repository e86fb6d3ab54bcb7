/* The first MiB of a Zynq-7000's addresses is not all DRAM, so everything lies above it. */
ENTRY(reset)
emulation_flag = 0x00100000;

MEMORY { dram : ORIGIN = 0x00110000, LENGTH = 64M }
PHDRS { code PT_LOAD FLAGS(5); data PT_LOAD FLAGS(6); }

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text .text.*) } > dram : code
  .rodata : { *(.rodata .rodata.*) } > dram
  .ARM.extab : { *(.ARM.extab*) } > dram
  .ARM.exidx : { __exidx_start = .; *(.ARM.exidx*) __exidx_end = .; } > dram
  .init_array : ALIGN(4096) {
    constructors_begin = .;
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
    constructors_end = .;
  } > dram : data
  .data : { *(.data .data.*) } > dram
  .bss (NOLOAD) : ALIGN(8) { bss_begin = .; *(.bss .bss.* COMMON) . = ALIGN(8); bss_end = .; } > dram
  .stacks (NOLOAD) : { . += 16K; exception_stack = .; . += 256K; main_stack = .; } > dram
  heap_begin = .;
  heap_end = ORIGIN(dram) + LENGTH(dram);
}
