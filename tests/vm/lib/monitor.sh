# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Talking to a running QEMU, over QMP.  Each message is one line.

# monitor_create PATH: the pipes for QEMU's "-qmp pipe:PATH".
monitor_create()
{
	rm -f "$1".{in,out}
	mkfifo "$1".{in,out}
	exec {monitor_in}<>"$1.in" {monitor_out}<>"$1.out"
	monitor_events=()
}

# monitor_attach PID: from now on, each call fails once that process has gone.
monitor_attach()
{
	monitor_pid=$1
	monitor_do qmp_capabilities
}

# Sets monitor_line.  An event is also queued, for monitor_next_event.
monitor_read()
{
	local first rest

	# A read that times out may have taken the newline too, and does not say so.
	# So wait only for the first character; QEMU writes each line at once.
	until IFS= read -r -N 1 -t 0.2 -u "$monitor_out" first || [ "$first" ]; do
		kill -0 "$monitor_pid" 2>/dev/null || return
	done
	IFS= read -r -t 60 -u "$monitor_out" rest || return
	monitor_line=$first$rest
	if [[ $monitor_line =~ \"event\":\ \"([A-Z_]+)\" ]]; then
		monitor_events+=("${BASH_REMATCH[1]}")
	fi
}

# monitor_do COMMAND [ARGUMENTS]: the arguments are the inside of a JSON object.
monitor_do()
{
	echo "{\"execute\": \"$1\", \"arguments\": {${2-}}}" >&"$monitor_in"
	while monitor_read; do
		case $monitor_line in
		'{"return"'*) return ;;
		'{"error"'*) die "QEMU refused $1: $monitor_line" ;;
		esac
	done
	return 1
}

# Sets monitor_event.
monitor_next_event()
{
	until ((${#monitor_events[@]})); do
		monitor_read || return
	done
	monitor_event=${monitor_events[0]}
	monitor_events=("${monitor_events[@]:1}")
}

# monitor_await EVENT
monitor_await()
{
	while monitor_next_event; do
		[ "$monitor_event" != "$1" ] || return 0
	done
	return 1
}

# monitor_dump FILE elf|zlib: what "dump-guest-memory" writes, without or with -z.
monitor_dump()
{
	local format=$2

	[ "$format" = elf ] || format=kdump-$format
	rm -f "$1"
	monitor_do dump-guest-memory \
		"\"paging\": false, \"protocol\": \"file:$1\", \"format\": \"$format\"" &&
		chmod u+w "$1"
}

# A warm reboot, of a guest that was paused as it tried one: memory is kept.
monitor_reboot()
{
	monitor_do set-action '"reboot": "reset"' &&
		monitor_do system_reset &&
		monitor_await RESET &&
		monitor_do set-action '"reboot": "shutdown"' &&
		monitor_do cont
}
