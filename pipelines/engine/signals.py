"""Sent inside the transaction that makes the change."""

from django.dispatch import Signal

attempt_ended = Signal()
run_ended = Signal()
step_will_retry = Signal()
