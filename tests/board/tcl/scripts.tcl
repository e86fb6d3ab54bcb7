# Runs hw/board/build.tcl and examples/baremetal/jtag.tcl against stand_ins.tcl.
#
#   tclsh scripts.tcl -tmpdir SCRATCH

package require tcltest
namespace import tcltest::*
configure {*}$argv

set here [file dirname [file normalize [info script]]]
set root [file normalize $here/../../..]

# Runs a script in an empty folder, and leaves its interpreter as `tool`. Returns its error message,
# if any, and then the files that it has delivered.
proc run {script arguments args} {
  cd [temporaryDirectory]
  file delete -force work
  file mkdir work
  cd work
  if {[interp exists tool]} { interp delete tool }
  interp create tool
  tool eval [list source $::here/stand_ins.tcl]
  tool eval [list array set world $args]
  tool eval [list set argv $arguments]
  tool eval {proc puts args {}}
  set failed [catch {tool eval [list source $::root/$script]} message]
  string trim "[expr {$failed ? $message : {}}] [lsort [glob -nocomplain -types f *]]"
}

proc build {arguments args} { run hw/board/build.tcl $arguments {*}$args }

foreach board {pynq-z1 pynq-z2} {
  test outputs-$board {a Zynq-7000 gets its .hwh, and a ps7_init from its preset} -body {
    list [build $board] [tool eval has_preset]
  } -result {{ps7_init.tcl vta.bit vta.hwh} 1}
}
foreach board {ultra96 zcu104} {
  test outputs-$board {UltraScale+ gets its .hwh} -body {
    build "$board fast"
  } -result {vta.bit vta.hwh}
}

test outputs-old {before 2020.2, Vivado generates among the sources} -body {
  build zcu104 generated srcs
} -result {vta.bit vta.hwh}

test name {the design's name tells vtakit board load its clock} -body {
  build {pynq-z1 base 130}
  tool eval {set properties(top)}
} -result vtakit_125mhz_wrapper

# The rates are those that vtakit board load sets: the fastest that the board's PLL gives.
foreach {board wanted rate} {
  pynq-z2 100 100.00  pynq-z2 130 125.00  pynq-z2 140 125.00  pynq-z2 143 142.86  pynq-z2 15 14.71
  zcu104 100 100.00  zcu104 333 300.00
} {
  test clock-$board-$wanted {timing closes at the clock that the board will run} -body {
    build "$board base $wanted"
    format %.2f [tool eval timed_mhz]
  } -result $rate
}

# The message ends each result, so no file has been delivered.
foreach {name world message} {
  unfinished  {status "place_design ERROR" progress 40%}  {*place_design ERROR*runme.log}
  routed      {status "route_design Complete!"}           {*route_design Complete*runme.log}
  setup       {WNS -0.2}                                  {setup timing fails*-0.2 ns}
  hold        {WHS -0.01}                                 {hold timing fails*-0.01 ns}
  pulse-width {TPWS -0.3}                                 {pulse width timing fails*-0.3 ns}
  unmeasured  {WHS {}}                                    {Vivado reports no hold slack}
  slow-clock  {clock_error 0.97}                          {*97.00 MHz*runs at 100.00 MHz}
  other-pll   {pll_of_preset 1200.0}                      {*divides*by 12*needs 10}
  no-preset   {board_files 0}                             {*board files*pynq-z2*again}
} {
  test refuses-$name {a doubtful build delivers nothing} -body {
    build pynq-z2 {*}$world
  } -match glob -result $message
}

foreach arguments {{} de10nano {zcu104 big} {zcu104 base 0} {zcu104 base 0x64} {zcu104 base 501}} {
  test usage-$arguments {bad arguments} -body { build $arguments } -match glob -result usage:*
}

test jtag {ps7_post_config follows the bitstream and ps7_init, and precedes the program} -body {
  set init [makeFile {
    proc ps7_init {} { record ps7_init }
    proc ps7_post_config {} { record ps7_post_config }
  } ps7_init.tcl]
  set error [run examples/baremetal/jtag.tcl [list [makeFile {} vta.bit] $init [makeFile {} a.elf]]]
  set commands [lmap call [tool eval {set calls}] { lindex $call 0 }]
  list $error [lsearch -all -inline -regexp $commands {^(rst|fpga|ps7_.*|dow|con)$}]
} -result {{} {rst fpga ps7_init ps7_post_config dow con}}

test jtag-missing {a missing file stops it before the board is reset} -body {
  list [run examples/baremetal/jtag.tcl {no.bit no.tcl no.elf}] [tool eval {set calls}]
} -result {{cannot read no.bit} {}}

set failures $tcltest::numTests(Failed)
cd [temporaryDirectory]
file delete -force work
cleanupTests
exit [expr {$failures != 0}]
