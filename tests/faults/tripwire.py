"""Loaded into a real worker, which then halts at the boundary that a test names, for the test to strike there."""

import os
import time
from contextlib import suppress

from celery.signals import task_postrun, worker_process_init

from hivehub.home import home

INTO_HIVE = ("planning", "copying", "verifying", "publishing", "intent stored", "first change", "changed", "recorded")
INTO_MYSQL = ("planning", "copying", "publishing", "changed")


def wire(boundary):
    return home() / f"halt at {boundary}"


def halted():
    """Exists for as long as the worker is to stay where it is."""
    return home() / "halted"


def idle(pid):
    return home() / f"idle {pid}"


@task_postrun.connect
def _show_idle(**details):
    idle(os.getpid()).touch()


def _reach(boundary):
    with suppress(FileNotFoundError):
        wire(boundary).rename(halted())
        while halted().exists():
            time.sleep(0.01)


def _follow(owner, method, action):
    original = getattr(owner, method)

    def followed(*arguments, **options):
        result = original(*arguments, **options)
        action(*arguments)
        return result

    setattr(owner, method, followed)


@worker_process_init.connect
def lay(**details):
    from connections.connectors.hive.session import Session
    from connections.connectors.mysql.writer import Writer
    from connections.connectors.storage.folder import Folder
    from pipelines.engine.targets import TransferRecord, TransferReport

    published = TransferRecord.published

    def recording(*arguments):
        _reach("changed")
        published(*arguments)
        _reach("recorded")

    def after_statement(session, sql, monitor=None, *more):
        if isinstance(monitor, TransferRecord) and monitor._context.must_finish and "TEMPORARY" not in sql:
            _reach("first change")

    TransferRecord.published = recording
    _follow(TransferReport, "phase", lambda report, name: _reach(name))
    _follow(TransferRecord, "will_publish", lambda *arguments: _reach("intent stored"))
    _follow(Session, "execute", after_statement)
    _follow(Folder, "move", lambda *arguments: _reach("first change"))
    _follow(Writer, "commit", lambda writer: _reach("changed"))
