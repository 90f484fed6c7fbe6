"""Keeping a HiveHub running: logs, metrics, checks, backups, keys and upgrades."""
