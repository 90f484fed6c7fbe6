"""The environment, with what the home's .env file adds to it."""

import environ

from hivehub import home

HOME = home.home()
env = environ.Env()
if (HOME / ".env").exists():
    env.read_env(HOME / ".env")
