"""The web server: its two routes, whom it answers, and how much it takes."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from ipaddress import ip_address

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from selfqe.data.formats.entries import ReadOptions
from selfqe.errors import InputError, describe
from selfqe.serving.batching import Batcher
from selfqe.serving.messages import TooLarge, read_request

log = logging.getLogger(__name__)

_BODY_SECONDS = 30  # so that a stalled client does not keep its place for ever
_SHUTDOWN_SECONDS = 30  # aiohttp waits twice this long for a request, and then drops it


@dataclass
class Server:
    batcher: Batcher
    defaults: ReadOptions  # the languages of segments that name none
    about: Mapping[str, object]  # what /health answers
    host: str  # as the user named it
    most_bytes: int  # of one request
    most_segments: int  # of one request
    most_requests: int  # that are being read, wait or are being scored
    _open_requests: int = 0
    _is_private: bool = True

    @asynccontextmanager
    async def serving(self, listener: socket.socket) -> AsyncIterator[None]:
        """Serve while the block runs. On leaving it, answer the open requests and take no more."""
        self._is_private = is_loopback(listener.getsockname()[0])
        app = web.Application(
            middlewares=[_errors_as_json, self._only_for_programs], client_max_size=self.most_bytes
        )
        app.add_routes([web.post("/score", self._score), web.get("/health", self._health)])
        logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
        runner = web.AppRunner(
            app,
            access_log=None,
            auto_decompress=False,
            handler_cancellation=True,  # nothing is scored for a client that has left
            shutdown_timeout=_SHUTDOWN_SECONDS,
        )
        await runner.setup()
        scoring = asyncio.create_task(self.batcher.run())
        try:
            await web.SockSite(runner, listener, backlog=socket.SOMAXCONN).start()
            yield
        finally:
            await runner.cleanup()
            scoring.cancel()

    @web.middleware
    async def _only_for_programs(
        self, request: web.Request, handler: Handler
    ) -> web.StreamResponse:
        """Any web page can make a browser send requests to localhost.

        The browser then names the page in `Origin`. If the page has pointed its own name at this
        machine, that name is in `Host`.
        """
        if "Origin" in request.headers:
            return _error(403, "requests from web pages are not taken")
        if self._is_private and not self._is_own_name(request):
            return _error(403, "the Host header must be localhost or a loopback address")
        return await handler(request)

    def _is_own_name(self, request: web.Request) -> bool:
        try:
            name = request.url.host or ""
        except ValueError:
            return False
        return name in ("localhost", self.host.lower()) or is_loopback(name)

    async def _health(self, request: web.Request) -> web.Response:
        return web.json_response(self.about)

    async def _score(self, request: web.Request) -> web.Response:
        if (request.content_length or 0) > self.most_bytes:
            return self._too_many_bytes()
        coding = request.headers.get("Content-Encoding", "identity")
        if request.content_type != "application/json" or coding != "identity":
            return _error(415, "send JSON, uncompressed, with Content-Type: application/json")
        if self._open_requests >= self.most_requests:
            return _error(503, "the queue is full; try again soon", {"Retry-After": "1"})
        self._open_requests += 1
        try:
            return await self._read_and_score(request)
        finally:
            self._open_requests -= 1

    async def _read_and_score(self, request: web.Request) -> web.Response:
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                body = await request.read()
        except web.HTTPRequestEntityTooLarge:  # a chunked body does not say its length first
            return self._too_many_bytes()
        except TimeoutError:
            return _error(408, f"the body did not arrive within {_BODY_SECONDS} seconds")
        except (web.RequestPayloadError, HttpProcessingError):
            return _error(400, "the body was cut short, or its chunks are malformed")
        segments = read_request(body, self.defaults, self.most_segments)
        answer = await self.batcher.answer(segments)
        return web.Response(body=answer, content_type="application/json", charset="utf-8")

    def _too_many_bytes(self) -> web.Response:
        return _error(413, f"the request is over the limit of {self.most_bytes:,} bytes")


def is_loopback(address: str) -> bool:
    try:
        return ip_address(address).is_loopback
    except ValueError:
        return False


@web.middleware
async def _errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPException as error:  # from the router
        allowed = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else None
        return _error(error.status, "the server has POST /score and GET /health", allowed)
    except InputError as error:
        return _error(413 if isinstance(error, TooLarge) else 400, describe(error))
    except Exception:
        log.exception("A request failed.")
        return _error(500, "scoring failed; the server's log says why")


def _error(status: int, message: str, headers: Mapping[str, str] | None = None) -> web.Response:
    return web.json_response({"error": message}, status=status, headers=headers)


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A log filter that drops aiohttp's tracebacks for malformed HTTP, which just gets a 400."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)
