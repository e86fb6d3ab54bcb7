# Stand-ins for the commands of Vivado and XSCT. They know what the scripts' logic depends on, and
# nothing of whether the real tools would accept the design. Any other command is an error.

# A test may change these before the script runs.
array set world {
  board_files 1  status "write_bitstream Complete!"  progress 100%  generated gen
  WNS 0.1  WHS 0.02  TPWS 0  pll_of_preset {}  clock_error 1
}
set calls {}
array set properties {}

proc record {command args} {
  lappend ::calls [list $command {*}$args]
  return [lindex $args end]
}
foreach command {
  create_project current_project current_fileset add_files get_files get_ipdefs get_runs get_clocks
  create_bd_cell get_bd_pins get_bd_intf_pins get_bd_addr_spaces get_bd_addr_segs connect_bd_net
  connect_bd_intf_net make_bd_intf_pins_external create_bd_addr_seg assign_bd_address
  validate_bd_design make_wrapper wait_on_run open_run apply_bd_automation
  connect targets rst after fpga configparams dow con
} {
  interp alias {} $command {} record $command
}

proc create_bd_design {name} { set ::design $name }

proc get_board_parts {args} {
  if {!$::world(board_files)} { return {} }
  lsearch -all -inline {
    www.digilentinc.com:pynq-z1:part0:1.0 tul.com.tw:pynq-z2:part0:1.0
    avnet.com:ultra96v2:part0:1.2 xilinx.com:zcu104:part0:1.1
  } [lindex $args end]
}

proc set_property {name value object} { set ::properties($name) $value }

proc is_ultrascale {} { string match *xczu* [lsearch -inline $::calls create_project*] }

proc has_preset {} {
  expr {[info exists ::properties(board_part)] && [string match {*apply_board_preset 1*} $::calls]}
}

# Without the board's preset, Vivado assumes other PLLs than the board has.
proc pll_mhz {} {
  if {![has_preset]} { return [expr {[is_ultrascale] ? 1066.67 : 1600.0}] }
  if {$::world(pll_of_preset) ne ""} { return $::world(pll_of_preset) }
  expr {[is_ultrascale] ? 1500.0 : 1000.0}
}

# Vivado takes the nearest rate, even if that is above the wanted one.
proc divisor {} {
  set wanted [lindex [array get ::properties CONFIG.*FREQMHZ] 1]
  expr {round([pll_mhz] / $wanted)}
}

proc timed_mhz {} { expr {[pll_mhz] / [divisor] * $::world(clock_error)} }

proc get_property {name object} {
  switch -glob $name {
    STATUS { return $::world(status) }
    PROGRESS { return $::world(progress) }
    STATS.* { return $::world([string range $name 6 end]) }
    CONFIG.*DIVISOR0 { return [divisor] }
    CONFIG.*DIVISOR1 { return 1 }
    PERIOD { return [format %.3f [expr {1000 / [timed_mhz]}]] }
    default { error "the stand-ins know no property $name" }
  }
}

proc launch_runs {args} {
  set sources vta-project/vta.$::world(generated)/sources_1/bd/$::design
  set products [list vta-project/vta.runs/impl_1/$::properties(top).bit \
                     $sources/hw_handoff/$::design.hwh]
  if {![is_ultrascale]} { lappend products $sources/ip/${::design}_ps_0/ps7_init.tcl }
  foreach product $products {
    file mkdir [file dirname $product]
    close [open $product w]
  }
}
