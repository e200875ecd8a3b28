"""Short forms of `python -m devtools.faults`, whose commands assert the guarantees themselves."""

import os

import pytest

from devtools.faults import crowd, damage, kills, secrets


def test_killed_writers_lose_no_commit_and_tear_none(tmp_path):
    assert kills.run(tmp_path, 8, seed=1)["steps committed"]


def test_processes_that_share_a_catalog_lose_no_update(tmp_path):
    assert crowd.run(tmp_path, 8, seed=1, rounds=4)["increments"] == 64


def test_damage_is_refused_and_found(tmp_path):
    assert damage.run(tmp_path, 10, seed=1)["catalog, a bit flipped: refused"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and limits")
def test_full_disks_and_read_only_folders_are_named_and_change_nothing(tmp_path):
    from devtools.faults import disks

    assert disks.run(tmp_path, 1, seed=1)


def test_a_planted_secret_shows_nowhere(tmp_path):
    assert secrets.run(tmp_path, 10, seed=1)["outputs searched: server"]
