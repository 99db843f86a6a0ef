# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# How many values are recovered and how many causes named, and what that costs.

# shellcheck source=tests/vm/cases/values/recovery.sh
(cd "$DIR" && . "$CASE/recovery.sh")
# shellcheck source=tests/vm/cases/causes/verdict.sh
. "$TOP/tests/vm/cases/causes/verdict.sh"

mapfile -t kernel_scenes < <(grep -o 'SCENE([a-z_]*)' "$BUGS" | sed 's/.*(\(.*\))/\1/' | grep -vx name)
programs=(causes causes-O0 causes-objects causes-unseen)
for scene in "${kernel_scenes[@]}"; do
	crash_in "$DIR/$scene" "$scene" "${programs[@]}"
	echo "kernel $scene $(verdict "$scene" "$DIR/$scene/panic.elf" --elf "$DIR/$scene/ptsnap_bugs.ko")" >>"$DIR/verdicts"
	rm "$DIR/$scene/panic.elf"
	programs=()
done

cd "$DIR/${kernel_scenes[0]}" || exit
for program in causes causes-O0 causes-objects causes-unseen; do
	for scene in $("./$program"); do
		result=$(verdict "$scene" "$program-$scene.core")
		[[ $result != none || -n $(guilty_lines "$scene") ]] && echo "$program $scene $result"
	done
done >>../verdicts
awk '{ all[$1]++; right[$1] += $3 == "right" } $3 != "right" { print "# " $0 }
	END { for (set in all) printf "# %s: the guilty line in %d of %d\n", set, right[set], all[set] }' ../verdicts

# share PATTERN: the percentage of those crashes whose guilty line is named.
share()
{
	awk -v sets="$1" '$1 ~ sets { all++; right += $3 == "right" } END { print int(100 * right / all) }' ../verdicts
}

check "no wrong line is named" equal "$(grep wrong ../verdicts)" ""
check "the guilty line is named in three quarters of the crashes" within 75 "$(share .)" 100
check "and in three quarters of those that the rules were not made from" within 75 "$(share unseen)" 100

# cpu_time COMMAND...: in milliseconds, the least of three runs.
cpu_time()
{
	local TIMEFORMAT='%3U %3S'

	for _ in 1 2 3; do
		{ time "$@" >/dev/null 2>&1; } 2>&1
	done | awk '{ print int(1000 * ($1 + $2)) }' | sort -n | head -n 1
}

for core in causes-*.core; do
	echo "$(cpu_time ptconvert report "$core") $(cpu_time plain-report "$core") $core"
done | awk '{ printf "%.1f %s\n", $1 / $2, $3 }' | sort -n >../ratios
echo "# A report with its root cause, against one without: median $(awk '{ all[NR] = $1 } END { print all[int(NR / 2)] }' ../ratios)," \
	"most $(tail -n 1 ../ratios)"
check "a root cause makes no report take over five times as long" equal "$(awk '$1 > 5' ../ratios)" ""

# shellcheck source=tests/vm/cases/values/replay.sh
. "$CASE/replay.sh"
