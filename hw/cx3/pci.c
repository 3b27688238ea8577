// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The PCI driver, and the real bus behind struct cx3_bus_ops. */
#include <linux/delay.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/pci.h>

#include "cx3.h"
#include "hcr.h"

#define CX3_POLL_US			(10 * USEC_PER_MSEC)
#define CX3_FLASH_TIMEOUT_US		(10 * USEC_PER_SEC)
#define CX3_RESET_QUIET_MS		1000
#define CX3_RESET_TIMEOUT_US		(2 * USEC_PER_SEC)
#define CX3_OWNER_RELEASE_MS		1000
#define CX3_IRQ_NAME_SIZE		48

enum cx3_function_kind {
	CX3_PHYSICAL,
	CX3_VIRTUAL,
};

struct cx3_pci {
	struct pci_dev *pdev;
	void __iomem *control;
	struct cx3_hcr_port hcr;
	char (*irq_names)[CX3_IRQ_NAME_SIZE];
};

static struct cx3_pci *to_cx3_pci(struct cx3_dev *dev)
{
	return dev->bus.data;
}

/* A reset in the middle of a flash access could corrupt the firmware. */
static int take_reset_semaphore(struct cx3_pci *pci)
{
	u32 value;

	return read_poll_timeout(ioread32be, value, value == CX3_SEMAPHORE_FREE,
				 CX3_POLL_US, CX3_FLASH_TIMEOUT_US, false,
				 pci->control + CX3_REG_RESET_SEMAPHORE);
}

/*
 * The reset wipes config space. The PCI core saves only the header and the
 * capabilities, and so never touches the window into the chip.
 */
static int reset_chip(struct cx3_dev *dev)
{
	struct cx3_pci *pci = to_cx3_pci(dev);
	struct pci_dev *pdev = pci->pdev;
	bool present;
	int err;

	err = pci_save_state(pdev);
	if (err)
		return err;
	err = take_reset_semaphore(pci);
	if (err)
		return err;

	/*
	 * Any access in the next second can end in an abort that stops the
	 * host.
	 */
	pci_cfg_access_lock(pdev);
	scoped_guard(spinlock_irqsave, &dev->doorbell_lock) {
		dev->bus.in_reset = true;
		iowrite32be(CX3_RESET_CHIP, pci->control + CX3_REG_RESET);
	}
	msleep(CX3_RESET_QUIET_MS);
	err = read_poll_timeout(pci_device_is_present, present, present,
				CX3_POLL_US, CX3_RESET_TIMEOUT_US, false, pdev);
	if (!err)
		pci_restore_state(pdev);
	pci_cfg_access_unlock(pdev);
	scoped_guard(spinlock_irqsave, &dev->doorbell_lock)
		dev->bus.in_reset = false;
	pci->hcr.toggle = 0;
	return err;
}

/* Boot firmware or a crashed kernel may have left the card doing DMA. */
static int cx3_pci_reset(struct cx3_dev *dev)
{
	struct cx3_pci *pci = to_cx3_pci(dev);
	int err;

	pci_clear_master(pci->pdev);
	err = reset_chip(dev);
	if (!err)
		pci_set_master(pci->pdev);
	return err;
}

/* With bus mastering off, even a card that refuses the reset does no harm. */
static void cx3_pci_halt(struct cx3_dev *dev)
{
	struct cx3_pci *pci = to_cx3_pci(dev);

	if (pci_channel_offline(pci->pdev) || !pci_device_is_present(pci->pdev))
		return;
	/* Doorbells are rung under spinlocks. Later ones see dev->failed. */
	synchronize_rcu();
	if (reset_chip(dev))
		pci_err(pci->pdev, "the card does not take a reset\n");
	pci_clear_master(pci->pdev);
	pci_wait_for_pending_transaction(pci->pdev);
}

static int cx3_pci_run_command(struct cx3_dev *dev, struct cx3_command *command)
{
	return cx3_hcr_run(&to_cx3_pci(dev)->hcr, command, dev->cmd.timeout);
}

static int cx3_pci_start_command(struct cx3_dev *dev,
				 const struct cx3_command *command, u16 token)
{
	return cx3_hcr_start(&to_cx3_pci(dev)->hcr, command, token,
			     dev->cmd.timeout);
}

static void __iomem *cx3_pci_map(struct cx3_dev *dev, int bar, u64 offset,
				 size_t size)
{
	struct pci_dev *pdev = to_cx3_pci(dev)->pdev;

	if (bar >= PCI_STD_NUM_BARS || offset >= pci_resource_len(pdev, bar) ||
	    size > pci_resource_len(pdev, bar) - offset)
		return NULL;
	return pci_iomap_range(pdev, bar, offset, size);
}

static void cx3_pci_unmap(struct cx3_dev *dev, void __iomem *address)
{
	pci_iounmap(to_cx3_pci(dev)->pdev, address);
}

