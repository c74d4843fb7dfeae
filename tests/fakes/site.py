"""A web site, which answers conditional requests as servers do."""

import time
import zlib

from aiohttp import web

from tests.fakes.server import Server


class FakeSite(Server):
    """`pages` has a text or bytes for each path, or a function that returns a response. `{url}` is the site's own."""

    def __init__(self):
        super().__init__()
        self.pages = {}
        self.fallback = None
        self.bodies_sent = []
        self.times = []
        self.app.add_routes([web.get("/{path:.*}", self._get)])

    def list_in(self, path, *pages):
        entries = "".join(f"<url><loc>{{url}}{page}</loc></url>" for page in pages)
        self.pages[path] = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'

    async def _get(self, request):
        async def respond():
            self.times.append(time.monotonic())
            page = self.pages.get(request.path, self.fallback)
            if page is None:
                raise web.HTTPNotFound
            if callable(page):
                return page()
            body = page.replace("{url}", self.url).encode() if isinstance(page, str) else page
            tag = f'"{zlib.crc32(body)}"'
            if request.headers.get("If-None-Match") == tag:
                return web.Response(status=304)
            self.bodies_sent.append(request.path)
            kind = "text/plain" if request.path.endswith((".txt", ".md")) else "text/html"
            return web.Response(body=body, content_type=kind, headers={"ETag": tag})

        return await self.with_faults(request, request.path, respond)
