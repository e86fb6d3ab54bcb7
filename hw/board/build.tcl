# Builds vta.bit and vta.hwh in the current folder, and ps7_init.tcl for a Zynq-7000.
# Vivado has never run this; tests/board/tcl runs its logic against stand-ins.
#
#   vivado -mode batch -source hw/board/build.tcl -tclargs BOARD [base|fast] [MHZ] [KEY=VALUE ...]
#
# The keys are those of vta_config.json, such as LOG_BLOCK=3.

# The part, its DSP slices, and the MHz of the I/O PLL in the board's preset.
set boards {
  pynq-z1 {xc7z020clg400-1       220 1000}
  pynq-z2 {xc7z020clg400-1       220 1000}
  ultra96 {xczu3eg-sbva484-1-e   360 1500}
  zcu104  {xczu7ev-ffvc1156-2-e 1728 1500}
}
set overrides [lassign $argv board core mhz]
if {$core eq ""} { set core base }
if {$mhz eq ""} { set mhz 100 }
if {![dict exists $boards $board] || $core ni {base fast} || ![regexp {^[1-9]\d*$} $mhz]
    || $mhz > 500} {
  error "usage: -tclargs [join [dict keys $boards] |] \[base|fast\] \[1..500\] \[KEY=VALUE ...\]"
}
lassign [dict get $boards $board] part dsp_slices pll_mhz
set fast [expr {$core eq "fast"}]
set ultrascale [string match xczu* $part]

# The board's clock is its PLL through two dividers of six bits. Like `vtakit board load`, take the
# fastest such rate up to $mhz.
set crystal_tolerance 1.001
set divisor [expr {63 * 63}]
for {set second 1} {$second <= 63} {incr second} {
  set first [expr {int(ceil($pll_mhz / ($mhz * $crystal_tolerance) / $second))}]
  if {$first <= 63} { set divisor [expr {min($divisor, $first * $second)}] }
}
set board_mhz [expr {double($pll_mhz) / $divisor}]
# From this name, `vtakit board load` knows that the design is a VTA, and its clock.
set design vtakit_[expr {int(ceil($board_mhz))}]mhz

# Whichever version of a Xilinx IP this Vivado has.
proc add_ip {kind name args} {
  set cell [create_bd_cell -type ip -vlnv [lindex [get_ipdefs xilinx.com:ip:$kind:*] end] $name]
  configure $cell {*}$args
}
proc configure {cell args} {
  foreach {key value} $args { set_property CONFIG.$key $value $cell }
  return $cell
}
# The processor as the board has it: crystal, PLLs, DRAM and pins.
proc add_processor {kind args} {
  set cell [add_ip $kind ps]
  apply_bd_automation -rule xilinx.com:bd_rule:$kind \
    -config [list apply_board_preset 1 {*}$args] $cell
  return $cell
}
# A SmartConnect converts protocol and width.
proc bridge {name master slave} {
  add_ip smartconnect $name NUM_SI 1 NUM_MI 1
  connect_bd_intf_net [get_bd_intf_pins $master] [get_bd_intf_pins $name/S00_AXI]
  connect_bd_intf_net [get_bd_intf_pins $name/M00_AXI] [get_bd_intf_pins $slave]
}

