// SPDX-License-Identifier: GPL-2.0
/*
 * Finding and mapping the memory that survives a reboot.  We write to it at a
 * panic, so anything that the kernel, the firmware or a device may own is refused.
 */
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/moduleparam.h>
#include <linux/of_address.h>
#include <linux/security.h>
#include <linux/sizes.h>
#include <asm/cacheflush.h>

#include "compat/sysfile.h"
#include "crash/reserved.h"

#define COMPATIBLE "linux,ptsnap"
#define MIN_SIZE SZ_64K
#define MAX_SIZE SZ_1G
#define MAP_TEXT 32

static unsigned long long mem_address;
module_param_hw(mem_address, ullong, other, 0400);
MODULE_PARM_DESC(mem_address, "Physical address of memory that memmap= reserves for a panic");

static char *mem_size;
module_param(mem_size, charp, 0444);
MODULE_PARM_DESC(mem_size, "Its size, such as 32M");

static char *mem_name;
module_param(mem_name, charp, 0444);
MODULE_PARM_DESC(mem_name, "Instead of those two, the name that reserve_mem= gave it");

static int add_size(struct resource *resource, void *total)
{
	*(u64 *)total += resource_size(resource);
	return 0;
}

/* Does /proc/iomem show the whole range as reserved, and none of it as System RAM? */
static bool is_reserved(const struct pts_reserved *reserved)
{
	u64 total = 0;

	walk_iomem_res_desc(IORES_DESC_RESERVED, IORESOURCE_MEM, reserved->start,
			    reserved->start + reserved->size - 1, &total, add_size);
	return total >= reserved->size &&
	       region_intersects(reserved->start, reserved->size, IORESOURCE_SYSTEM_RAM,
				 IORES_DESC_NONE) == REGION_DISJOINT;
}

/* Read one @field of an @entry in the firmware's memory map, which memmap= does not alter. */
static bool read_map(unsigned int entry, const char *field, char text[static MAP_TEXT])
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/firmware/memmap/%u/%s", entry, field);
	return !pts_sysfile_read(path, text, MAP_TEXT);
}

/*
 * Did the firmware report the range as RAM, before the command line reserved it?  If
 * not, it belongs to the firmware or to a device.
 */
static bool was_ram(const struct pts_reserved *reserved)
{
	char text[MAP_TEXT];
	unsigned int entry;
	u64 first, last;

	for (entry = 0; read_map(entry, "type", text); entry++)
		if (!strcmp(text, "System RAM") && read_map(entry, "start", text) &&
		    !kstrtou64(text, 16, &first) && read_map(entry, "end", text) &&
		    !kstrtou64(text, 16, &last) && first <= reserved->start &&
		    reserved->start + reserved->size - 1 <= last)
			return true;
	return false;
}

static const char *check_bounds(const struct pts_reserved *reserved)
{
	if (!PAGE_ALIGNED(reserved->start | reserved->size) || reserved->size < MIN_SIZE ||
	    reserved->size > MAX_SIZE || reserved->start + reserved->size < reserved->start)
		return "it must be whole pages, from 64K to 1G";
	return NULL;
}

/*
 * Check, request and map a range that is outside System RAM.  This and the open_by
 * functions return NULL, or a sentence that says why the memory is refused.
 */
static const char *claim(struct pts_reserved *reserved, bool from_firmware)
{
	const char *problem = check_bounds(reserved);

	if (problem)
		return problem;
	if (!is_reserved(reserved))
		return "it is not reserved; boot with memmap=SIZE$ADDRESS";
	if (!from_firmware && !was_ram(reserved))
		return "it is not RAM that memmap= reserved; choose from the System RAM in /sys/firmware/memmap";
	if (!request_mem_region(reserved->start, reserved->size, KBUILD_MODNAME))
		return "a driver has it; see /proc/iomem";
	reserved->claimed = true;
	/* Bypass the caches, which a reset does not write back. */
	reserved->base = memremap(reserved->start, reserved->size, MEMREMAP_WC);
	return reserved->base ? NULL : "it cannot be mapped";
}

static const char *open_by_address(struct pts_reserved *reserved)
{
	char *end;

	reserved->start = mem_address;
	if (!mem_address || !mem_size)
		return "give both mem_address and mem_size";
	reserved->size = memparse(mem_size, &end);
	return *end ? "mem_size is not a size, such as 32M" : claim(reserved, false);
}

/* Memory from reserve_mem= is System RAM, which can be neither requested nor mapped uncached. */
static const char *open_by_name(struct pts_reserved *reserved)
{
	const char *problem;

	if (mem_address || mem_size)
		return "give mem_name, or mem_address and mem_size, but not both";
	if (!reserve_mem_find_by_name(mem_name, &reserved->start, &reserved->size))
		return "no reserve_mem=SIZE:ALIGN:NAME has that name; it needs Linux 6.12";
	problem = check_bounds(reserved);
	if (problem)
		return problem;
	reserved->base = memremap(reserved->start, reserved->size, MEMREMAP_WB);
	return reserved->base ? NULL : "it cannot be mapped";
}

/*
 * x86 reads a device tree's reserved-memory node but does not reserve the range, so
 * that is checked as a range from the parameters is.
 */
static const char *open_by_node(struct pts_reserved *reserved)
{
	struct device_node *node = of_find_compatible_node(NULL, NULL, COMPATIBLE);
	struct resource resource;
	int err;

	if (!node || !of_device_is_available(node)) {
		of_node_put(node);
		return NULL;
	}
	err = of_address_to_resource(node, 0, &resource);
	of_node_put(node);
	if (err)
		return "its device-tree node has no valid reg";
	reserved->start = resource.start;
	reserved->size = resource_size(&resource);
	return claim(reserved, true);
}

/*
 * Map the memory that the parameters or the device tree name, leaving @reserved->base
 * NULL if there is none or it is refused.  Returns -EINVAL only if the parameters
 * named memory that is refused.  May sleep.
 */
int pts_reserved_open(struct pts_reserved *reserved)
{
	bool asked = mem_name || mem_address || mem_size;
	const char *problem;

	if (mem_name)
		problem = open_by_name(reserved);
	else
		problem = asked ? open_by_address(reserved) : open_by_node(reserved);
	if (reserved->base && security_locked_down(LOCKDOWN_KCORE))
		problem = "lockdown keeps the kernel's memory confidential";
	if (!problem)
		return 0;
	pr_err("cannot keep a crash in the %#llx bytes at %#llx: %s\n", reserved->size,
	       reserved->start, problem);
	pts_reserved_close(reserved);
	return asked ? -EINVAL : 0;
}

void pts_reserved_close(struct pts_reserved *reserved)
{
	if (reserved->base)
		memunmap(reserved->base);
	if (reserved->claimed)
		release_mem_region(reserved->start, reserved->size);
	memset(reserved, 0, sizeof(*reserved));
}

/* Make sure that @size bytes written at @offset have reached RAM.  Any context. */
void pts_reserved_flush(const struct pts_reserved *reserved, size_t offset, size_t size)
{
	if (!reserved->claimed)
		clflush_cache_range(reserved->base + offset, size);
	/* Empties the write-combining buffers. */
	wmb();
}

/* Zero the part that holds notes.  Any context. */
void pts_reserved_clear(struct pts_reserved *reserved)
{
	size_t used = READ_ONCE(reserved->used);

	memset(reserved->base, 0, used);
	pts_reserved_flush(reserved, 0, used);
	WRITE_ONCE(reserved->used, 0);
}
