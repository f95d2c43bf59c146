"""Sends spans over OTLP/HTTP, in batches, from a thread of the SDK's."""

from collections.abc import Callable, Sequence

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult

from buddy import __version__


def start_provider(
    url: str | None, headers: dict[str, str], timeout: float, on_failure: Callable[[], object]
) -> TracerProvider:
    """Start a tracer provider. It is not made the global one, which belongs to a program that embeds Buddy."""
    resource = Resource.create({"service.version": __version__})
    if str(resource.attributes["service.name"]).startswith("unknown_service"):  # OTEL_SERVICE_NAME is not set
        resource = resource.merge(Resource({"service.name": "buddy"}))
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    exporter = OTLPSpanExporter(url, headers=headers, timeout=timeout)
    provider.add_span_processor(BatchSpanProcessor(_Watched(exporter, on_failure)))
    return provider


class _Watched(SpanExporter):
    """Reports the first failure of each outage. The SDK would only log it."""

    def __init__(self, exporter: OTLPSpanExporter, on_failure: Callable[[], object]) -> None:
        self._exporter: SpanExporter = exporter
        self._on_failure, self._failing = on_failure, False

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        result = SpanExportResult.FAILURE
        try:
            result = self._exporter.export(spans)
        finally:
            was_failing, self._failing = self._failing, result is SpanExportResult.FAILURE
            if self._failing and not was_failing:
                self._on_failure()
        return result

    def shutdown(self) -> None:
        self._exporter.shutdown()
