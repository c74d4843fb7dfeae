"""An order system, SerpApi and an OTLP receiver on one loopback server."""

from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.fakes.server import Server


class FakeServices(Server):
    search_key = "fake-serpapi-key"

    def __init__(self):
        super().__init__()
        self.orders, self.searches, self.spans = [], [], []
        self.app.add_routes([web.post("/orders", self._orders), web.get("/search.json", self._search)])
        self.app.add_routes([web.post("/v1/traces", self._traces)])

    def named(self, name):
        return [span for span in self.spans if span.name == name]

    async def _orders(self, request):
        async def respond():
            self.orders.append((await request.json(), request.headers))
            return web.json_response({"status": "shipped"})

        return await self.with_faults(request, "orders", respond)

    async def _search(self, request):
        if request.query["api_key"] != self.search_key:
            return web.json_response({"error": f"Invalid API key {request.query['api_key']}"}, status=401)
        self.searches.append(query := request.query["q"])
        page = {"title": f"About {query}", "link": "https://example.com/a", "snippet": "A fact.", "position": 1}
        return web.json_response({"organic_results": [page]})

    async def _traces(self, request):
        if self.is_down:
            return web.Response(status=400)
        export = ExportTraceServiceRequest.FromString(await request.read())
        self.spans += [span for group in export.resource_spans for scope in group.scope_spans for span in scope.spans]
        return web.Response()
