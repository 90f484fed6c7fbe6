from types import SimpleNamespace

import pytest
from django import db

from pipelines.engine import presence, scheduler


def test_workers_get_time_to_beat_after_the_database_was_away(state, monkeypatch):
    clock, reaped = SimpleNamespace(now=0), []

    def sleep(seconds):
        clock.now += seconds

    def needs_the_database():
        if 1 < clock.now < 60:
            raise db.OperationalError

    def reap():
        reaped.append(clock.now)
        if clock.now > 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(scheduler, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=sleep))
    monkeypatch.setattr(scheduler, "reap", reap)
    monkeypatch.setattr(scheduler, "CHORES", {needs_the_database: 3, reap: 4})
    monkeypatch.setattr(presence, "keep_reporting", lambda role: None)
    with pytest.raises(KeyboardInterrupt):
        scheduler.tick_for_ever()
    assert reaped[0] == 0 and 70 < reaped[1] < 80
