"""Markdown tables for the docs, and the marked places in a page that scripts fill with them."""

import re
from collections.abc import Iterable
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def markdown_table(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def rewrite(page: Path, section: str, text: str) -> None:
    """Replace all between `<!-- figures: SECTION -->` and the next `<!-- end -->`."""
    marked = re.compile(rf"(<!-- figures: {section} -->\n).*?(<!-- end -->)", re.DOTALL)
    rewritten, count = marked.subn(lambda m: f"{m[1]}{text}\n{m[2]}", page.read_text("utf-8"))
    if not count:
        raise ValueError(f"{page} has no place marked for {section}")
    page.write_text(rewritten, "utf-8")
    print(f"Rewrote {section} in {page}")
