// SPDX-License-Identifier: GPL-2.0
/*
 * hypervisor [ROUNDS [PMU]]: run a KVM guest that loops in user mode at GUEST_BASE, and then crash.
 * With 0 rounds the guest loops until this gets SIGUSR1.  Given the type of the PT PMU, it
 * traces itself, and prints that trace and does not crash.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define GUEST_BASE 0x77770000
#define GUEST_USER (GUEST_BASE + 0x12)
#define PAGE 4096

/* It starts in the kernel.  The write to a port ends KVM_RUN; 0x3002 lets user mode make it. */
static const char guest[] = "\xb9\x74\x01\0\0" /* mov $IA32_SYSENTER_CS, %ecx */
			    "\xb8\x08\0\0\0" /* mov $8, %eax */
			    "\x31\xd2" /* xor %edx, %edx */
			    "\x0f\x30" /* wrmsr */
			    "\x89\xf2" /* mov %esi, %edx */
			    "\x0f\x35" /* sysexit */
			    "\x4b" /* GUEST_USER: dec %ebx */
			    "\x74\x02" /* jz 1f */
			    "\xff\xe6" /* jmp *%esi */
			    "\xe6\x80"; /* 1: out %al, $0x80 */

static int *nowhere;

static int kvm(int fd, unsigned long request, void *argument)
{
	int result = ioctl(fd, request, argument);

	if (result < 0)
		err(1, "KVM request %lx", request);
	return result;
}

static int make_guest(long rounds)
{
	struct kvm_segment flat = { .limit = -1, .type = 3, .present = 1, .db = 1, .s = 1, .g = 1 };
	char *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int machine = kvm(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, NULL);
	int cpu = kvm(machine, KVM_CREATE_VCPU, NULL);
	struct kvm_sregs segments;

	memcpy(memory, guest, sizeof(guest));
	kvm(machine, KVM_SET_USER_MEMORY_REGION,
	    &(struct kvm_userspace_memory_region){ 0, 0, GUEST_BASE, PAGE, (unsigned long)memory });
	kvm(cpu, KVM_GET_SREGS, &segments);
	segments.cr0 |= 1;
	segments.ss = segments.ds = segments.es = flat;
	flat.type = 11;
	segments.cs = flat;
	kvm(cpu, KVM_SET_SREGS, &segments);
	kvm(cpu, KVM_SET_REGS,
	    &(struct kvm_regs){
		    .rip = GUEST_BASE, .rflags = 0x3002, .rbx = rounds, .rsi = GUEST_USER });
	return cpu;
}

static void before_guest(int signal __attribute__((unused)))
{
	asm volatile("");
}

static void after_guest(void)
{
	asm volatile("movl $1, (%0)" : : "r"(nowhere) : "memory");
}

/* The perf tool records no PT on a processor that calls itself AMD's. */
static int run_and_print_trace(int cpu, int pmu)
{
	struct perf_event_attr attr = { .type = pmu, .size = sizeof(attr), .exclude_kernel = 1 };
	int event = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	struct perf_event_mmap_page *control;
	void *trace;

	control = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
	if (control == MAP_FAILED)
		err(1, "perf_event_open");
	control->aux_offset = PAGE;
	control->aux_size = 16L * PAGE;
	trace = mmap(NULL, control->aux_size, PROT_READ, MAP_SHARED, event, PAGE);
	ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
	ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	ioctl(cpu, KVM_RUN, 0);
	ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
	return write(STDOUT_FILENO, trace, control->aux_head) < 0;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	int cpu = make_guest(rounds);
	struct kvm_run *run = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, cpu, 0);

	if (argc > 2)
		return run_and_print_trace(cpu, (int)strtol(argv[2], NULL, 10));
	signal(SIGUSR1, before_guest);
	before_guest(0);
	ioctl(cpu, KVM_RUN, 0);
	if (run->exit_reason != (rounds ? KVM_EXIT_IO : KVM_EXIT_INTR))
		errx(1, "the guest ended for reason %u", run->exit_reason);
	after_guest();
	return 0;
}
