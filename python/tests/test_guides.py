"""The Python examples of the README and the guides.

A page's `pycon` blocks are one session, and a `polydat` block that has a name is that file.
"""

import doctest
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GUIDES = sorted(ROOT.glob("guides/**/*.md"))
PAGES = [page for page in [ROOT / "README.md", *GUIDES] if "```py" in page.read_text("utf-8")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_print_what_the_page_says(page: Path, request: pytest.FixtureRequest) -> None:
    blocks = re.findall(r"^```(\w*) ?(.*?)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    assert all(language != "python" for language, _, _ in blocks), "write it as a session, in a `pycon` block"
    for _, name, text in blocks:
        if name:
            Path(name).write_text(text, "utf-8")
    session = "\n".join(text for language, _, text in blocks if language == "pycon")
    names = {"spark": request.getfixturevalue("spark")} if "spark.read" in session else {}
    test = doctest.DocTestParser().get_doctest(session, names, page.name, str(page), 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test)
    assert outcome.attempted > 0
    assert outcome.failed == 0
