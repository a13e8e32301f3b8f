"""Scoring the segments of many requests together, in one thread beside the event loop."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from more_itertools import flatten, split_into

from selfqe.segments import Assessment, Segment

Assess = Callable[[Sequence[Segment]], list[Assessment]]
Answer = Callable[[list[Assessment]], bytes]  # from all the assessments of one request

# A batch waits for the clients that were just answered, since they mostly ask again at once.
# Otherwise they would split into two half batches that take turns.
_WAIT_SHARE, _LONGEST_WAIT = 0.1, 0.05  # of the time that the last batch took; seconds


@dataclass
class _Request:
    segments: Sequence[Segment]
    answer: asyncio.Future[bytes]
    assessed: list[Assessment] = field(default_factory=list)

    def next_part(self, size: int) -> Sequence[Segment]:
        return self.segments[len(self.assessed) : len(self.assessed) + size]


class Batcher:
    """Collects waiting requests into batches for the model.

    A long request is scored a part at a time, and goes to the back of the queue after each.
    """

    def __init__(self, assess: Assess, answer: Answer, size: int) -> None:
        """A batch is full with `size` segments."""
        self._assess, self._answer, self._size = assess, answer, size
        self._queue: asyncio.Queue[_Request] = asyncio.Queue()

    async def answer(self, segments: Sequence[Segment]) -> bytes:
        """Queue the segments and wait for the response. Cancelling drops those not yet scored."""
        request = _Request(segments, asyncio.get_running_loop().create_future())
        self._queue.put_nowait(request)
        return await request.answer

    async def run(self) -> None:
        """Score one batch after another until this task is cancelled."""
        clients, wait = 0, 0.0
        while True:
            batch = await self._next_batch(clients, wait)
            start = time.monotonic()
            outcomes = await asyncio.to_thread(self._advance, batch)
            wait = min(_WAIT_SHARE * (time.monotonic() - start), _LONGEST_WAIT)
            clients = len(batch) + self._queue.qsize()
            for request, outcome in zip(batch, outcomes, strict=True):
                if request.answer.cancelled():
                    continue
                if outcome is None:
                    self._queue.put_nowait(request)
                elif isinstance(outcome, Exception):
                    request.answer.set_exception(outcome)
                else:
                    request.answer.set_result(outcome)

    async def _next_batch(self, clients: int, wait: float) -> list[_Request]:
        """Take the queued requests that fit, waiting up to `wait` seconds for `clients` of them."""
        batch = [await self._next_request()]
        room = self._size - len(batch[0].segments)
        with suppress(TimeoutError):
            async with asyncio.timeout(wait):  # a queued request is taken even after the time
                while room > 0 and (len(batch) < clients or not self._queue.empty()):
                    batch.append(await self._next_request())
                    room -= len(batch[-1].segments)
        return batch

    async def _next_request(self) -> _Request:
        while (request := await self._queue.get()).answer.cancelled():
            pass
        return request

    def _advance(self, batch: list[_Request]) -> list[bytes | Exception | None]:
        """For each request: its answer, why it has none, or None if it has more to score."""
        parts = [request.next_part(self._size) for request in batch]
        try:
            assessed = self._assess(list(flatten(parts)))
        except Exception as error:
            if len(batch) == 1:
                return [error]
            return [self._advance([request])[0] for request in batch]  # to find whose fault it is
        for request, own in zip(batch, split_into(assessed, map(len, parts)), strict=True):
            request.assessed += own
        return list(map(self._outcome, batch))

    def _outcome(self, request: _Request) -> bytes | Exception | None:
        if len(request.assessed) < len(request.segments):
            return None
        try:
            return self._answer(request.assessed)
        except Exception as error:
            return error
