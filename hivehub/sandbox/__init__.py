"""Installs and runs real MySQL and Hive for the demo and the tests. Imports no Django."""
