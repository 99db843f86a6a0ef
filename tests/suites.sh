# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Running suites side by side, and counting their checks.  A suite is one of
#
#   unit/NAME        tests/unit/NAME.c, a cmocka program
#   cli/NAME         tests/cli/NAME.sh, run in an empty directory
#   root/NAME:SUITE  tests/root/NAME.sh, which works in a fresh root of that Debian
#   vm/NAME:KERNEL   tests/vm/cases/NAME/host.sh, which boots its guest.sh

# shellcheck source=tests/host.sh
. "$TOP/tests/host.sh"
# shellcheck source=tests/vm/lib/rig.sh
. "$TOP/tests/vm/lib/rig.sh"

# guest_suites LIST: each case's file of that name has the kernels to run it on.
guest_suites()
{
	local list kernel

	for list in "$TOP"/tests/vm/cases/*/"$1"; do
		for kernel in $(<"$list"); do
			echo "vm/$(basename "${list%/*}"):$kernel"
		done
	done
}

SANITIZED=$TOP/build/sanitized

# sanitized COMMAND...: a fault fails the suite, even in a command whose status it ignores.
sanitized()
{
	local faults=$DIR.sanitizer status

	rm -f "$faults".*
	ASAN_OPTIONS=log_path=$faults:exitcode=99:allocator_may_return_null=1 \
		UBSAN_OPTIONS=log_path=$faults:exitcode=99 \
		PATH=$SANITIZED:$PATH "$@"
	status=$?
	! compgen -G "$faults.*" >/dev/null ||
		check "the sanitizers found nothing" equal "$(cat "$faults".* | head -n 20)" ""
	return $status
}

run_cli()
(
	# shellcheck disable=SC1090 # each is linted by itself
	cd "$DIR" && . "$TOP/tests/$1.sh" && true
)

run_unit()
{
	CMOCKA_MESSAGE_OUTPUT=TAP "$SANITIZED/tests/$1" |
		sed -E 's/^(not ok|ok) [0-9]+ /\1 /; /^(1\.\.|# (not )?ok|TAP )/d'
}

# run_suite NAME DIR: a suite that stops early has failed, whatever it passed.
run_suite()
{
	# shellcheck disable=SC2034 # for the suite
	local name=${1%:*} KERNEL=${1#*:} DIR=$2 CASE

	rm -rf "$DIR"
	mkdir -p "$DIR"
	CASE=$TOP/tests/vm/cases/${name#vm/}
	# shellcheck disable=SC1090 # each is linted by itself
	case $name in
	unit/*) sanitized run_unit "$name" ;;
	cli/*) sanitized run_cli "$name" ;;
	root/*) SUITE=$KERNEL run_cli "$name" ;;
	vm/*) (. "$CASE/host.sh" && true) ;;
	esac || echo "not ok - the suite ran to its end"
}

# Prints only what a person must see; the log has the rest.
report_suite()
{
	local start=$SECONDS log=$2.log

	run_suite "$1" "$2" >"$log" 2>&1 </dev/null
	grep -qE '^(ok|not ok|skip) ' "$log" || echo "not ok - the suite checked something" >>"$log"
	{
		printf '%-28s %3d ok, %d failed, %d s\n' "$1" "$(grep -c '^ok ' "$log")" \
			"$(grep -c '^not ok ' "$log")" $((SECONDS - start))
		grep -v '^ok ' "$log" | sed 's/^/    /'
	} >"$log.report"
	cat "$log.report"
}

# prepare_rig SUITE...: done once and in the open, so that its progress shows.
prepare_rig()
{
	local kernels kernel pids=()

	mapfile -t kernels < <(printf '%s\n' "$@" | sed -n 's/^vm.*://p' | sort -u)
	[ ${#kernels[@]} != 0 ] || return 0
	for kernel in "${kernels[@]}"; do
		(
			linux=$(rig_kernel "$kernel") || exit
			[ ! -e "$linux/build" ] || rig_module "$kernel"
		) >/dev/null &
		pids+=($!)
	done
	rig_prepare "${kernels[@]}" &
	wait_for_all "${pids[@]}" $! || exit
}

# run_suites DIR SUITE...
run_suites()
{
	local top=$1 suite logs=() passed failed skipped

	shift
	[ $# -gt 0 ] || { echo "no suite has such a name" >&2 && exit 2; }
	mkdir -p "$top"
	prepare_rig "$@"
	for suite; do
		while (($(jobs -pr | wc -l) >= ${JOBS:-$(nproc)})); do
			wait -n
		done
		logs+=("$top/${suite//[\/:]/-}.log")
		report_suite "$suite" "$top/${suite//[\/:]/-}" &
	done
	wait

	passed=$(cat "${logs[@]}" | grep -c '^ok ')
	failed=$(cat "${logs[@]}" | grep -c '^not ok ')
	skipped=$(cat "${logs[@]}" | grep -c '^skip ')
	[ "$skipped" = 0 ] && skipped= || skipped=", $skipped skipped"
	echo "$passed passed, $failed failed$skipped"
	[ "$failed" = 0 ]
}
