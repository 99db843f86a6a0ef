// SPDX-License-Identifier: GPL-2.0
/* A console that takes as long as a serial port at 9600 baud.  QEMU's own takes no time. */
#include <linux/console.h>
#include <linux/delay.h>
#include <linux/module.h>

static void write_slowly(struct console *console, const char *text, unsigned int length)
{
	mdelay(length);
}

static struct console slow_console = {
	.name = "slow",
	.write = write_slowly,
	.flags = CON_ENABLED,
};

static int __init slow_console_init(void)
{
	register_console(&slow_console);
	return 0;
}

static void __exit slow_console_exit(void)
{
	unregister_console(&slow_console);
}

module_init(slow_console_init);
module_exit(slow_console_exit);
MODULE_DESCRIPTION("A slow console, for ptsnap's tests");
MODULE_LICENSE("GPL");
