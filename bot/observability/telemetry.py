"""Turns the `middleware` and `observability` settings into the observers that are in use."""

from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...agents.flow.hooks import Hooks
from ...config.schema.settings import Settings
from . import logs
from .observer import EventLog, Observer, hooks_of

if TYPE_CHECKING:
    from .metrics import Metrics
    from .tracing import Tracing


@dataclass(frozen=True)
class Telemetry:
    """The observers that are in use. `hooks` report each step to the event log, metrics and tracing that are on."""

    hooks: Hooks
    metrics: "Metrics | None"
    tracing: "Tracing | None"


def open_telemetry(settings: Settings, has_metrics: bool, stack: AsyncExitStack) -> Telemetry:
    """Make the observers that the settings ask for. `stack` closes the exporters.

    Prometheus and OpenTelemetry are imported only if they are used.
    """
    event_log = metrics = tracing = None
    if settings.enabled_middleware("logging"):
        logs.use_json()
        event_log = EventLog()
    if has_metrics:
        from .metrics import Metrics

        metrics = Metrics()
    if settings.observability.tracing_enabled and settings.observability.exporters:
        from .tracing import Tracing

        tracing = Tracing(settings.name, settings.observability)
        stack.push_async_callback(tracing.close)
    observers: list[Observer] = [observer for observer in (event_log, metrics, tracing) if observer]
    return Telemetry(hooks_of(observers), metrics, tracing)
