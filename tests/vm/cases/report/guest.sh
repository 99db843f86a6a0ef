# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Leave a core of each crash that the report must explain.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

cp /out/crashes /out/throws /out/gzip /usr/bin
cp /out/lib*.so /lib
load
# A core holds all of each thread's stack.
# shellcheck disable=SC3045 # busybox has it
ulimit -s 256

while read -r scene; do
	core "$scene.core" ptsnap record -- crashes "$scene" </dev/null
done </out/scenes
core smash.core ptsnap record -- smash
core smash-again.core ptsnap record -- smash
core loop-again.core ptsnap record -m 4 -- crashes loop
core caught.core ptsnap record -- throws
core uncaught.core ptsnap record -- throws again
for way in rethrow noexcept future two-futures async terminate; do
	core $way.core ptsnap record -- throws $way
done
for scene in wrapped mutual assert deadlock; do
	core $scene-small.core ptsnap record -m 2 -- crashes $scene
done
core wrapped-large.core ptsnap record -m 512 -- crashes wrapped
core hijack-large.core ptsnap record -m 512 -- crashes hijack
core rethrow-large.core ptsnap record -m 512 -- throws rethrow
HANDLED=1 core deadlock-handled.core ptsnap record -- crashes deadlock
LEAST=1 core assert-other.core ptsnap record -- crashes assert
core walk32.core ptsnap record -m 256 -- walk32

# has_read PID BYTES
has_read()
{
	[ "$(sed -n 's/^rchar: //p' "/proc/$1/io")" -gt "$2" ]
}

# gzip branches several times for each byte, so these bytes wrap its ring many times.
ptsnap record -m 16 -- /usr/bin/gzip </dev/urandom >/dev/null &
eventually has_read $! 200000
kill -ABRT $!
wait $! 2>/dev/null
keep gzip.core

# The budget has room for the first thread alone.
set_parameter budget_mb 1
core untraced.core ptsnap record -m 128 -- crashes in-thread
HANDLED=1 core untraced-handled.core ptsnap record -m 128 -- crashes in-thread
SECOND=1 core untraced-other.core ptsnap record -m 128 -- crashes in-thread
