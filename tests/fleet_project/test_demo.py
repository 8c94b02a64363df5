"""The demo in two languages."""

import shutil
import tomllib

import pytest

from fleet_project.demo.orders import means, wordings
from fleet_project.demo.props import PHRASES, Props
from fleet_project.demo.scripts import DAY, FURTHER, OPENING
from fleet_project.demo.stage import CASES, ERP_LISTS

ORDERS = [*OPENING, *DAY, *FURTHER]


@pytest.mark.parametrize("order", ORDERS)
def test_an_example_order_is_known_in_either_language_and_for_no_other(order):
    english, german = wordings(order)

    assert english == order != german
    assert german.partition(",")[0] == english.partition(",")[0]
    for words in (english, f"{german.lower()}."):
        assert [one for one in ORDERS if means(words, one)] == [order]


def test_the_files_go_into_german_and_back_and_keep_what_was_added(settings, tmp_path):
    settings.FLEET_HOME = settings.FLEET_STATE = home = tmp_path / "demo"
    shutil.copytree(settings.FLEET_STARTER_WORKSPACE, home / "agents")
    shutil.copytree(CASES, home / "agents", dirs_exist_ok=True)
    shutil.copytree(ERP_LISTS, home / "erp")
    files = {home / name: pairs for name, pairs in tomllib.loads(PHRASES.read_text()).items()}
    english = {path: path.read_text() for path in files}
    props = Props()

    settings.LANGUAGE_CODE = "de"
    props.translate()
    for path, pairs in files.items():
        assert [german for german in pairs.values() if german not in path.read_text()] == []
        path.write_text(f"{path.read_text()}Meins")

    settings.LANGUAGE_CODE = "en-gb"
    props.translate()
    for path, text in english.items():
        assert path.read_text() == f"{text}Meins"
