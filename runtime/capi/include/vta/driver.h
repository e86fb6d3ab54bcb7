/* The driver interface of apache/tvm-vta, served by vtakit. docs/upstream-api.md lists the
 * environment variables that choose the device. A process has one accelerator. */
#ifndef VTA_DRIVER_H_
#define VTA_DRIVER_H_

#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VTA_NOT_CACHED 0
#define VTA_CACHED 1
#define VTA_PAGE_BITS 12
#define VTA_PAGE_BYTES (1 << VTA_PAGE_BITS)
/* The size that TVM gives its queues. vtakit has no such limit. */
#ifndef VTA_MAX_XFER
#define VTA_MAX_XFER (1 << 25)
#endif

typedef void* VTADeviceHandle;
typedef uint32_t vta_phy_addr_t;

VTADeviceHandle VTADeviceAlloc(void);
void VTADeviceFree(VTADeviceHandle device);
/* Runs instructions with base registers of zero, and waits. Returns 0, or else prints the fault.
 * VTAKIT_MAX_CYCLES bounds the wait: upstream's last argument counts polls, and is ignored. */
int VTADeviceRun(VTADeviceHandle device, vta_phy_addr_t instructions, uint32_t count,
                 uint32_t wait_cycles);

/* Zeroed, contiguous memory, or NULL after a message. */
void* VTAMemAlloc(size_t size, int cached);
void VTAMemFree(void* buffer);
/* Of any byte of a buffer; 0 for NULL. A pointer from elsewhere, here or in the calls that free,
 * flush and invalidate, ends the process with status 2. So does a copy past a buffer's end. */
vta_phy_addr_t VTAMemGetPhyAddr(void* pointer);
void VTAMemCopyFromHost(void* dst, const void* src, size_t size);
void VTAMemCopyToHost(void* dst, const void* src, size_t size);
void VTAFlushCache(void* pointer, vta_phy_addr_t address, int size);
void VTAInvalidateCache(void* pointer, vta_phy_addr_t address, int size);

#ifdef __cplusplus
}
#endif
#endif
