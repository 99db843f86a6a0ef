# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Real programs' crash handlers, judged by what each wrote in its own log, and by gdb.

"$TOP/tests/install-packages" servers >"$DIR/packages.log" 2>&1 || return
cd "$DIR" || exit
cp /usr/bin/redis-check-rdb redis-server
cp -rL "$CASE"/*.{py,js} /etc/java-17-openjdk . 2>/dev/null
GOCACHE=$PWD/go-cache /usr/bin/go build -o orders "$CASE/orders.go"
/usr/bin/rustc -O -g -C panic=abort "$CASE/ledger.rs"
javac -nowarn -d . "$CASE/Crash.java" 2>/dev/null
boot . "$CASE/guest.sh" --kernel "$KERNEL" --bare "${QUICK_KERNEL[@]}" --memory 2048 --timeout 1800 \
	--qemu -virtfs --qemu local,path=/usr,mount_tag=usr,readonly=on,security_model=none

# Go gives a program no build-id, so it is not taken from beside its core unless it is named.
ptconvert report --json go.core --elf orders >go.core.json 2>/dev/null

# faults_as_logged NAME PATTERN: the first address that follows that in its log.
faults_as_logged()
{
	equal "$(reported "$1.core" '.first_fault | .address, .check')" \
		"$(sed -nE "s/.*$2 *0x0*([0-9a-f]+).*/0x\1/p" "$1.log" | head -n 1) registers"
}

check "redis: the fault is the one in its log" faults_as_logged redis 'instruction at:'
check "redis: the way to it is shown" says 0 'debugCommand.* call .*processCommand' frames redis.core
check "java: the fault is the one in its log" faults_as_logged java 'pc='
check "java: it is not one of those that the JVM expects" \
	equal "$(reported java.core '.first_fault | .access, .function')" "0x10 Unsafe_PutLong"
check "java: the way to it is in the listing" \
	grep -m 1 Unsafe_PutLong <(ptconvert calls --all java.core 2>/dev/null)
check "java: its handler had overwritten the ring" \
	says 0 'ring was overwritten' reported java.core '.streams[0].gaps[].reason'
check "java: the backtrace goes on through the interpreter" \
	says 0 'Unsafe_PutLong (\? )+JavaCalls::call_helper .*JavaMain' frames java.core

check "python: the fault is the one before faulthandler ran" says 0 'strlen.* 0x1234 registers$' \
	reported python.core '.first_fault | .function, .access, .check'
check "python: the way to it is shown" says 0 'ffi_call .*_PyEval_EvalFrameDefault .*Py_RunMain' \
	frames python.core
check "python: the copy of its bad pointer is not taken for an overwrite" \
	equal "$(reported python.core '.root_cause.kind == "overwrite"')" false

check "node: it aborts in the script's own function" says 0 ':.checkQuota ' reported node.core .abort.function
check "node: its callers are named from the perf map" says 0 'checkQuota .*takeRequests ' frames node.core

# aborts_as_logged NAME FUNCTION PREFIX: with the message that its log has after that prefix.
aborts_as_logged()
{
	equal "$(reported "$1.core" .abort.function)" "$2" &&
		grep -F "$3$(reported "$1.core" '.abort.message // "none"')" "$1.log"
}

# The functions of the goroutine that Go's own traceback has first, less the runtime's.
go_logged()
{
	sed -n '/^goroutine .*running/,/^created by/s/^\(main\.[a-z.0-9]*\)(.*/\1/p' go.log | xargs
}

check "go: the panic has its function and its message" aborts_as_logged go main.charge 'panic: '
check "go: the callers are those of its own traceback, and end at the goroutine's root" \
	says 0 "runtime.sigpanic[^ ]* $(go_logged) runtime.goexit[^ ]*\$" frames go.core
check "rust: a fixed message is shown" aborts_as_logged rust-unwrap ledger::first_debt ''
check "rust: a formatted message is shown" aborts_as_logged rust-index ledger::entry_at ''

# gdb cannot go on through generated code, nor past the roots of Go's stacks.
while read -r name program lost; do
	check "$name: gdb has the same callers in every thread" agrees_with_gdb "$name.core" "$program" "$lost"
	check "$name: there is no false finding" equal "$(reported "$name.core" .findings)" '[]'
done <<END
redis redis-server
python /usr/bin/python3
node /usr/bin/node 1
java /usr/lib/jvm/java-17-openjdk-amd64/bin/java [1-9]
go orders [0-9]
rust-unwrap ledger
rust-index ledger
END
check "the seven crashes have seven signatures" \
	equal "$(ptconvert report --json ./*.core 2>/dev/null | jq '.groups | length')" 7
