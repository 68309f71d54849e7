"""Checks the manual against the programs.

- Each `console` block runs, in a directory that its page shares, and must print what it shows. A
  `cat FILE` of a file that does not exist yet makes it. In what is shown, `...` is any text.
- An `sh` block needs more than a test has, so its `spillway` commands must only have real options.
- Each link within the project must lead to a file, and to a heading if it names one.

Usage: manual_test.py DIRECTORY_OF_SPILLWAY [PAGE...]
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
COMMAND = re.compile(r"\bspillway ([a-z]+) ((?:.*\\\n)*[^|#\n]*)")
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")


def bash(command: str, directory: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=directory, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)


def check_session(block: str, directory: str) -> Iterator[str]:
    for command, shown in STEP.findall(block):
        if re.fullmatch(r"cat [\w./-]+", command):
            file = Path(directory, command.removeprefix("cat "))
            if not file.exists() and shown and file.parent.exists():
                file.write_text(shown, encoding="utf-8")
                continue
        done = bash(command, directory)
        pattern = ".*".join(map(re.escape, shown.replace("...\n", "...").split("...")))
        shows_failure = re.search(r"^(spillway[ a-z]*|sort): ", shown, re.MULTILINE)
        if (not re.fullmatch(pattern, done.stdout, re.DOTALL)
                or (done.returncode != 0 and not shows_failure)):
            yield (f"$ {command}\nends with {done.returncode} and prints:\n{done.stdout}"
                   f"and not:\n{shown}")


def check_options(block: str, directory: str) -> Iterator[str]:
    for name, words in COMMAND.findall(block):
        known = bash(f"spillway help {name}", directory)
        own_words = re.sub(r"'[^']*'|\"[^\"]*\"| -- .*", "", words)
        for option in ["", *re.findall(r"(?<!\S)--[a-z][a-z0-9-]*", own_words)]:
            if known.returncode != 0 or option not in known.stdout:
                yield f"spillway {name} has no option {option}"


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check_page(page: Path) -> Iterator[str]:
    text = page.read_text("utf-8")
    has_parquet = shutil.which("spillway-parquet") is not None
    with tempfile.TemporaryDirectory() as directory:
        for language, block in BLOCK.findall(text):
            if language == "console" and "parquet" in block and not has_parquet:
                print(f"{page.name}: skipped a block that needs spillway-parquet")
            elif language == "console":
                yield from check_session(block, directory)
            elif language == "sh":
                yield from check_options(block, directory)
    for name, anchor in LINK.findall(BLOCK.sub("", text)):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"the link to {name}#{anchor} leads nowhere"


def main(programs: str, *names: str) -> int:
    os.environ.update(LC_ALL="C", PATH=f"{Path(programs).resolve()}:{os.environ['PATH']}")
    pages = [Path(name) for name in names] or [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    problems = [f"{page.name}: {problem}" for page in pages for problem in check_page(page)]
    print(*problems, sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
