"""The manual hangs together, and names every command."""

import re

import click
import pytest

from gateway.cli import main
from tests.support.shop import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


def test_the_readme_leads_to_each_page():
    linked = set(re.findall(r"docs/([\w.]+\.md)", PAGES[0].read_text("utf-8")))
    assert linked == {page.name for page in PAGES[1:]}


def commands(group, path=()):
    for name, command in group.commands.items():
        yield " ".join((*path, name)), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def test_the_interface_names_each_command_and_flag():
    lines = (ROOT / "docs/interface.md").read_text("utf-8").splitlines()
    for name, command in commands(main):
        told = " ".join(line for line in lines if re.match(rf"\| (?:`[^`]*`, )?`{name}\b", line))
        assert told, name
        for option in command.params:
            if isinstance(option, click.Option) and option.name != "config":
                assert any(flag in told for flag in option.opts), f"{name} {option.opts}"
