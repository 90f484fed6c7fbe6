"""HiveHub: settings, wiring and the command line."""
