from django.apps import AppConfig


class PipelinesConfig(AppConfig):
    name = "pipelines"

    def ready(self) -> None:
        from pipelines.engine import alerts, calls, signals, tallies

        signals.run_ended.connect(alerts.on_run_ended)
        signals.run_ended.connect(calls.wake_caller)
        signals.step_will_retry.connect(alerts.on_retry)
        signals.run_ended.connect(tallies.on_run_ended)
        signals.attempt_ended.connect(tallies.on_attempt_ended)
