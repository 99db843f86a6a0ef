# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What a user does with the packages.  It runs twice: up to a panic, and after the reboot.

export TOP=/home/user/ptsnap HOME=/root LC_ALL=C.UTF-8 DEBIAN_FRONTEND=noninteractive
[ -d $TOP ] || { mkdir $TOP && tar -xf /out/checkout.tar -C $TOP && chown -R user $TOP; } || exit
# shellcheck source=tests/lib.sh
. $TOP/tests/lib.sh
# shellcheck source=tests/manual.sh
. $TOP/tests/manual.sh
cd "$(mktemp -d)" || exit

nothing_is_loaded()
{
	! grep -w perffs /proc/mounts && ! grep -w ^ptsnap /proc/modules
}

# is_recorded SERVICE
is_recorded()
{
	ls /sys/kernel/perf/intel_pt:task-"$(systemctl show -P MainPID "$1")":*
}

# has_ended SERVICE RESULT
has_ended()
{
	equal "$(systemctl show -P SubState "$1" | grep -cE 'dead|failed') $(systemctl show -P Result "$1")" "1 $2"
}

# service NAME COMMAND [SETTING...]
service()
{
	printf '%s\n' '[Service]' "ExecStart=$2" "${@:3}" >"/etc/systemd/system/$1.service"
}

installs_the_packages()
{
	check "the converter installs without the module" apt-get install -y /out/ptsnap_*.deb
	xz -dc $TOP/tests/samples/v1/core.xz >core
	xz -dc $TOP/tests/samples/v1/walk.xz >walk
	check "the converter works without the module" says 0 crash_here ptconvert report core
	# An emulated compiler would take an hour, so the host's stands in.  root/install has DKMS compile.
	# shellcheck disable=SC2016 # the variable is make's
	printf 'modules: ; cp /out/ptsnap.ko $(M)\nclean:\n' >"/lib/modules/$(uname -r)/build/Makefile"
	check "ptsnap-dkms installs" apt-get install -y /out/ptsnap-dkms_*.deb
	check "DKMS has installed the module" says 0 "^ptsnap/.*$(uname -r).*installed" dkms status
	check "installing has started nothing" nothing_is_loaded
	check "installing has enabled no unit" says 1 disabled systemctl is-enabled \
		sys-kernel-perf.mount ptsnap-{cpus,report}.service
	check "systemd finds no fault in the units" equal \
		"$(systemd-analyze verify --man=no sys-kernel-perf.mount ptsnap-{module,cpus,report}.service 2>&1)" ""
}

tests_the_hardware()
{
	local pattern cores

	pattern=$(sysctl kernel.core_pattern) cores=$(coredumpctl -q list | wc -l)
	runuser -u user -- make -s -C $TOP check-hardware CC=gcc-12 MODULE=/tmp/ptsnap.ko >/out/hardware.txt 2>&1
	check "make check-hardware passes" says 0 '^[1-9][0-9]+ passed, 0 failed$' cat /out/hardware.txt
	check "make check-hardware names the processor" \
		grep 'cpu family 6, model 94' /out/hardware.txt
	check "make check-hardware measures a buffer's time and the slowdown" \
		equal "$(grep -cE 'KiB hold [0-9.]+ ms|takes [0-9.]+ times' /out/hardware.txt)" 7
	check "make check-hardware wakes no core handler" equal "$(coredumpctl -q list | wc -l)" "$cores"
	check "make check-hardware leaves nothing loaded" nothing_is_loaded
	check "make check-hardware leaves the core pattern as it was" \
		equal "$(sysctl kernel.core_pattern)" "$pattern"
}

starts_at_the_first_instruction()
{
	coredumpctl dump example >example.core && ptconvert insns example.core --all >listing &&
		says 0 '^[0-9a-f]+  (_start|ld-linux[^ ]*) +mov rdi, rsp' head -n 1 listing
}

records_services()
{
	local sandbox=(DynamicUser=yes ProtectKernelTunables=yes SystemCallFilter=@system-service)

	cp $TOP/build/tests/programs/smash /usr/local/bin/example
	service example /usr/local/bin/example
	service sandboxed '/bin/sleep infinity' Type=exec "${sandbox[@]}"
	follow services.md 'A service'
	check "the service crashes" eventually has_ended example core-dump
	eventually no_core_is_being_stored
	follow services.md 'After a service'
	check "a service's trace starts with the loader's first instruction" \
		starts_at_the_first_instruction
	check "coredumpctl debug has pt-backtrace" says 0 '^#1 .* handle_request' \
		coredumpctl debug example -A '-batch -ex pt-backtrace'
	check "a sandboxed service is recorded once it has started" is_recorded sandboxed

	service wrapped 'ptsnap record --try -- /bin/sleep infinity' "${sandbox[@]}"
	systemctl start wrapped
	check "--try starts a service that may not record itself" \
		eventually says 0 '^sleep$' ps -o comm= "$(systemctl show -P MainPID wrapped)"
	check "the journal says that a service runs unrecorded" \
		eventually says 0 'runs unrecorded' journalctl -u wrapped
	sysctl -q kernel.perf_event_paranoid=2
	echo SystemCallFilter=perf_event_open >>/etc/systemd/system/wrapped.service
	systemctl daemon-reload
	systemctl restart wrapped
	check "a sandboxed service is recorded with the settings that the manual lists" \
		eventually is_recorded wrapped
	systemctl stop wrapped sandboxed
	sysctl -q kernel.perf_event_paranoid=3
}

