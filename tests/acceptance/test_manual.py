"""The manual's links lead somewhere, and its command lines are ones that `lncsift` takes."""

import re
import shlex
from itertools import takewhile

import pytest
import typer

from lncsift import __version__
from lncsift_cli.main import build_app
from tests.support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")])
BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")
OPERATORS = {"|", "&&", ";", ">"}
# The words after which `lncsift` is the program, and not the name of a secret or an image.
BEFORE_A_PROGRAM = {"", "--", "lncsift.sif", *OPERATORS}


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links():
    for page in PAGES:
        for target in re.findall(r'(?:\]\(|src=")([^)"]+)', prose(page)):
            if "://" not in target:
                yield page, target


def command_lines():
    for page in PAGES:
        scripts = [code for language, code in BLOCK.findall(page.read_text()) if language == "sh"]
        for line in "".join(scripts).replace("\\\n", "").splitlines():
            # A number suits an option of any type.
            words = ["", *shlex.split(re.sub(r"\$\w+", "1", line), comments=True)]
            for at, word in enumerate(words):
                if word == "lncsift" and words[at - 1] in BEFORE_A_PROGRAM:
                    arguments = list(takewhile(lambda each: each not in OPERATORS, words[at + 1 :]))
                    yield pytest.param(arguments, id=f"{page.name}: {' '.join(arguments)}")


def test_links_and_anchors_resolve():
    found, broken = list(links()), []
    for page, target in found:
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        if not path.exists() or (anchor and anchor not in anchors(path)):
            broken.append(f"{page.name}: {target}")
    assert found and not broken


def test_the_readme_lists_every_page():
    listed = {ROOT / target for page, target in links() if page == ROOT / "README.md"}
    assert set(ROOT.glob("docs/*.md")) <= listed


@pytest.fixture(scope="module")
def lncsift_command():
    return typer.main.get_command(build_app())


@pytest.mark.parametrize("arguments", list(command_lines()))
def test_command_line_parses(lncsift_command, arguments):
    command, name = lncsift_command, "lncsift"
    while hasattr(command, "commands"):
        name, *arguments = arguments
        command = command.commands[name]
    command.make_context(name, arguments)


def test_the_manual_names_this_release():
    text = "".join(page.read_text() for page in PAGES)
    assert set(re.findall(r"lncsift(?:-gpu)?:(\d[\d.]+)", text)) == {__version__}
    assert f"\n## {__version__}" in (ROOT / "CHANGELOG.md").read_text()
