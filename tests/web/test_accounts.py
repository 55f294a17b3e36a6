import json

import pytest

from casebase.errors import InputError
from cbr.web import accounts
from cbr.web.accounts import Accounts

# Written by version 0.1.0, whose hashes do not name their cost.
RELEASED = {
    "name": "kim",
    "role": "maintainer",
    "password": "a87f142c4647740b2e4449f2b21b497f$22e51321a977a85389db97f03d69a865c900a884578eb9136"
    "30f1c49f06dff77a6d385f48122a8c2ca75f7db58d0c5fef4242be074bf4d5a1a62fcaf6cd5f199",
    "tokens": ["6cf8bf4c618186764adcb3198f1c49268eab8ebf7f60ec6ccd102a339a5d65b5"],
}


@pytest.fixture
def users(tmp_path, monkeypatch):
    monkeypatch.setattr(accounts, "COST", "16:1:1")
    return Accounts(tmp_path / "plant.db")


def test_an_account_of_the_released_version_signs_in(users):
    users.path.write_text(json.dumps([RELEASED]))
    assert users.with_password("kim", "correct horse").role == "maintainer"
    assert users.with_password("kim", "wrong horse") is None
    assert users.with_token("cbr_NkmLD6CjkkfgZ8RX5qsf9jfu0QDxV8qRQxrb7Wg2dX8").name == "kim"


def test_a_hash_names_its_cost_and_outlives_a_change_of_it(users, monkeypatch):
    assert users.add("kim", "viewer", "correct horse").password.startswith("scrypt:16:1:1$")
    monkeypatch.setattr(accounts, "COST", "32:2:1")
    assert users.with_password("kim", "correct horse").name == "kim"
    assert users.with_password("kim", "wrong horse") is None
    assert users.set_password("kim", "another horse").password.startswith("scrypt:32:2:1$")


def test_nobody_signs_in_without_a_password(users):
    users.add("logger", "technician", None)
    assert users.with_password("logger", "") is None
    assert users.with_password("stranger", "") is None


@pytest.mark.parametrize("cost", ["", "16:1", "15:1:1", "-16:1:1", f"{2**40}:8:1"])
def test_a_damaged_cost_is_reported(users, cost):
    users.path.write_text(json.dumps([RELEASED | {"password": f"scrypt{cost and ':'}{cost}$a$b"}]))
    with pytest.raises(InputError, match="is damaged"):
        users.with_password("kim", "correct horse")
