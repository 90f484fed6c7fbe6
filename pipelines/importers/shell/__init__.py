"""Reads shell scripts on paper. Nothing here starts a program or opens a file."""
