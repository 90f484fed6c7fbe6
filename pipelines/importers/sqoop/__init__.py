"""Turns Sqoop commands into a Pipeline. `commands` needs no Django, so that a remote client can use it."""
