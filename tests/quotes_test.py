"""A block of code that follows a link to an example is taken from that example."""

import re
import textwrap
import unittest
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
QUOTE = re.compile(r"\]\((examples/[^)]+)\):\n\n```\w+\n(.*?)```", re.DOTALL)


def is_quoted(block: str, source: str) -> bool:
    return any(textwrap.indent(block, indent) in source for indent in ("", "  ", "    "))


class Quotes(unittest.TestCase):
    def test_each_example_is_quoted_as_it_is(self) -> None:
        quoted = set()
        for page in DOCS.glob("*.md"):
            for name, block in QUOTE.findall(page.read_text(encoding="utf-8")):
                quoted.add(DOCS / name)
                self.assertTrue(is_quoted(block, (DOCS / name).read_text(encoding="utf-8")), name)
        self.assertEqual(quoted, set((DOCS / "examples").glob("*.[chp]*")))


if __name__ == "__main__":
    unittest.main()
