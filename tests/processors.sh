#!/usr/bin/env bash
# processors.sh COMMAND COMMAND: each of two builds of spillway reads what the other has written.
set -euo pipefail
read -ra first <<<"$1"
read -ra second <<<"$2"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export LC_ALL=C

exchange() {
  local -n writer=$1 reader=$2
  local kind name
  for kind in urls integers random; do
    cmp <("${writer[@]}" gen --kind $kind --bytes 1MB) <("${reader[@]}" gen --kind $kind --bytes 1MB)
  done
  "${writer[@]}" gen --kind bed --bytes 8MB -o in
  sort -k1,1 -k2,2n in >sorted
  for name in out.{gz,bgz,deflate,bz2,xz,zst,lz4,snappy,lzo}; do
    "${writer[@]}" sort -k1,1 -k2,2n -D io.sort.mb=1 in -o "$name"
    "${reader[@]}" cat "$name" | cmp - sorted
  done
  "${writer[@]}" convert sorted out.seq
  "${reader[@]}" cat out.seq | cmp - sorted

  # A sort that cannot write its output leaves its runs, with their checksums and stored keys.
  local resumed=(sort '-k1,1' '-k2,2n' -D io.sort.mb=1 --resume saved in)
  if "${writer[@]}" "${resumed[@]}" >/dev/full 2>/dev/null; then false; fi
  "${reader[@]}" "${resumed[@]}" --stats stats 2>warnings | cmp - sorted
  grep -q '"resumed"' stats
  cmp warnings /dev/null
}

exchange first second
exchange second first
echo "processors: ${first[-1]} and ${second[-1]} read each other's files"
