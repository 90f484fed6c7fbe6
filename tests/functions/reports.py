"""Functions for the tests of `python` Steps."""

import os
import time


def summarise(context, factor):
    print("Summarising")
    [row] = context.query("mysql_default", "SELECT '{{ text }}' AS echo", text=context.params["text"])
    return {"total": context.step("price").value * factor, "echo": row["echo"], "ds": context.ds}


def environment():
    return sorted(os.environ)


def fail():
    raise ValueError("The figures do not add up")


def crash():
    os._exit(3)


def linger():
    print(f"pid={os.getpid()}.")
    time.sleep(600)
