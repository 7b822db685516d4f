"""No program that .ci/platforms runs can keep it waiting."""

import pytest

from tests.platforms import commands


def test_a_process_that_is_left_behind_is_killed():
    assert commands.run("sh", "-c", "echo before; (sleep 5; echo late) & echo after") == "before\nafter\n"


def test_one_that_has_left_the_group_is_not_waited_for(monkeypatch):
    monkeypatch.setattr(commands, "SECONDS_FOR_LAST_OUTPUT", 1)
    script = "setsid sh -c 'sleep 5; echo late' & sleep 0.5; echo done"
    assert commands.run("sh", "-c", script) == "done\n"


def test_a_command_that_hangs_is_named_with_its_output():
    with pytest.raises(SystemExit, match="started\n\nStill running after 1 s: sh -c"):
        commands.run("sh", "-c", "echo started; sleep 60", seconds=1)


def test_a_failure_gives_its_status():
    with pytest.raises(SystemExit, match="Failed with status 3"):
        commands.run("sh", "-c", "exit 3")
