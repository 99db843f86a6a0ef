# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Real programs, each single-stepped on the host from some moment of its work.

JUDGE=$TOP/build/tests/judge

# score NAME MILLISECONDS COMMAND...
score()
{
	"$JUDGE/step-to-core" -n 110000 -d "$2" "$1" "${@:3}" >/dev/null &&
		"$JUDGE/score-values" "$1.core" "$1.truth" >"$1.score"
	check "$1 is stepped and scored" test -s "$1.score"
	rm -f "$1.truth"
}

cat /usr/include/*.h /usr/include/linux/*.h >text
score python 700 python3 -c 'import json, re
while True:
    text = json.dumps([{"name": "user%d" % i, "n": i * 37} for i in range(12)])
    re.findall(r"\w+", text)
    sorted(json.loads(text), key=lambda row: row["name"])'
# shellcheck disable=SC2016 # these are programs
{
	score perl 200 perl -e 'while (1) { my %h; $h{"k$_"} = [split /,/, "a,b,$_"] for 1..20;
		my $s = join ",", sort keys %h; $s =~ s/k(\d+)/$1/g }'
	score bash 200 bash -c 'while :; do x="a b $RANDOM"; for w in $x; do echo "${w//a/b}"; done; done'
	score jq 200 jq -n 'range(1e9) | {name: "user\(.)", n: [., . * 37]} | tojson | fromjson | .name'
}
score gzip 100 gzip -9 -c text text text text
score cc1plus 300 "$(c++ -print-prog-name=cc1plus)" -quiet -O2 -D_GNU_SOURCE \
	-imultiarch "$(cc -print-multiarch)" "$TOP/tests/programs/causes/objects.cc" -o /dev/null
score xz-threads 300 xz -T3 -1 -c text text text text text text text text

# shellcheck disable=SC2016 # it is awk's
awk '
function share(key) { return 100 * (v[key ".certain"] + v[key ".likely"]) / v[key ".asked"] }
function row() {
	printf "# %-11s registers %3.0f %3.0f %3.0f%%, memory %2.0f%%, %4.2f million a second, %d bytes each\n", name,
		share("registers.1k"), share("registers.10k"), share("registers.100k"), share("memory.100k"),
		v["steps"] / v["microseconds"], v["bytes"] / v["steps"]
	programs++; near += share("registers.1k"); middle += share("registers.10k"); far += share("registers.100k")
}
function wrong(key) { return 100 * sum[key ".all.wrong_likely"] / (sum[key ".all.wrong_likely"] + sum[key ".all.likely"]) }
FNR == 1 { if (name) row(); name = FILENAME; gsub(/^\.\/|\.score/, "", name) }
{ v[$1] = $2; sum[$1] += $2 }
/all.wrong_certain/ { certain += $2 }
END {
	row()
	printf "# Mean: registers %.0f %.0f %.0f%%; %.2f million a second, %d bytes each\n", near / programs,
		middle / programs, far / programs, sum["steps"] / sum["microseconds"], sum["bytes"] / sum["steps"]
	printf "# Wrong of those likely: registers %.4f%%, memory %.4f%%, other memory %.4f%%\n",
		wrong("registers"), wrong("memory"), wrong("other_memory")
	print certain, int(1000 * wrong("registers")), int(1000 * wrong("memory")), int(1000 * wrong("other_memory")) >"wrong"
}' ./*.score

read -r certain registers memory other <wrong
check "no value that is certain is wrong" equal "$certain" 0
check "under 0.1% of the likely registers are wrong" within 0 "$registers" 99
check "and of the likely memory that instructions touch" within 0 "$memory" 99
check "and of the rest" within 0 "$other" 99
