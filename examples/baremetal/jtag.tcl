# Starts a program on a Zynq-7000 board over JTAG.
# XSCT has never run this; tests/board/tcl runs it against stand-ins.
#
#   xsct examples/baremetal/jtag.tcl vta.bit ps7_init.tcl build/firmware/lstm.elf

if {[llength $argv] != 3} { error "usage: xsct jtag.tcl BITSTREAM PS7_INIT ELF" }
foreach path $argv {
  if {![file readable $path]} { error "cannot read $path" }
}
lassign $argv bitstream processor_set_up program

connect
targets -set -filter {name =~ "APU*"}
rst -system
after 3000
targets -set -filter {name =~ "xc7z*"}
fpga -file $bitstream

targets -set -filter {name =~ "APU*"}
configparams force-mem-access 1
source $processor_set_up
ps7_init
# Until this, the level shifters to the FPGA are off, and a read of its registers never ends.
ps7_post_config

targets -set -filter {name =~ "*A9*#0"}
dow $program
configparams force-mem-access 0
con
