from importlib import import_module

from django.apps import AppConfig


class HiveHubConfig(AppConfig):
    name = "hivehub"

    def ready(self) -> None:
        # Here rather than in the package, so that `hivehub --help` need not load Celery.
        import_module("hivehub.celery")
