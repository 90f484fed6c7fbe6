"""Reads the Connections of other tools, and says what did not carry over."""
