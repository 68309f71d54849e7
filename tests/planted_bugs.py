"""Shows that the tests can fail: plants one bug at a time, and expects a test to catch it.

It edits the sources in place and puts them back. Run it after ./dev test, with no build going on.
"""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"


@dataclass(frozen=True)
class Bug:
    source: str  # In libsort.
    right: str
    wrong: str
    program: str
    tests: str = "*"


BUGS = {
    "ring-wraps-late": Bug(
        "engine/buffer/ring.cc", "capacity_ - used_bytes(), capacity_ - written_ % capacity_)",
        "capacity_ - used_bytes(), capacity_ - written_ % capacity_ + sizeof(Entry))",
        "parts_test"),
    "spill-freed-early": Bug(
        "engine/buffer/ring.cc", "  sealed_ = written_;", "  released_ = sealed_ = written_;",
        "engine_test"),
    "last-record-dropped": Bug(
        "records/record_reader.cc", "    append({&framing.terminator, 1});",
        "    size_ = pending().rfind(framing.terminator) + 1;", "sort_test", "SortCommand.*"),
    "unstable-merge": Bug(
        "engine/merge/merger.cc", "std::min(rising, losers_[at])", "std::max(rising, losers_[at])",
        "engine_test"),
    "unstable-round": Bug(
        "engine/merge/packed_merger.cc", "a.input < b.input", "a.input > b.input", "sort_test",
        "Packed.*"),
    "packed-after-plain": Bug(
        "engine/buffer/chunk_sorter.h", "if (!schema_.is_total()) packs_ = false;", "",
        "sort_test", "Packed.*"),
    "leading-zero-packed": Bug(
        "keys/plain_integers.h", "[has_minus] != '0'", "[has_minus] != 'x'", "parts_test",
        "Packing.*"),
    "shared-cut-misplaced": Bug(
        "engine/merge/sorted_input.cc", "return known - 1;", "return known;", "engine_test"),
    "shared-word-taken-for-equal": Bug(
        "keys/byte_order.h", "(ends_column(x_word ^ flip_) ? 0 : 1)", "0", "engine_test"),
    "hash-trusted": Bug(
        "engine/buffer/repeat_cache.cc", "== tag_of(hash) && is_copy_of(copy, record))",
        "== tag_of(hash))", "engine_test", "SeenRecords.*"),
    "later-repeat-kept": Bug(
        "engine/buffer/seen_records.cc", "> kMostNote / 2", "> kMostNote", "engine_test",
        "SeenRecords.*"),
    "range-edge-kept-whole": Bug(
        "engine/run_import.cc", "records = records.subspan(count_before(records, lower));", "",
        "task_commands_test", "Spread.Ranges*"),
    "key-in-two-shards": Bug(
        "engine/key_sampler.cc", "sample.key.assign_key(", "sample.key.assign(",
        "task_commands_test", "Spread.RowsOfOneKey*"),
    "run-checksum-skipped": Bug(
        "engine/spill/run_format.cc", "if (header.checksum != frame_checksum(",
        "if (header.checksum == 0 && 0 != frame_checksum(", "faults_test", "Simulation.*"),
    "ifile-checksum-skipped": Bug(
        "formats/hadoop/ifile.cc", " || from_big_endian(bytes) != crc_", "", "hadoop_test"),
    "short-transfer-accepted": Bug(
        "io/io.cc", "return rest_.size > 0 &&", "return false &&", "faults_test",
        "Simulation.*"),
    "last-write-unchecked": Bug(
        "io/write_behind.h", "each.transfer.wait();", "each.transfer.settle();", "faults_test",
        "*/write"),
    "output-not-synced": Bug(
        "io/output_file.cc",
        "  if (options_.sync) file_.sync();\n  if (method_ == Method::straight)",
        "  if (method_ == Method::straight)", "faults_test", "Simulation.*"),
    "run-listed-before-synced": Bug(
        "query/resume/journal.cc", "file->file().sync();", "std::ignore = file;", "faults_test",
        "Simulation.*"),
    "changed-input-resumed": Bug(
        "query/resume/journal.cc", "was.value != is.value", "false", "sort_test", "Resume.*"),
    "space-not-reserved": Bug(
        "io/output_file.cc", "reserve_space(target, size);", "reserve_space(target, 0);",
        "sort_test", "Harsh.Space*"),
    "negative-key-not-flipped": Bug(
        "keys/cell_numbers.cc", "(2 * pairs + go_on) ^ flip", "2 * pairs + go_on", "parts_test"),
    "quote-forgotten-between-blocks": Bug(
        "records/quote_scanner.cc", "open = 0 - (inside >> kLast);", "open = 0;", "parts_test"),
    "evicted-groups-lost": Bug(
        "query/operators/group_table.cc", "batch.evicted.push_back(take_groups(partition));",
        "take_groups(partition);", "engine_test", "ThreadedTables.*"),
    "folded-count-lost": Bug(
        "query/operators/summary.cc", "heads[0][1] + heads[1][1]", "heads[0][1]", "sort_test",
        "Results.*:Binder.*"),
    "null-offset-ignored": Bug(
        "formats/arrow/row_format.cc", "is_null(array.offset + first + i)", "is_null(first + i)",
        "api_test", "*Arrow*"),
}


def build(*targets: str) -> None:
    subprocess.run(["cmake", "--build", BUILD, "--target", *targets], check=True,
                   stdout=subprocess.DEVNULL)


def catcher(bug: Bug) -> str | None:
    """The test that failed or crashed."""
    path = ROOT / "libsort" / bug.source
    original = path.read_text()
    if original.count(bug.right) != 1:
        sys.exit(f"{path} no longer has '{bug.right}' once; plant the bug somewhere else")
    try:
        path.write_text(original.replace(bug.right, bug.wrong))
        build(bug.program)
    finally:
        path.write_text(original)
    done = subprocess.run(["timeout", "300", BUILD / "bin" / bug.program, "--gtest_fail_fast",
                           f"--gtest_filter={bug.tests}"],
                          capture_output=True, text=True, errors="replace")
    if done.returncode == 0:
        return None
    failed = re.findall(r"\[  FAILED  \] ([^\s,]+)", done.stdout)
    return str(failed[0] if failed else re.findall(r"\[ RUN      \] (\S+)", done.stdout)[-1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default all: {', '.join(BUGS)}")
    bugs = {name: BUGS[name] for name in parser.parse_args().names or BUGS}
    missed = 0
    try:
        for name, bug in bugs.items():
            test = catcher(bug)
            print(f"{name}: {test or 'NOT CAUGHT'}", flush=True)
            missed += test is None
    finally:
        build("all")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
