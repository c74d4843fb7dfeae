"""OpenTelemetry spans, exported over OTLP."""

import asyncio
import logging
import random
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from urllib.parse import urlsplit

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult

from ...config.errors import SaysoError
from ...config.schema.observability import ExporterSettings, ObservabilitySettings
from ...config.secrets import redact
from .observer import Observation, Observer

SPAN_NAMES = {
    "turn": "turn",
    "node": "handler_execution",
    "model": "llm_calls",
    "tool": "tool_calls",
    "retrieval": "retrieval",
}
EXPORT_SECONDS = 3
EXPORT_EVERY_MS = 1000
LONGEST_TEXT = 2000

log = logging.getLogger(__name__)


def otlp_endpoint(settings: ExporterSettings) -> str:
    """The URL to export to. A bare host gets the standard path, and Jaeger's old Thrift route becomes OTLP."""
    endpoint = settings.endpoint.rstrip("/")
    if settings.type == "jaeger" and endpoint.endswith(":14268/api/traces"):
        endpoint = endpoint.removesuffix("14268/api/traces") + "4318/v1/traces"
        log.warning("Port 14268 is Jaeger's old Thrift route. Sending OTLP to %s instead.", endpoint)
    return endpoint if urlsplit(endpoint).path else f"{endpoint}/v1/traces"


class _Exporter(OTLPSpanExporter):
    """An OTLP exporter that remembers whether its last export failed, and can send only the spans that failed."""

    def __init__(self, settings: ExporterSettings, only_failures: bool) -> None:
        self.address = otlp_endpoint(settings)
        self.is_failing = False
        self._only_failures = only_failures
        super().__init__(self.address, headers=settings.headers, timeout=EXPORT_SECONDS)

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        wanted = [span for span in spans if not (self._only_failures and span.status.is_ok)]
        if not wanted:
            return SpanExportResult.SUCCESS
        result = SpanExportResult.FAILURE
        try:
            result = super().export(wanted)
        finally:
            self.is_failing = result is not SpanExportResult.SUCCESS
        return result


class Tracing(Observer):
    """Makes an OpenTelemetry span of each observation."""

    def __init__(self, name: str, settings: ObservabilitySettings) -> None:
        self._settings = settings
        self._rates: dict[str, float] = {span.name: span.sample_rate for span in settings.spans}
        self._exporters = [_Exporter(exporter, settings.trace_level == "error") for exporter in settings.exporters]
        # Not the global provider, which would also export the spans of libraries, prompts and all.
        self._provider = TracerProvider(resource=Resource({"service.name": name}), shutdown_on_exit=False)
        for exporter in self._exporters:
            self._provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=EXPORT_EVERY_MS))
        self._tracer = self._provider.get_tracer("sayso")

    @contextmanager
    def during(self, seen: Observation) -> Generator[None]:
        """Wrap the work in a span. One that is not sampled is never made, so its children attach to the one above."""
        name = SPAN_NAMES[seen.kind]
        if random.random() >= self._rates.get(name, 1):
            yield
            return
        with self._tracer.start_as_current_span(name, record_exception=False, set_status_on_exception=False) as span:
            try:
                yield
            finally:
                attributes = seen.facts | {"outcome": seen.outcome}
                if self._settings.trace_level == "debug":
                    attributes |= seen.details
                if self._settings.include_text:
                    attributes |= {key: redact(text)[:LONGEST_TEXT] for key, text in seen.texts.items()}
                span.set_attributes({f"sayso.{key}": value for key, value in attributes.items()})
                if seen.outcome == "error":
                    span.set_status(trace.StatusCode.ERROR)

    async def check(self) -> str:
        """The health check of tracing. It raises if an exporter's last export failed."""
        failing = [exporter.address for exporter in self._exporters if exporter.is_failing]
        if failing:
            raise SaysoError(f"the last export to {', '.join(failing)} failed. Check observability.exporters")
        return "no export has failed"

    async def close(self) -> None:
        await asyncio.to_thread(self._provider.shutdown)
