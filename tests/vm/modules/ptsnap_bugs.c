// SPDX-License-Identifier: GPL-2.0
/*
 * A driver with ordinary bugs, whose causes are far from their faults.  Write a scene's name
 * to the parameter "scene".  A comment "guilty: NAME" marks each line that a report may blame.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#define APART __attribute__((noipa))

struct port;

struct port_ops {
	int (*send)(struct port *port);
};

struct port {
	const struct port_ops *ops;
	struct list_head node;
	int rate;
	unsigned int queue;
	char name[8];
	long *counter;
	char buffer[400];
};

static struct port *active;
static LIST_HEAD(ports);
static long sent, queues[4];
static int free_slots = 1;

static APART int port_send(struct port *port)
{
	return ++*port->counter / port->rate + queues[port->queue]++;
}

static const struct port_ops port_ops = { port_send };

static APART struct port *port_open(void)
{
	struct port *port;

	if (free_slots-- <= 0)
		return ERR_PTR(-ENOSPC); /* guilty: error_pointer */
	port = kzalloc(sizeof(*port), GFP_KERNEL | __GFP_NOFAIL);
	port->ops = &port_ops;
	port->rate = 10;
	port->counter = &sent;
	list_add(&port->node, &ports);
	return port;
}

static APART void transmit(struct port *port)
{
	sent += port->ops->send(port);
}

/* Run @work on the other CPU, and then use the port. */
static void crash_after(work_func_t function)
{
	struct work_struct work;

	INIT_WORK_ONSTACK(&work, function);
	schedule_work_on(!raw_smp_processor_id(), &work);
	flush_work(&work);
	transmit(active);
}

static APART void scene_error_pointer(void)
{
	active = port_open();
	usleep_range(1000, 2000);
	transmit(active);
	sent++;
}

static APART struct port *port_find(int rate)
{
	struct port *port;

	list_for_each_entry(port, &ports, node) /* guilty: not_found */
		if (port->rate == rate)
			return port;
	return NULL; /* guilty: not_found */
}

static APART void scene_not_found(void)
{
	transmit(port_find(100));
	sent++;
}

static APART void expire(struct work_struct *work)
{
	kfree_sensitive(active); /* guilty: freed_elsewhere */
	sent++;
}

static APART void scene_freed_elsewhere(void)
{
	crash_after(expire);
}

static APART void detach(struct work_struct *work)
{
	active->ops = NULL; /* guilty: cleared_elsewhere */
}

static APART void scene_cleared_elsewhere(void)
{
	crash_after(detach);
}

static APART void throttle(struct port *port, int by)
{
	port->rate -= by; /* guilty: zero_rate */
}

static APART void scene_zero_rate(void)
{
	throttle(active, 10);
	usleep_range(1000, 2000);
	transmit(active);
	sent++;
}

static APART void port_rename(char *name, const char *text)
{
	while (*text)
		WRITE_ONCE(*name++, *text++); /* guilty: long_name, smashed_stack */
}

static APART void scene_long_name(void)
{
	port_rename(active->name, "uplink-to-the-core");
	transmit(active);
	sent++;
}

static APART void scene_smashed_stack(void)
{
	char name[8];

	port_rename(name, "uplink-to-the-core-switch");
	sent += name[0];
}

static APART void port_unlist(struct port *port)
{
	list_del(&port->node); /* guilty: deleted_twice */
	sent++;
}

static APART void scene_deleted_twice(void)
{
	port_unlist(active);
	transmit(active);
	list_del(&active->node);
	sent++;
}

#define SCENE(name)                 \
	{                           \
#name, scene_##name \
	}

static const struct {
	const char *name;
	void (*run)(void);
} scenes[] = {
	SCENE(error_pointer), SCENE(not_found), SCENE(freed_elsewhere), SCENE(cleared_elsewhere),
	SCENE(zero_rate),     SCENE(long_name), SCENE(smashed_stack),	SCENE(deleted_twice),
};

static int run_scene(const char *name, const struct kernel_param *parameter)
{
	unsigned int i;

	active = port_open();
	transmit(active);
	for (i = 0; i < ARRAY_SIZE(scenes); i++)
		if (sysfs_streq(name, scenes[i].name))
			scenes[i].run();
	return -EINVAL;
}

static const struct kernel_param_ops scene_operations = { .set = run_scene };
module_param_cb(scene, &scene_operations, NULL, 0200);
MODULE_PARM_DESC(scene, "The bug to crash by");

MODULE_DESCRIPTION("Crashes far from its bugs, for ptsnap's tests");
MODULE_LICENSE("GPL");
