"""Jinja templates and expressions in a Pipeline."""