has_a_first_crash()
{
	(cd $TOP && runuser -u user -- bash -c '. tests/lib.sh; . tests/manual.sh; follow first-crash.md')
	cp $TOP/{core,smash} /usr/lib/x86_64-linux-gnu/{libc.so.6,ld-linux-x86-64.so.2} /out
}

records_by_hand()
{
	local PATH=/out/bin:$PATH

	cp $TOP/build/tests/programs/workload program
	follow recording.md Recording
	follow recording.md ftrace
	follow recording.md 'perf$'
	follow perf.md Reading
	follow perf.md Build-ids
	follow perf.md AUX
	umount /sys/kernel/perf
	check "the module unloads by hand" eventually rmmod ptsnap
}

reports_are_written()
{
	for _ in 1 2 3 4 5 6 7 8; do
		eventually has_ended ptsnap-report success >/dev/null && return
	done
	journalctl -b -u ptsnap-report
	return 1
}

reports_the_panic()
{
	local report

	check "the CPUs are recorded from boot" equal "$(find /sys/kernel/perf -name '*:cpu-*' | wc -l)" 2
	check "the reporting unit runs" reports_are_written
	follow services.md 'After the kernel'
	for report in /var/crash/{2,ptsnap-}*/ptsnap-report.txt; do
		check "$report has the way to the panic" grep -E '#[0-9]+ .* write_sysrq_trigger' "$report"
		check "$report is root's alone" equal "$(stat -c '%U %a' "$report")" 'root 600'
	done
	check "the package's ptconvert converts the dump" ptconvert /var/crash/2*/dump.* -o converted
	check "reserved memory's crash is saved" grep cpu1 <(ptconvert info /var/crash/ptsnap-*/last-crash)
	check "reserved memory is cleared once its crash is saved" \
		test ! -e /sys/kernel/perf/last-crash
	cp /var/crash/2*/dump.* /out/vmcore
	cp /var/crash/ptsnap-*/last-crash.extract /out
}

records_the_whole_machine()
{
	follow services.md 'The whole machine'
	check "the unit for the machine replaces that for the CPUs" says 3 inactive systemctl is-active ptsnap-cpus
	service unaware /usr/local/bin/example DynamicUser=yes LimitCORE=infinity
	systemctl daemon-reload
	systemctl start unaware
	eventually has_ended unaware core-dump
	eventually no_core_is_being_stored
	check "a service that knows nothing of ptsnap leaves its trace" \
		says 0 'from its calls and returns' eval 'coredumpctl dump | ptconvert report -'
	systemctl disable --now ptsnap-machine
}

removes_the_packages()
{
	systemctl start sandboxed
	check "a service is recorded as the packages go" is_recorded sandboxed
	check "the packages are removed" apt-get purge -y ptsnap ptsnap-dkms
	check "nothing is left loaded or mounted" nothing_is_loaded
	check "a recorded service outlives the packages" systemctl is-active sandboxed
	check "DKMS has forgotten the module" equal "$(dkms status)" ""
	check "no file of the packages is left" \
		equal "$(find /etc/systemd /usr /var/lib/dkms -name '*ptsnap*' \
		! -path '*.service.d/*' -o -name ptconvert -o -name sys-kernel-perf.mount)" ""
}

if mkdir /out/first-boot 2>/dev/null; then
	installs_the_packages
	echo options ptsnap mem_address=0x10000000 mem_size=32M >/etc/modprobe.d/reserved.conf
	records_services
	follow ptsnap.1 EXAMPLES
	systemctl stop sys-kernel-perf.mount
	check "the module unloads" eventually rmmod ptsnap
	records_by_hand
	has_a_first_crash
	check "ptsnap check sees that kdump would hang" grep -E ' kdump .*memmap=' <(ptsnap check)
	follow services.md 'Reserved memory'
	follow services.md 'The kernel'
	check "ptsnap check sees that kdump is mended" says 0 'ok +kdump' ptsnap check
	sync
	echo c >/proc/sysrq-trigger
fi
reports_the_panic
cp "$(modinfo -n ptsnap)" /tmp
records_the_whole_machine
removes_the_packages
tests_the_hardware
