# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Aborts, the findings that are not about a branch with their innocent twins, signatures and
# searches.  host.sh sources this, among the cores.

# finds SCENE FILTER EXPECTED: what that picks from each of its findings.
finds()
{
	equal "$(reported "$1.core" ".findings[] | .kind, $2")" "$3"
}

finds_nothing()
{
	equal "$(reported "$1.core" '.findings, .missing')" '[] []'
}

# tells_abort SCENE FUNCTION MESSAGE CALLEE: the C library's own frames and calls are not shown.
tells_abort()
{
	ptconvert report "$1.core" >"$1.text"
	says 0 "^$2 .*$3" reported "$1.core" '.abort | .function, .message' &&
		grep "^  .*$3" "$1.text" && grep -A 1 "#.* $4 " "$1.text" | grep "#.* $2 at" &&
		! grep -E 'raise|pthread_kill' "$1.text" &&
		equal "$(reported "$1.core" '.streams[0].last_calls[-2:][].functions[]')" "$2 $4"
}

check "a failed assertion is told by its message and the program's frames" \
	tells_abort assert check_count "count <= most' failed" __assert_fail
check "so is a double free" tells_abort double-free release 'double free detected' free
check "--all shows the frames that were folded" says 0 '#.* raise ' ptconvert report --all assert.core
check "a plain abort() has no message" equal "$(reported abort.core '.abort | .function, .message')" \
	"give_up null"

RECURSION='.function, .cycle, .began.function'
check "a runaway recursion is a stack overflow" \
	finds recursion "$RECURSION" 'stack-overflow recurse ["recurse"] overflow_stack'
for scene in mutual mutual-small; do
	check "so is a mutual one, with where it began ($scene)" finds $scene "$RECURSION, .began.file, .began.line" \
		"stack-overflow visit_node [\"visit_node\",\"visit_child\"] walk_for_ever $(line_of stories.c 'where the recursion began')"
done
check "a mutual recursion is folded" says 0 '^2 [0-9]{4} true$' reported mutual.core \
	'.streams[0].backtrace | (map(select(.cycle))[] | .cycle, .repeats), length < 12'
check "one frame that is too large is a stack overflow" \
	finds large-frame '.function, .cycle' 'stack-overflow use_large_frame null'
check "a fault deep in a recursion is no stack overflow" finds_nothing deep
check "nor is a read past the top of the stack" finds_nothing past-stack

for scene in uncaught rethrow noexcept future async; do
	check "an uncaught exception is traced to its first throw ($scene)" \
		finds $scene .function 'uncaught-exception shop::Shelf<int>::take'
	check "it has its type and its message ($scene)" says 0 '^std::out_of_range vector::_M_range_check' \
		reported $scene.core '.abort | .exception, .message'
done
check "an exception from another thread has that thread's tid" \
	equal "$(reported async.core '.findings[0].tid')" "$(reported async.core '.streams[] | select(.exited).tid')"
check "of two stored exceptions, neither is blamed" finds two-futures .function 'uncaught-exception null'
check "std::terminate() in a handler is no uncaught exception" finds_nothing terminate

WAITS='(.waits | sort_by(.function)[] | .function, .name, .locked.function)'
for scene in deadlock deadlock-handled; do
	check "a deadlock has who holds what ($scene)" \
		finds $scene "$WAITS" 'deadlock audit accounts transfer transfer journal audit'
done
check "each thread in it waits for the next" equal "$(reported deadlock.core '.findings[0].waits |
	.[0].owner == .[1].tid and .[1].owner == .[0].tid')" true
check "a thread that locks twice is in a deadlock with itself" \
	finds relock "$WAITS" 'deadlock read_balance accounts read_while_locked'
for scene in leak leak-and-exit; do
	check "a lock that an error path kept is leaked ($scene)" finds $scene ".function, .file, .line, $WAITS" \
		"leaked-lock withdraw $(line_of locks.c 'the leaked lock') read_balance accounts withdraw"
done
check "a wait with a time limit is no deadlock" finds_nothing timed-lock
check "a lock that a running function holds is not leaked" finds_nothing contended
check "nor is one that a function hands to its caller" finds_nothing handed-over
check "nor is one that a wrapper took" finds_nothing lock-wrapper

check "a larger buffer keeps an early corrupt return" says 0 '^true 0 corrupt-return culprit_hijacks$' \
	reported hijack-large.core '(.streams[0] | .bytes > 1048576, .bytes_skipped), (.findings[] | .kind, .function)'

# group_of CORE: all that share its signature, as one report on all the cores has them.
group_of()
{
	jq -r --arg core "$1" '.groups[] | select(.files | index($core)) | .files | sort | join(" ")' groups
}

ptconvert report --json ./*.core 2>/dev/null | sed 's,"\./,",; s/\.core"/"/' >groups
for group in 'loop loop-again' 'smash smash-again' 'wrapped wrapped-large wrapped-small' \
	'hijack hijack-large' 'mutual mutual-small' 'assert assert-small' 'deadlock deadlock-handled deadlock-small' \
	'rethrow rethrow-large' 'leak leak-and-exit' 'in-thread untraced' assert-other untraced-other \
	uncaught noexcept two-futures recursion large-frame deep relock double-free abort \
	'call-data call-garbage call-null' longjmp signals vdso caught lazy-tail; do
	check "one signature is that of exactly: $group" equal "$(group_of "${group%% *}")" "$group"
done

# same_from_extract SCENE: though it has neither the stack nor the heap.
same_from_extract()
{
	ptconvert extract "$1.core" -o "$1.extract" >/dev/null &&
		same_lines <(valueless_report --json "$1.extract") <(valueless_report --json "$1.core")
}

for scene in wrapped assert mutual async deadlock leak-and-exit; do
	check "an extract gives the same report ($scene)" same_from_extract $scene
done

# The second thread locks between the first one's two locks.
check "calls --merge has all the threads in order of time" equal \
	"$(ptconvert calls deadlock.core --merge --function pthread_mutex_lock --depth 1 |
		awk '!/}/ && $2 != main { print ($2 in seen) ? seen[$2] : seen[$2] = ++count }' \
			main="tid$(reported deadlock.core .cause.tid)" | xargs)" '1 2 2 1'
check "calls --merge loses no line of any thread's calls" equal \
	"$(ptconvert calls deadlock.core --merge --all | grep -c '()')" \
	"$(for tid in $(reported deadlock.core '.streams[].tid'); do
		ptconvert calls deadlock.core --tid "$tid" --all
	done | grep -c '()')"
check "its times never go back" eval "ptconvert calls deadlock.core --merge --all | sort -c -s -n -k1,1"
check "calls --merge --last keeps the last calls of all" same_lines \
	<(ptconvert calls deadlock.core --merge --last 900 | grep '()' | awk '{ print $1, $2 }' | sort) \
	<(ptconvert calls deadlock.core --merge --all | grep '()' | tail -n 900 | awk '{ print $1, $2 }' | sort)

printf '%x 1 first\n%x 1000 jitted function\n' \
	$(($(reported generated.core '.streams[0].backtrace[1].address') - 1)) \
	$(($(reported generated.core '.streams[0].backtrace[1].address') & ~4095)) \
	>"perf-$(reported generated.core .cause.tid).map"
check "a perf map beside the core names generated code" \
	says 0 '#1 .* jitted function$' ptconvert report generated.core
rm perf-*.map

# shellcheck source=tests/manual.sh
. "$TOP/tests/manual.sh"
ln -s deadlock.core hung.core
follow causes.md 'A hang'
