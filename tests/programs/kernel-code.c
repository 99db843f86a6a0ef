// SPDX-License-Identifier: GPL-2.0
/* kernel-code: make the kernel run code that it generates or patches, and then oops. */
#include <err.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TRACING "/sys/kernel/tracing/"

static void put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (write(fd, text, strlen(text)) < 0)
		err(1, "%s", path);
	close(fd);
}

static void run_bpf(void)
{
	static const struct bpf_insn program[] = {
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_numa_node_id },
		{ BPF_JMP | BPF_EXIT },
	};
	static const char packet[64];
	union bpf_attr load = {
		.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
		.insn_cnt = 2,
		.insns = (uintptr_t)program,
		.license = (uintptr_t) "GPL",
		.prog_name = "ptsnap_test",
	};
	union bpf_attr run = { .test = { .data_size_in = sizeof(packet),
					 .data_in = (uintptr_t)packet } };

	run.test.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run)))
		err(1, "bpf");
}

/* It looks at an argument, or the kernel would know its verdict and never run it. */
static void filter_system_calls(void)
{
	static struct sock_filter program[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 16),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0x5eccc0, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, program }))
		err(1, "seccomp");
}

/* The same two system calls run before, during and after. */
static void patch_and_restore(const char *path, const char *on, const char *off)
{
	const char *const settings[] = { on, off, NULL };

	for (int i = 0; i < 3; i++) {
		prctl(PR_SET_NAME, "patcher");
		getppid();
		if (settings[i])
			put(path, settings[i]);
	}
}

int main(void)
{
	patch_and_restore(TRACING "events/task/task_rename/enable", "1", "0");
	patch_and_restore(TRACING "current_tracer", "function", "nop");
	run_bpf();
	filter_system_calls();
	put("/sys/module/ptsnap_smash/parameters/now", "1");
	return 1;
}
