"""A module for each first part of a path, named after it. It is loaded when such a path is first asked for."""