set here [file dirname [file normalize [info script]]]
create_project -force -part $part vta vta-project
set board_part [lindex [get_board_parts -quiet -latest_file_version *:$board*:part0:*] end]
if {$board_part eq ""} {
  error "Vivado has no board files for the $board; install those of its maker, and run this again"
}
set_property board_part $board_part [current_project]
add_files [list $here/vta_board.v {*}[glob $here/../rtl/*.sv $here/../rtl/*.svh]]
set_property include_dirs [list $here/../rtl] [current_fileset]
create_bd_design $design

set vta [create_bd_cell -type module -reference vta_board vta]
configure $vta FAST $fast DSP_SLICES $dsp_slices NON_SECURE $ultrascale \
  BUS_BITS [expr {$ultrascale ? 128 : 64}] {*}[split [join $overrides =] =]

set last_port [expr {$fast ? 3 : 0}]
if {$ultrascale} {
  set ps [add_processor zynq_ultra_ps_e]
  configure $ps PSU__USE__M_AXI_GP0 1 PSU__USE__M_AXI_GP1 0 PSU__USE__M_AXI_GP2 0 PSU__USE__IRQ0 1 \
    PSU__CRL_APB__PL0_REF_CTRL__SRCSEL IOPLL PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ $board_mhz
  lassign {PSU__CRL_APB__PL0_REF_CTRL__DIVISOR clk_pl_0} divider timed_clock
  foreach port [lrange {0 2 3 4} 0 $last_port] { configure $ps PSU__USE__S_AXI_GP$port 1 }
  set data_ports {S_AXI_HPC0_FPD S_AXI_HP0_FPD S_AXI_HP1_FPD S_AXI_HP2_FPD}
  lassign {M_AXI_HPM0_FPD 0xA0000000 pl_clk0 pl_resetn0 pl_ps_irq0} control address clock reset irq
} else {
  set ps [add_processor processing_system7 make_external "FIXED_IO, DDR"]
  configure $ps PCW_USE_M_AXI_GP0 1 PCW_USE_FABRIC_INTERRUPT 1 PCW_IRQ_F2P_INTR 1 \
    PCW_FCLK0_PERIPHERAL_CLKSRC "IO PLL" PCW_FPGA0_PERIPHERAL_FREQMHZ $board_mhz
  lassign {PCW_FCLK0_PERIPHERAL_DIVISOR clk_fpga_0} divider timed_clock
  foreach port [lrange {0 1 2 3} 0 $last_port] { configure $ps PCW_USE_S_AXI_HP$port 1 }
  set data_ports {S_AXI_HP0 S_AXI_HP1 S_AXI_HP2 S_AXI_HP3}
  lassign {M_AXI_GP0 0x43C00000 FCLK_CLK0 FCLK_RESET0_N IRQ_F2P} control address clock reset irq
}

bridge control ps/$control vta/s_axi
for {set port 0} {$port <= $last_port} {incr port} {
  bridge data$port vta/m_axi$port ps/[lindex $data_ports $port]
}
add_ip proc_sys_reset reset
connect_bd_net [get_bd_pins ps/$clock] [get_bd_pins {*/*aclk ps/*_ACLK reset/slowest_sync_clk}]
connect_bd_net [get_bd_pins ps/$reset] [get_bd_pins reset/ext_reset_in]
connect_bd_net [get_bd_pins reset/peripheral_aresetn] [get_bd_pins */aresetn]
connect_bd_net [get_bd_pins vta/irq] [get_bd_pins ps/$irq]

create_bd_addr_seg -offset $address -range 16K [get_bd_addr_spaces ps/Data] \
  [get_bd_addr_segs vta/s_axi/*] registers
assign_bd_address
validate_bd_design

# PYNQ's Overlay and ps7_init set these dividers on the real PLL.
set chosen [expr {[get_property CONFIG.${divider}0 $ps] * [get_property CONFIG.${divider}1 $ps]}]
if {$chosen != $divisor} {
  error "Vivado divides the I/O PLL by $chosen, but the board's $pll_mhz MHz needs $divisor"
}

add_files [make_wrapper -top -files [get_files $design.bd]]
set_property top ${design}_wrapper [current_fileset]
launch_runs impl_1 -to_step write_bitstream -jobs 4
wait_on_run impl_1

set run [get_runs impl_1]
set status [get_property STATUS $run]
if {[get_property PROGRESS $run] ne "100%" || ![string match "write_bitstream Complete*" $status]} {
  error "the run ended with \"$status\"; see vta-project/vta.runs/*/runme.log"
}
open_run impl_1
set timed_mhz [expr {1000.0 / [get_property PERIOD [get_clocks $timed_clock]]}]
if {$timed_mhz * $crystal_tolerance < $board_mhz} {
  error [format "Vivado timed it at %.2f MHz, but it runs at %.2f MHz" $timed_mhz $board_mhz]
}
foreach {check statistic} {setup WNS  hold WHS  "pulse width" TPWS} {
  set slack [get_property STATS.$statistic $run]
  if {![string is double -strict $slack]} { error "Vivado reports no $check slack" }
  if {$slack < 0} { error [format "$check timing fails at %.2f MHz: $slack ns" $board_mhz] }
}

# Vivado generates into vta.gen since 2020.2, and into vta.srcs before.
set generated vta-project/vta.{gen,srcs}/sources_1/bd/$design
set products [list vta.bit vta-project/vta.runs/impl_1/${design}_wrapper.bit \
                   vta.hwh [lindex [glob $generated/hw_handoff/$design.hwh] 0]]
if {!$ultrascale} { lappend products ps7_init.tcl [lindex [glob $generated/ip/*/ps7_init.tcl] 0] }
foreach {name product} $products { file copy -force $product $name }
puts [format "wrote %s, for a clock of %.2f MHz" [join [dict keys $products] ", "] $board_mhz]
