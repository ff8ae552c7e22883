"""The manual names only what the product has."""

import re

import pytest
from commands import ROOT
from typer.main import get_command

from wergate.cli.main import app
from wergate.pipeline.config.reference import reference_page

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
FILE_ENDINGS = ("json", "jsonl", "tflite", "safetensors", "txt", "csv", "py")

pytestmark = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def settings_by_section():
    sections = re.findall(r"^## `(\w+)`\n(.*?)(?=^## |\Z)", reference_page(), re.M | re.S)
    return {name: set(re.findall(r"^\| `([\w.]+)`", table, re.M)) for name, table in sections}


def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_commands_have_the_options_that_are_shown(page):
    commands = get_command(app).commands
    text = re.sub(r"\\\n|\n +(?=\[-)", " ", page.read_text())
    for name, rest in re.findall(r"(?:^|`|\$ |\| )wergate ([a-z][a-z-]+)([^`\n#]*)", text, re.M):
        if name in commands or " --" in rest:
            known = {option for parameter in commands[name].params for option in parameter.opts}
            assert set(re.findall(r"[ \[](--[a-z-]+)", rest)) <= known, f"wergate {name}{rest}"


def test_settings_exist(page):
    known = settings_by_section()
    known["corpus"].add("label_with")  # becomes `teacher` as the config is read
    named = rf"(?:`|--set[ =]'?)({'|'.join(known)})\.([a-z_.]+)"
    for section, name in re.findall(named, page.read_text()):
        assert name in known[section] or name in FILE_ENDINGS, f"{section}.{name}"


def test_scripts_exist(page):
    text = page.read_text()
    modules = re.findall(r"-m (benchmarks[\w.]+)", text)
    paths = re.findall(r"[ `]((?:benchmarks|kubeflow|examples|tests)/[\w/.-]*\w)", text)
    for path in paths + [f"{module.replace('.', '/')}.py" for module in modules]:
        assert (ROOT / path).exists(), path
