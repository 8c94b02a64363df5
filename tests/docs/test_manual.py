"""The manual's links lead somewhere, and it knows every command, flag, setting and tool."""

import ast
import re
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class
from markdown_it import MarkdownIt

from agents_app.backups.archive import BackupConfig
from agents_app.management.base import FleetCommand
from agents_app.tools import registry
from fleet_project.config import Config
from gate_app.erp.business_central.door import Config as BusinessCentral
from gate_app.erp.tryton.connection import Config as Tryton
from gate_app.m365.config import Config as Microsoft
from relay_app.config import RelayConfig

ROOT = Path(__file__).parents[2]
APPS = ["agents_app", "gate_app", "relay_app", "fleet_project"]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
REFERENCE = (ROOT / "docs/reference.md").read_text()


def name_of(page):
    return str(page.relative_to(ROOT))


def links_in(page):
    for block in MarkdownIt("commonmark").enable("table").parse(page.read_text()):
        for token in block.children or []:
            target = token.attrGet("href") or token.attrGet("src")
            if target and not target.startswith("https://"):
                yield target


def anchors_in(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def flags_of(parser):
    for action in parser._actions:
        yield from action.option_strings
        if isinstance(action.choices, dict):
            for step in action.choices.values():
                yield from flags_of(step) if hasattr(step, "_actions") else []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_each_link_leads_to_a_file_and_its_heading(page):
    for link in links_in(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_in(target), link


def test_each_page_that_the_code_names_exists():
    files = [*ROOT.glob("*_app/**/*.py"), *ROOT.glob("fleet_project/**/*.p[yo]")]
    files += [*ROOT.glob("templates/**/*.html"), *ROOT.glob("scripts/*")]
    named = {name for file in files for name in re.findall(r"docs/[\w/-]+\.md", file.read_text())}
    assert "docs/connections.md" in named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links_in(PAGES[0])}
    assert set(PAGES[1:]) - linked == set()


def test_the_reference_has_every_command_with_its_flags():
    common = set(flags_of(FleetCommand().create_parser("fleet", "any")))
    own = {name: app for name, app in get_commands().items() if app.endswith(("_app", "_project"))}
    for name in own.keys() - {"migrate", "runserver"}:
        rows = "".join(re.findall(rf"^\|.*`fleet {name}\b.*", REFERENCE, re.MULTILINE))
        parser = load_command_class(own[name], name).create_parser("fleet", name)
        assert rows, name
        assert [flag for flag in set(flags_of(parser)) - common if flag not in rows] == [], name


def test_the_manual_has_every_setting_and_no_other():
    known = {
        f"{config.model_config['env_prefix']}{field}".upper()
        for config in [Config, BackupConfig, RelayConfig, Microsoft, BusinessCentral, Tryton]
        for field in config.model_fields
    }
    assert set(re.findall(r"\bFLEET_\w+", MANUAL)) == known - {"FLEET_DEMO"} | {"FLEET_HOME"}


def test_the_manual_has_every_tool():
    names = [tool.name for tool in registry._tools]
    assert "ask_owner" in names
    assert [name for name in names if not re.search(rf"`{name}[`(]", MANUAL)] == []


def code_map():
    """The architecture's tables, as {app: {package: text}}."""
    page = (ROOT / "docs/architecture.md").read_text()
    tables = re.findall(r"^\| `(\w+)` \| Where to start \|\n.*\n((?:\|.*\n)+)", page, re.M)
    return {app: dict(re.findall(r"^\| `(\S+)` \| (.*) \|$", rows, re.M)) for app, rows in tables}


@pytest.mark.parametrize("app", APPS)
def test_the_architecture_names_every_package(app):
    packages = {path.parent.name for path in (ROOT / app).glob("*/__init__.py")}
    assert packages - set(code_map()[app]) <= {"management", "migrations", "models"}


@pytest.mark.parametrize("app", APPS)
def test_each_package_and_module_that_the_architecture_names_exists(app):
    for package, text in code_map()[app].items():
        assert (ROOT / app / package).is_dir(), package
        for name in set(re.findall(r"`(\w+)`", text)) - {"fleet"}:
            path = ROOT / app / package / name
            assert path.is_dir() or path.with_suffix(".py").exists(), path


@pytest.mark.parametrize("app", APPS)
def test_every_module_has_a_docstring(app):
    files = [file for file in (ROOT / app).rglob("*.py") if file.parent.name != "migrations"]
    modules = {name_of(file): ast.parse(file.read_text()) for file in files}
    assert modules
    assert [
        name for name, tree in modules.items() if tree.body and not ast.get_docstring(tree)
    ] == []
