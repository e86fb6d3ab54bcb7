# Builds vta.bit in the current folder. NOT YET RUN: no Vivado was at hand.
#
#   vivado -mode batch -source hw/board/build.tcl -tclargs BOARD [base|fast] [MHZ] [KEY=VALUE ...]
#
# The keys are those of vta_config.json, such as LOG_BLOCK=3. Only the FPGA is described: the
# processor keeps the set-up of the board's image, and `vtakit board load` sets the clock.

# The part and its DSP slices.
set boards {
  pynq-z1 {xc7z020clg400-1 220}
  pynq-z2 {xc7z020clg400-1 220}
  ultra96 {xczu3eg-sbva484-1-e 360}
  zcu104  {xczu7ev-ffvc1156-2-e 1728}
}
set overrides [lassign $argv board core mhz]
if {$core eq ""} { set core base }
if {$mhz eq ""} { set mhz 100 }
if {![dict exists $boards $board] || $core ni {base fast} || ![string is integer -strict $mhz]} {
  error "usage: -tclargs [join [dict keys $boards] |] \[base|fast\] \[MHZ\] \[KEY=VALUE ...\]"
}
lassign [dict get $boards $board] part dsp_slices
set fast [expr {$core eq "fast"}]
set ultrascale [string match xczu* $part]

# Whichever version of a Xilinx IP this Vivado has.
proc add_ip {kind name args} {
  set cell [create_bd_cell -type ip -vlnv [lindex [get_ipdefs xilinx.com:ip:$kind:*] end] $name]
  configure $cell {*}$args
}
proc configure {cell args} {
  foreach {key value} $args { set_property CONFIG.$key $value $cell }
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
add_files [list $here/vta_board.v {*}[glob $here/../rtl/*.sv $here/../rtl/*.svh]]
set_property include_dirs [list $here/../rtl] [current_fileset]
create_bd_design system

set vta [create_bd_cell -type module -reference vta_board vta]
configure $vta FAST $fast DSP_SLICES $dsp_slices NON_SECURE $ultrascale \
  BUS_BITS [expr {$ultrascale ? 128 : 64}] {*}[split [join $overrides =] =]

set last_port [expr {$fast ? 3 : 0}]
if {$ultrascale} {
  set ps [add_ip zynq_ultra_ps_e ps PSU__USE__M_AXI_GP0 1 PSU__USE__M_AXI_GP2 0 PSU__USE__IRQ0 1 \
            PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ $mhz]
  foreach port [lrange {0 2 3 4} 0 $last_port] { configure $ps PSU__USE__S_AXI_GP$port 1 }
  set data_ports {S_AXI_HPC0_FPD S_AXI_HP0_FPD S_AXI_HP1_FPD S_AXI_HP2_FPD}
  lassign {M_AXI_HPM0_FPD 0xA0000000 pl_clk0 pl_resetn0 pl_ps_irq0} control address clock reset irq
} else {
  set ps [add_ip processing_system7 ps PCW_FPGA0_PERIPHERAL_FREQMHZ $mhz \
            PCW_USE_FABRIC_INTERRUPT 1 PCW_IRQ_F2P_INTR 1]
  foreach port [lrange {0 1 2 3} 0 $last_port] { configure $ps PCW_USE_S_AXI_HP$port 1 }
  set data_ports {S_AXI_HP0 S_AXI_HP1 S_AXI_HP2 S_AXI_HP3}
  lassign {M_AXI_GP0 0x43C00000 FCLK_CLK0 FCLK_RESET0_N IRQ_F2P} control address clock reset irq
  make_bd_intf_pins_external [get_bd_intf_pins {ps/DDR ps/FIXED_IO}]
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

# The masters must reach all of DRAM, whatever size Vivado assumes with no board preset.
if {!$ultrascale} { configure $ps PCW_UIPARAM_DDR_PARTNO "MT41K256M16 RE-125" }
create_bd_addr_seg -offset $address -range 16K [get_bd_addr_spaces ps/Data] \
  [get_bd_addr_segs vta/s_axi/*] registers
assign_bd_address
validate_bd_design

add_files [make_wrapper -top -files [get_files system.bd]]
set_property top system_wrapper [current_fileset]
launch_runs impl_1 -to_step write_bitstream -jobs 4
wait_on_run impl_1
if {[get_property STATS.WNS [get_runs impl_1]] < 0} { error "timing fails at $mhz MHz" }
file copy -force vta-project/vta.runs/impl_1/system_wrapper.bit vta.bit
