@ From a boot loader, JTAG or QEMU up to C++. main() runs in System mode, with interrupts off.

        .equ    ABORT_MODE, 0x17
        .equ    SYSTEM_MODE, 0x1F

        .section .vectors, "ax"
        .balign 32
vectors:
        b       reset
        b       unexpected              @ Undefined instruction
        b       unexpected              @ Supervisor call
        b       unexpected              @ Prefetch abort
        b       data_abort
        b       unexpected
        b       unexpected              @ IRQ
        b       unexpected              @ FIQ

        .global reset
reset:
        mrc     p15, 0, r0, c0, c0, 5   @ MPIDR: only the first core goes on.
        tst     r0, #3
        bne     halt
        ldr     r0, =vectors
        mcr     p15, 0, r0, c12, c0, 0  @ VBAR

        mrc     p15, 0, r0, c1, c0, 0   @ SCTLR: no MMU or data cache yet, and low vectors.
        bic     r0, #0x0007
        bic     r0, #0x2000
        mcr     p15, 0, r0, c1, c0, 0

        mov     r0, #0xF << 20
        mcr     p15, 0, r0, c1, c0, 2   @ CPACR and FPEXC: allow floating point.
        isb
        mov     r0, #1 << 30
        vmsr    fpexc, r0

        cpsid   if, #ABORT_MODE
        ldr     sp, =exception_stack
        cps     #SYSTEM_MODE
        ldr     sp, =main_stack

        ldr     r0, =bss_begin
        ldr     r1, =bss_end
        mov     r2, #0
1:      cmp     r0, r1
        strlo   r2, [r0], #4
        blo     1b
        b       start

@ Hands r0 to r14, the instruction and its address to on_data_abort, and goes on after that instruction.
data_abort:
        sub     sp, #64
        stm     sp, {r0-r14}^
        mov     r0, sp
        sub     r1, lr, #8
        mrc     p15, 0, r2, c6, c0, 0   @ DFAR
        mov     r4, lr
        vpush   {d0-d7}
        bl      on_data_abort
        vpop    {d0-d7}
        mov     lr, r4
        ldm     sp, {r0-r14}^
        add     sp, #64
        subs    pc, lr, #4

unexpected:
        mov     r0, lr
        cps     #SYSTEM_MODE
        b       crash

@ void turn_on_mmu(const uint32_t* translation_table), with the caches and branch prediction.
        .global turn_on_mmu
turn_on_mmu:
        mov     r1, #0                  @ The data cache leaves reset with junk in 4 ways of 256 sets.
1:      mcr     p15, 0, r1, c7, c6, 2   @ DCISW
        adds    r1, #1 << 30
        bcc     1b
        add     r1, #1 << 5
        cmp     r1, #256 << 5
        blo     1b

        mov     r1, #0
        mcr     p15, 0, r1, c7, c5, 0   @ ICIALLU
        mcr     p15, 0, r1, c7, c5, 6   @ BPIALL
        mcr     p15, 0, r1, c8, c7, 0   @ TLBIALL
        mcr     p15, 0, r1, c2, c0, 2   @ TTBCR
        mcr     p15, 0, r0, c2, c0, 0   @ TTBR0
        mov     r1, #1
        mcr     p15, 0, r1, c3, c0, 0   @ DACR: domain 0 obeys the table.
        dsb
        isb
        mrc     p15, 0, r0, c1, c0, 0
        movw    r1, #0x1805
        orr     r0, r1
        mcr     p15, 0, r0, c1, c0, 0   @ SCTLR
        isb
        bx      lr

@ uint32_t semihost(uint32_t call, const void* arguments)
        .global semihost
semihost:
        svc     0x123456
        bx      lr

        .global halt
halt:
        wfi
        b       halt
