"""A transfer: plan, read, write, verify, publish. Imports no Django."""
