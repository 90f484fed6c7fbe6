"""Commands that run until they are stopped."""

from contextlib import ExitStack, nullcontext

import click

from hivehub.cli.output import announce
from hivehub.cli.startup import in_home, open_home

port_option = click.option("--port", type=click.IntRange(1, 65535), help="Default: 8000, or the next free one.")
host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")


@click.command()
@port_option
def demo(port: int | None) -> None:
    """Start real MySQL and Hive with sample data, then serve."""
    from hivehub import services
    from hivehub.cli.sandbox import own_sandbox
    from hivehub.sandbox import sample_data

    with services.until_signalled(), services.only_server(), ExitStack() as cleanup:
        site = services.Site.choose("127.0.0.1", port)
        sandbox = own_sandbox()
        if sandbox.up(announce):
            cleanup.callback(sandbox.down)
        with announce("Loading the sample shop"):
            sample_data.load(sandbox.layout)
        open_home()
        from hivehub import demo, demo_mail

        login = demo.prepare(sandbox.layout, cleanup.enter_context(demo_mail.mail_server()))
        services.serve(site, announce, lambda: _greet(site.url, login))


@click.command()
@host_option
@port_option
@in_home
def serve(host: str, port: int | None) -> None:
    """Run the web server, a worker, the scheduler and a private Redis."""
    from django.conf import settings

    from hivehub import services

    with services.until_signalled(), services.only_server():
        site = services.Site.choose(host, port)
        services.serve(site, nullcontext if settings.LOG_FORMAT == "json" else announce, lambda: _greet(site.url))


def _greet(url: str, login: str = "") -> None:
    from accounts import first_admin
    from hivehub.upkeep.logs import say

    say(f"\nHiveHub is ready at {click.style(url, bold=True)}")
    if link := first_admin.link():
        say(f"Create the first admin with this link, which works once:\n  {url}{link}")
    say(f"{login}Press Ctrl-C to stop.\n")


@click.command()
@host_option
@port_option
@in_home
def web(host: str, port: int | None) -> None:
    """Run the web server alone."""
    from django import db

    from hivehub import services

    server = services.web_server(site := services.Site.choose(host, port), usual_processes=2)
    _greet(site.url)
    db.connections.close_all()  # before it forks
    server.work()


@click.command()
@click.option("--queue", "queues", multiple=True, default=["default"], show_default=True, help="May be repeated.")
@click.option("--slots", type=click.IntRange(1, 256), help="Steps at once. Default: HIVEHUB_WORKER_SLOTS, or 4.")
@in_home
def worker(queues: list[str], slots: int | None) -> None:
    """Run a worker alone."""
    from hivehub import services
    from hivehub.upkeep.logs import say

    services.check_redis()
    with services.until_signalled(), services.Supervised(services.workers(queues, slots)) as running:
        say(f"Working on queue {', '.join(queues)}. Press Ctrl-C to stop.")
        running.keep_alive()


@click.command()
@in_home
def scheduler() -> None:
    """Run the scheduler alone."""
    from hivehub import services
    from pipelines.engine.scheduler import tick_for_ever

    services.check_redis()
    with services.until_signalled():
        tick_for_ever()


COMMANDS = [demo, serve, web, worker, scheduler]
