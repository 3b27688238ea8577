/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A PCI function: config space, interrupts and its view of memory. */
#ifndef SIM_PCI_H
#define SIM_PCI_H

#include "dma.h"

struct pci_function;

struct pci_identity {
	u16 device_id;
	u8 revision;
	u32 class_code;
	u64 serial_number;
	u64 uar_bar_size;
	unsigned int msix_vectors;	/* 0: no MSI-X capability */
};

/* The device behind the BARs. Bytes are in bus order; any length may come. */
struct pci_device_ops {
	void (*read)(void *device, int bar, u64 offset, void *to, size_t length);
	void (*write)(void *device, int bar, u64 offset, const void *from,
		      size_t length);
	/* The machine was reset, or has gone away. */
	void (*power_on)(void *device);
};

struct pci_function *pci_function_new(const char *name,
				      const struct pci_identity *identity,
				      const struct pci_device_ops *ops,
				      void *device);
void pci_function_free(struct pci_function *function);

/* For the device. The space lasts as long as the function. */
struct dma_space *pci_dma_space(struct pci_function *function);
bool pci_is_bus_master(const struct pci_function *function);
bool pci_msix_enabled(const struct pci_function *function);
void pci_raise_msix(struct pci_function *function, unsigned int vector);
void pci_set_intx(struct pci_function *function, bool asserted);

/* A chip reset returns the command register and Device Control to zero. */
void pci_wipe_config(struct pci_function *function);

#endif
