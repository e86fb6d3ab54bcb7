/* The register-level interface of apache/tvm-vta's Pynq driver, and libcma's, served by vtakit. */
#ifndef VTA_PYNQ_PYNQ_DRIVER_H_
#define VTA_PYNQ_PYNQ_DRIVER_H_

/* Programs written for upstream's header rely on it to include these. */
#include <assert.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VTA_START 0x1
#define VTA_AUTORESTART 0x81
#define VTA_DONE 0x1

/* A handle for the two calls below, which must not be dereferenced. */
void* VTAMapRegister(uint32_t address);
void VTAUnmapRegister(void* handle);
void VTAWriteMappedReg(void* handle, uint32_t offset, uint32_t value);
/* Polling a device that has faulted ends the process with status 1, after the diagnostic. */
uint32_t VTAReadMappedReg(void* handle, uint32_t offset);

/* Other names for the calls of vta/driver.h. */
void* cma_alloc(size_t size, int cached);
void cma_free(void* buffer);
uint32_t cma_get_phy_addr(void* pointer);
void cma_flush_cache(void* pointer, unsigned int address, int size);
void cma_invalidate_cache(void* pointer, unsigned int address, int size);

#ifdef __cplusplus
}
#endif
#endif
