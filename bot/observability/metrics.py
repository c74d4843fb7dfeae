"""Prometheus metrics. Their labels are names from the config, never people or text."""

from collections.abc import Generator
from contextlib import contextmanager

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
    start_http_server,
)

from ...config.errors import SaysoError
from ...config.schema.settings import HttpSettings
from .health import Health
from .observer import Observation, Observer

BUCKETS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics(Observer):
    """Counts turns and tokens, times steps, and records the results of health checks, for Prometheus."""

    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._turns = Counter("sayso_turns", "Turns, by how they ended", ["outcome"], registry=registry)
        self._seconds = Histogram(
            "sayso_step_seconds",
            "The time of each step",
            ["kind", "name", "outcome"],
            buckets=BUCKETS,
            registry=registry,
        )
        self._tokens = Counter("sayso_tokens", "Tokens used", ["model", "direction"], registry=registry)
        self._healthy = Gauge("sayso_healthy", "1 if the check last passed", ["check"], registry=registry)

    def ended(self, seen: Observation) -> None:
        self._seconds.labels(seen.kind, seen.name, seen.outcome).observe(seen.seconds)
        if seen.kind == "turn":
            self._turns.labels(seen.outcome).inc()
        if "model" in seen.facts:
            for direction in ("input", "output"):
                self._tokens.labels(seen.facts["model"], direction).inc(seen.facts[f"{direction}_tokens"])

    def note_health(self, health: Health) -> None:
        for check in health.checks:
            self._healthy.labels(check.name).set(check.ok)

    def page(self) -> bytes:
        """The metrics in Prometheus's text format."""
        return generate_latest(self._registry)

    @contextmanager
    def served(self, http: HttpSettings | None, port: int) -> Generator[None]:
        """Serve the metrics on their own port, for the length of a `with`. It is for a worker, which has no console."""
        host = http.host if http else "127.0.0.1"
        try:
            server, _ = start_http_server(port, host, self._registry)
        except OSError as error:
            raise SaysoError(f"Cannot listen on port {port} ({error.strerror}). Name another.") from None
        with server:
            try:
                yield
            finally:
                server.shutdown()
