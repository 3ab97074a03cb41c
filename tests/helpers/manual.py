"""The manual's pages, and the blocks of code in them."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from support import ROOT

PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
}
# The README's first screen quotes these files, by the words with which each quotation begins.
README_EXCERPTS = {"/orders/": "specs/shop.yaml", "class Input": "generated_skills/shop/order/cancel_order.py"}
# A block of data with no label is known by a key that it has.
KINDS_BY_KEY = {
    "yaml": {"overlay": "overlay", "scenarios": "scenarios", "repos": "hook"},
    "json": {"mcpServers": "servers", "request": "cases", "verdict": "verdicts"},
}


@dataclass(frozen=True)
class Block:
    """`label` follows the language on the fence: `output`, `diagram`, `title="FILE"` or `excerpt="FILE"`."""

    page: str
    line: int
    language: str
    label: str
    text: str

    @property
    def file(self):
        return self.label.split('"')[1]

    @property
    def commands(self):
        lines = re.sub(r"\\\n +", "", self.text).splitlines()
        return [line for line in lines if line and not line.startswith("#")]

    @property
    def kind(self):
        """What the block is, or None if nothing says."""
        if self.label:
            return self.label.partition("=")[0]
        if self.language == "sh" and self.page == "docs/measurements.md":
            return "benchmark"
        if self.language in ("sh", "python"):
            return self.language
        for key, kind in KINDS_BY_KEY.get(self.language, {}).items():
            if re.search(rf'^{key}:|"{key}":', self.text, re.MULTILINE):
                return kind
        return "overrides" if self.language == "yaml" else None


def blocks(page):
    """Every block of a page, whether fenced or indented, and however deep in a list."""
    found = []
    for token in MarkdownIt().parse(PAGES[page]):
        if token.type not in ("fence", "code_block"):
            continue
        language, _, label = token.info.partition(" ")
        for start, file in README_EXCERPTS.items():
            if page == "README.md" and token.content.startswith(start):
                label = f'excerpt="{file}"'
        found.append(Block(page, token.map[0] + 1, language, label, token.content))
    return found
