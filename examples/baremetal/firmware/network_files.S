/* There is no file system, so the network and its samples are part of the program. */
  .section .rodata
  .global network_begin, network_end, samples_begin, samples_end
network_begin:
  .incbin NETWORK_FILE
network_end:
samples_begin:
  .incbin SAMPLES_FILE
samples_end:
