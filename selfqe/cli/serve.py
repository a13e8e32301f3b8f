"""Score translations over HTTP: POST /score."""

import asyncio
import logging
import signal
import socket
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from selfqe import __version__
from selfqe.cli.check_flags import add_check_flags, job_checks
from selfqe.cli.options import Parser, add_language_flags, add_model_flags, load_model, whole_number
from selfqe.data.formats.entries import ReadOptions, language_tag
from selfqe.errors import ConfigError, ModelError, describe
from selfqe.hangup import ending_signals, leave_closed_terminal
from selfqe.review.checks import JobChecks
from selfqe.segments import Assessment, Segment
from selfqe.serving.batching import Batcher
from selfqe.serving.messages import write_answer

if TYPE_CHECKING:
    from selfqe.scoring.model import Model
    from selfqe.serving.server import Server

log = logging.getLogger(__name__)

_CPU_BATCH, _GPU_BATCH = 128, 2048  # segments


def run(arguments: Sequence[str]) -> None:
    flags = _parser().parse_intermixed_args(arguments)
    from selfqe.serving.server import Server, is_loopback  # which needs the extra

    source, target = language_tag(flags.source_language), language_tag(flags.target_language)
    options = ReadOptions(source_language=source, target_language=target)
    checks = job_checks(flags, options)
    # This reads the memory now, and not at the first request. "zxx" is the tag for no language.
    checks.watching([Segment("", "", language=target or "zxx", source_language=source)])
    # Before the model is loaded, so that a port in use shows at once.
    with _listener(flags.host, flags.port) as listener:
        model = load_model(flags)
        batcher = Batcher(
            lambda segments: list(map(checks.per_segment, model.assess(segments))),
            partial(_answer, model, checks),
            _CPU_BATCH if model.scorer.device.type == "cpu" else _GPU_BATCH,
        )
        limits = flags.max_bytes, flags.max_segments, flags.max_requests
        about = {"version": __version__, "thresholds": model.thresholds}
        server = Server(batcher, options, about, flags.host, *limits)
        if not is_loopback(listener.getsockname()[0]):
            log.warning("Warning: other machines can reach this server, and it has no password.")
        asyncio.run(_serve_until_stopped(server, listener))


def _parser() -> Parser:
    parser = Parser("serve", __doc__)
    add_model_flags(parser)
    add = parser.add_argument_group("server").add_argument
    add("--host", default="127.0.0.1", help="default: %(default)s, for this machine alone")
    port = whole_number(0, 65535)
    add("--port", type=port, default=8000, help="default: %(default)s; 0 takes a free one")
    for name, default, text in (
        ("bytes", 2**20, "in a request"),
        ("segments", 1000, "in a request"),
        ("requests", 256, "that wait or are being scored"),
    ):
        help_text = f"{text}; default: {default:,}"
        add(f"--max-{name}", type=whole_number(1), default=default, metavar="N", help=help_text)
    add_language_flags(parser.add_argument_group("for segments that name no language"))
    add_check_flags(parser)
    return parser


def _listener(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise ConfigError(f"cannot listen on {host!r}, port {port}: {describe(error)}") from None


def _answer(model: "Model", checks: JobChecks, assessments: list[Assessment]) -> bytes:
    """The response to one request. Document scores and consistency count only its segments."""
    assessments = list(checks.across_segments(assessments, model.thresholds.get("segment")))
    with suppress(ModelError):  # most models give documents no score
        documents = model.document_scores(assessments)
        for each in assessments:
            each.document_mqm = documents.get(each.segment.document or "")
    return write_answer(assessments)


async def _serve_until_stopped(server: "Server", listener: socket.socket) -> None:
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    signals = [signal.SIGINT, *ending_signals()]

    def stop(number: int, frame: Any) -> None:
        leave_closed_terminal(number)
        for each in signal.SIGINT, signal.SIGTERM:  # a second one ends the process at once
            signal.signal(each, signal.SIG_DFL)
        loop.call_soon_threadsafe(stopped.set)

    for number in signals:
        signal.signal(number, stop)
    async with server.serving(listener):
        host, port = listener.getsockname()[:2]
        log.info("Serving on http://%s:%d", f"[{host}]" if ":" in host else host, port)
        await stopped.wait()
        log.info("Stopping, once the open requests are answered.")