static int cx3_pci_alloc_vectors(struct cx3_dev *dev, unsigned int count)
{
	struct cx3_pci *pci = to_cx3_pci(dev);
	int granted;

	pci->irq_names = kcalloc(count, sizeof(*pci->irq_names), GFP_KERNEL);
	if (!pci->irq_names)
		return -ENOMEM;
	granted = pci_alloc_irq_vectors(pci->pdev, 1, count,
					PCI_IRQ_MSIX | PCI_IRQ_INTX);
	if (granted < 0)
		kfree(pci->irq_names);
	dev->bus.uses_intx = !pci->pdev->msix_enabled;
	return granted;
}

static void cx3_pci_free_vectors(struct cx3_dev *dev)
{
	pci_free_irq_vectors(to_cx3_pci(dev)->pdev);
	kfree(to_cx3_pci(dev)->irq_names);
}

/* Vector 0 is the asynchronous EQ's. The others start out on a CPU each. */
static int cx3_pci_attach_irq(struct cx3_dev *dev, unsigned int vector,
			      irq_handler_t handler, void *data)
{
	struct cx3_pci *pci = to_cx3_pci(dev);
	int irq = pci_irq_vector(pci->pdev, vector);
	unsigned int cpu;
	int err;

	snprintf(pci->irq_names[vector], CX3_IRQ_NAME_SIZE, "cx3-%u@pci:%s",
		 vector, pci_name(pci->pdev));
	err = request_irq(irq, handler, dev->bus.uses_intx ? IRQF_SHARED : 0,
			  pci->irq_names[vector], data);
	if (err || !vector)
		return err;
	cpu = cpumask_local_spread(vector - 1, dev_to_node(&pci->pdev->dev));
	irq_set_affinity_and_hint(irq, cpumask_of(cpu));
	return 0;
}

static void cx3_pci_detach_irq(struct cx3_dev *dev, unsigned int vector,
			       void *data)
{
	int irq = pci_irq_vector(to_cx3_pci(dev)->pdev, vector);

	if (vector)
		irq_update_affinity_hint(irq, NULL);
	free_irq(irq, data);
}

static void cx3_pci_sync_irq(struct cx3_dev *dev, unsigned int vector)
{
	synchronize_irq(pci_irq_vector(to_cx3_pci(dev)->pdev, vector));
}

static const struct cx3_bus_ops cx3_pci_bus_ops = {
	.reset = cx3_pci_reset,
	.halt = cx3_pci_halt,
	.run_command = cx3_pci_run_command,
	.start_command = cx3_pci_start_command,
	.map = cx3_pci_map,
	.unmap = cx3_pci_unmap,
	.alloc_vectors = cx3_pci_alloc_vectors,
	.free_vectors = cx3_pci_free_vectors,
	.attach_irq = cx3_pci_attach_irq,
	.detach_irq = cx3_pci_detach_irq,
	.sync_irq = cx3_pci_sync_irq,
};

static int enable_function(struct cx3_pci *pci)
{
	struct pci_dev *pdev = pci->pdev;
	int err;

	err = pcim_enable_device(pdev);
	if (err)
		return err;
	if (!(pci_resource_flags(pdev, CX3_BAR_CONTROL) & IORESOURCE_MEM) ||
	    !(pci_resource_flags(pdev, CX3_BAR_UAR) & IORESOURCE_MEM) ||
	    pci_resource_len(pdev, CX3_BAR_CONTROL) < CX3_CONTROL_BAR_SIZE)
		return -ENXIO;

	err = pcim_iomap_regions(pdev, BIT(CX3_BAR_CONTROL), CX3_DRIVER_NAME);
	if (err)
		return err;
	err = pcim_request_region(pdev, CX3_BAR_UAR, CX3_DRIVER_NAME);
	if (err)
		return err;
	err = dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	if (err)
		return err;
	dma_set_max_seg_size(&pdev->dev, SZ_1G);
	pci->control = pcim_iomap_table(pdev)[CX3_BAR_CONTROL];
	pci->hcr.regs = pci->control + CX3_REG_HCR;
	return 0;
}

/* Reading the semaphore takes it, so it is read only once. */
static bool take_ownership(struct cx3_pci *pci)
{
	return ioread32be(pci->control + CX3_REG_OWNER_SEMAPHORE) ==
	       CX3_SEMAPHORE_FREE;
}

static void release_ownership(struct cx3_pci *pci)
{
	pci_clear_master(pci->pdev);
	if (pci_channel_offline(pci->pdev))
		return;
	iowrite32be(CX3_SEMAPHORE_FREE, pci->control + CX3_REG_OWNER_SEMAPHORE);
	msleep(CX3_OWNER_RELEASE_MS);
}

