"""Backups, keys, cleaning and the doctor."""

from dataclasses import asdict
from pathlib import Path

import click

from connections.connectors.errors import Problem
from hivehub.cli.output import announce, harmless, json_option, mark, print_json
from hivehub.cli.startup import actor, in_home, open_home, opening

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("destination", type=click.Path(path_type=Path), required=False)
@click.option("--without-keys", is_flag=True, help="Leave out the keys that open the stored secrets.")
def backup(destination: Path | None, without_keys: bool) -> None:
    """Write all state to one file, while HiveHub runs. By default it goes into the home's backups folder."""
    with opening(), announce("Backing up"):
        from hivehub.upkeep import backup

        path, manifest = backup.take(destination, not without_keys, actor())
    click.echo(path)
    keys = "the keys to every stored secret, so guard it" if manifest.has_keys else "no keys, so keep those too"
    click.echo(f"It holds {keys}.", err=True)


@click.command()
@click.argument("file", type=_FILE)
@click.option("--keys", "key_file", type=_FILE, help="The old keys.json, for a backup without keys.")
@click.option("--despite-lost-keys", is_flag=True, help="Restore even if the secrets cannot be opened.")
def restore(file: Path, key_file: Path | None, despite_lost_keys: bool) -> None:
    """Load a backup into an empty home, which then starts paused."""
    with opening():
        from hivehub.upkeep import restore, upgrade

        with upgrade.alone(), announce("Restoring"):
            manifest = restore.restore(file, key_file, despite_lost_keys, actor())
    pipelines, runs = (manifest.tables[f"pipelines.{name}"].rows for name in ("pipeline", "run"))
    click.echo(f"Restored {pipelines:,} Pipeline(s) and {runs:,} Run(s), as of {manifest.taken_at:%Y-%m-%d %H:%M %Z}.")
    click.echo("All are paused. Once the HiveHub that they came from has stopped for good, run `hivehub resume`.")


@click.command()
@in_home
def resume() -> None:
    """After a restore, start the schedules, the sweep and retention again."""
    from pipelines.engine import restoring

    pipelines = restoring.resume(actor())
    click.echo(f"Resumed {len(pipelines):,} Pipeline(s), the sweep and retention.")
    if catching_up := [pipeline.name for pipeline in pipelines if pipeline.definition.catchup]:
        click.echo(f"These now catch up on every interval since the backup: {', '.join(catching_up)}.")


@click.command("rotate-key")
@click.option("--forget-old", is_flag=True, help="Only delete the older keys, if nothing needs them.")
@click.option("--print-key", is_flag=True, help="Only print a new key, for HIVEHUB_ENCRYPTION_KEYS.")
def rotate_key(forget_old: bool, print_key: bool) -> None:
    """Encrypt every stored secret with a new key, while HiveHub runs. If it is stopped, run it again."""
    if print_key:
        from cryptography.fernet import Fernet

        click.echo(Fernet.generate_key())
        return
    open_home()
    from django.conf import settings

    from hivehub.upkeep import rotation

    if forget_old:
        count = rotation.forget_old(actor())
        done = "can be removed from HIVEHUB_ENCRYPTION_KEYS" if settings.ENCRYPTION_KEYS else "deleted"
        click.echo(f"{count} older key(s) {done}.")
        return
    with announce("Rotating the key"):
        count = rotation.rotate(actor())
    click.echo(f"Encrypted {count:,} value(s) anew. The older keys stay until `hivehub rotate-key --forget-old`.")


@click.command()
@click.option("--unused", "hive", metavar="CONNECTION", help="Only list the table folders that this Hive does not use.")
@click.option("--delete", is_flag=True, help="With --unused: have them deleted in a day.")
@in_home
def sweep(hive: str | None, delete: bool) -> None:
    """Apply retention and delete leftover folders now, as HiveHub does by itself."""
    from connections.connectors.hive.server import HiveServer2
    from connections.models import connector_named
    from hivehub.upkeep import checks
    from pipelines.engine import chores, retention, strays, sweep
    from pipelines.models import Installation

    if delete and not hive:
        raise click.UsageError("--delete goes with --unused.")
    if Installation.own().restored_from and (delete or not hive):
        raise Problem("This HiveHub is paused by a restore, so it deletes nothing. Run `hivehub resume` first.")
    if hive:
        with announce("Asking Hive about every table"):
            folders = strays.unused_table_folders(connector_named(hive, HiveServer2), delete)
        click.echo("".join(f"{folder}\n" for folder in folders), nl=False)
        click.echo(f"{len(folders):,} unused folder(s){' will go in a day' * delete}.", err=True)
        return
    with announce("Sweeping"):
        chores.make_due(chores.STRAYS)
        sweep.sweep()
        removed = retention.prune()
    click.echo(f"Removed {removed['Runs']:,} Run(s) and {removed['logs']:,} piece(s) of logs.")
    click.echo(checks.QUICK["Sweep"]()[1])


@click.command()
@click.option("--connections", is_flag=True, help="Also run every Connection's Test, which posts to webhooks.")
@json_option
def doctor(connections: bool, as_json: bool) -> None:
    """Say what is wrong, and what to do about it. Exits with 1 if there is a problem."""
    with opening():
        from hivehub.upkeep import doctor

    findings = []
    for finding in doctor.examine(connections):
        findings.append(finding)
        if not as_json:
            click.echo(f"{mark(finding.status)} {finding.check:<12} {harmless(finding.text)}")
    if as_json:
        print_json(list(map(asdict, findings)))
    raise SystemExit(any(finding.verdict == "problem" for finding in findings))


COMMANDS = [backup, restore, resume, rotate_key, sweep, doctor]
