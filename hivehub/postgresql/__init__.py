"""A database backend for Django, which looks for the module `base`."""