static int start_device(struct cx3_pci *pci)
{
	struct pci_dev *pdev = pci->pdev;
	struct cx3_bus bus = {
		.ops = &cx3_pci_bus_ops,
		.data = pci,
		.device = &pdev->dev,
		.device_id = pdev->device,
	};
	struct cx3_dev *dev;
	int i, err;

	for (i = 0; i < ARRAY_SIZE(bus.bar_start); i++) {
		bus.bar_start[i] = pci_resource_start(pdev, 2 * i);
		bus.bar_size[i] = pci_resource_len(pdev, 2 * i);
	}
	dev = cx3_device_alloc(&bus);
	if (!dev)
		return -ENOMEM;
	pci->hcr.abort = &dev->failed;
	err = cx3_device_start(dev);
	if (err) {
		cx3_device_free(dev);
		return err;
	}

	pci_set_drvdata(pdev, dev);
	pci_info(pdev,
		 "%s: firmware %u.%u.%u, %u InfiniBand port%s, %u completion vector%s\n",
		 dev_name(&dev->ibdev.dev), dev->caps.major, dev->caps.minor,
		 dev->caps.subminor, dev->caps.ports,
		 str_plural(dev->caps.ports), dev->eq_count - 1,
		 str_plural(dev->eq_count - 1));
	return 0;
}

static int cx3_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct cx3_pci *pci;
	int err;

	if (id->driver_data == CX3_VIRTUAL || pdev->is_virtfn) {
		pci_err(pdev,
			"this is a virtual function, which only mlx4_core can drive\n");
		return -ENODEV;
	}
	pci = devm_kzalloc(&pdev->dev, sizeof(*pci), GFP_KERNEL);
	if (!pci)
		return -ENOMEM;
	pci->pdev = pdev;
	err = enable_function(pci);
	if (err)
		return dev_err_probe(&pdev->dev, err,
				     "cannot enable the PCI function\n");
	if (!take_ownership(pci))
		return dev_err_probe(&pdev->dev, -EBUSY,
				     "another function or driver owns the card\n");

	err = start_device(pci);
	if (err)
		release_ownership(pci);
	return err;
}

static void cx3_remove(struct pci_dev *pdev)
{
	struct cx3_dev *dev = pci_get_drvdata(pdev);
	struct cx3_pci *pci = to_cx3_pci(dev);

	if (!pci_device_is_present(pdev))
		cx3_fail(dev, "it has left the bus");
	cx3_device_stop(dev);
	cx3_device_free(dev);
	release_ownership(pci);
}

/*
 * A running card would write to the next kernel's memory. Consumers are left in
 * place: with user space gone, some would wait long for their peers.
 */
static void cx3_shutdown(struct pci_dev *pdev)
{
	struct cx3_dev *dev = pci_get_drvdata(pdev);

	cx3_fail(dev, NULL);
	release_ownership(to_cx3_pci(dev));
}

/* The card would wake up without its firmware, and with our queues gone. */
static int cx3_refuse_sleep(struct device *device)
{
	dev_notice(device, "unbind the card before the system sleeps\n");
	return -EBUSY;
}

static const struct dev_pm_ops cx3_pm_ops = {
	.prepare = cx3_refuse_sleep,
};

/*
 * There is no MODULE_DEVICE_TABLE(). With one, merely installing this module
 * would have udev race it against mlx4_core for every card.
 */
static const struct pci_device_id cx3_pci_ids[] = {
	{ PCI_VDEVICE(MELLANOX, CX3_DEVICE_CX3), CX3_PHYSICAL },
	{ PCI_VDEVICE(MELLANOX, CX3_DEVICE_CX3_PRO), CX3_PHYSICAL },
	{ PCI_VDEVICE(MELLANOX, PCI_DEVICE_ID_MELLANOX_HERMON_SDR), CX3_PHYSICAL },
	{ PCI_VDEVICE(MELLANOX, PCI_DEVICE_ID_MELLANOX_HERMON_DDR), CX3_PHYSICAL },
	{ PCI_VDEVICE(MELLANOX, PCI_DEVICE_ID_MELLANOX_HERMON_QDR), CX3_PHYSICAL },
	{ PCI_VDEVICE(MELLANOX, PCI_DEVICE_ID_MELLANOX_HERMON_DDR_GEN2), CX3_PHYSICAL },
	{ PCI_VDEVICE(MELLANOX, PCI_DEVICE_ID_MELLANOX_HERMON_QDR_GEN2), CX3_PHYSICAL },
	{ PCI_VDEVICE(MELLANOX, PCI_DEVICE_ID_MELLANOX_CONNECTX2), CX3_PHYSICAL },
	{ PCI_VDEVICE(MELLANOX, CX3_DEVICE_CX2_VF), CX3_VIRTUAL },
	{ PCI_VDEVICE(MELLANOX, CX3_DEVICE_CX3_VF), CX3_VIRTUAL },
	{}
};

static struct pci_driver cx3_pci_driver = {
	.name = CX3_DRIVER_NAME,
	.id_table = cx3_pci_ids,
	.probe = cx3_probe,
	.remove = cx3_remove,
	.shutdown = cx3_shutdown,
	.dev_groups = cx3_port_files,
	.driver.pm = pm_sleep_ptr(&cx3_pm_ops),
};

static int __init cx3_init(void)
{
	cx3_declare_lock_order();
	return pci_register_driver(&cx3_pci_driver);
}
module_init(cx3_init);

static void __exit cx3_exit(void)
{
	pci_unregister_driver(&cx3_pci_driver);
}
module_exit(cx3_exit);

MODULE_DESCRIPTION("Mellanox ConnectX-3 InfiniBand driver");
MODULE_LICENSE("Dual BSD/GPL");
