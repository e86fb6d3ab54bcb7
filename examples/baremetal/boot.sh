#!/usr/bin/env bash
# boot.sh COSIM ELF [OPTION...] boots the ELF on QEMU's Zynq-7000, with its FPGA served by the
# program COSIM (vtakit-cosim), which gets the options.
set -eu

# The word that the loader writes tells the firmware that it is emulated: see firmware/emulation.cpp.
# The Ethernet ports get isolated networks only because QEMU warns of ports that have none.
exec "$1" --ram-size 128 "${@:3}" -- qemu-system-arm -M xilinx-zynq-a9,memory-backend=ram -m 128M \
  -object memory-backend-file,id=ram,size=128M,mem-path=/dev/fd/7,share=on \
  -device loader,addr=0x100000,data=0x554d4551,data-len=4 \
  -nic user,restrict=on -nic user,restrict=on \
  -monitor none -display none -serial stdio -semihosting -kernel "$2" </dev/null
