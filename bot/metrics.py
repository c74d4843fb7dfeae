"""Prometheus metrics. Their labels are names from the config, never people or text."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from .health import Health
from .watching import Observation, Watcher

BUCKETS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics(Watcher):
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
        return generate_latest(self._registry)
