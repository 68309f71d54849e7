#!/usr/bin/env bash
# scale.sh [CASE...]: sorts at the sizes where 32 bits overflow, and at ten times the benchmark's.
# Needs a build, 8 GiB of memory, and 25 GB in $TMPDIR. The cases are buffer, run, records and tenfold.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
PATH=$root/build/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export LC_ALL=C

# sort_random BYTES OPTION...: generates the input twice, so that it never lies on the disk.
sort_random() {
  local generate=(spillway gen --kind random --bytes "$1")
  "${generate[@]}" |
    /usr/bin/time -f "$1: %e s, %U + %S s of CPU, %M KiB" spillway sort -T . --stats stats "${@:2}" |
    spillway validate --against <("${generate[@]}") -
}

# expect CONDITION: in Python, about the `stats` of the last sort.
expect() { python3 -c "import json; stats = json.load(open('stats')); assert $1, stats"; }

case_buffer() {
  sort_random 4500MB -S 7G -D io.sort.spill.percent=1
  expect "not stats['spills']"
}

case_run() {
  sort_random 5500MB -S 7G -D io.sort.mb=5500 -D io.sort.spill.percent=0.95
  expect "stats['spills'][0]['stored_bytes'] > 2**32"
}

case_records() {
  local count=$((2 ** 31 + 1000))
  head -n "$count" <(yes $'b\n\na') | spillway sort -S 1G -T . --stats stats |
    cmp - <(for line in '' a b; do head -n $((count / 3)) <(yes "$line"); done)
  expect "stats['counters']['SPILLED_RECORDS'] > 2**30"
}

case_tenfold() {
  for size in 2GB 20GB; do
    sort_random "$size" -S 256M
    expect "stats['peak_rss_bytes'] <= 2**28"
  done
}

(($# > 0)) || set -- buffer run records tenfold
for name; do
  echo "scale: $name"
  "case_$name"
done
