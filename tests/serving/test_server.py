"""The server and its batching, around a scorer that a test can hold up."""

import asyncio
import json
import socket
import threading
from contextlib import asynccontextmanager

import pytest
from aiohttp import ClientSession

from selfqe.data.formats.entries import ReadOptions
from selfqe.errors import InputError
from selfqe.segments import Assessment
from selfqe.serving import server as server_module
from selfqe.serving.batching import Batcher
from selfqe.serving.messages import write_answer
from selfqe.serving.server import Server

JSON = {"Content-Type": "application/json"}
HEAD = "POST /score HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


def body(*translations):
    return {"segments": [{"source": "a", "translation": text} for text in translations]}


async def until(condition):
    while not condition():
        await asyncio.sleep(0.001)


class Rig:
    """A translation's score is a hundredth of its length."""

    def __init__(self, most_requests=8):
        self.batches, self.may_score = [], threading.Event()
        self.may_score.set()
        self.batcher = Batcher(self.assess, write_answer, size=4)
        self.server = Server(
            self.batcher, ReadOptions(), {}, "127.0.0.1", 60_000, 12, most_requests
        )

    def assess(self, segments):
        self.batches.append(texts := [each.translation for each in segments])
        self.may_score.wait(30)
        if "refused" in texts:
            raise InputError("a feature is missing")
        if "crash" in texts:
            raise RuntimeError("a secret")
        return [Assessment(each, len(each.translation) / 100) for each in segments]

    @asynccontextmanager
    async def running(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.address = listener.getsockname()
            url = "http://{}:{}".format(*self.address)
            async with ClientSession(url) as self.client, self.server.serving(listener):
                yield

    def run(self, test):
        async def whole():
            async with asyncio.timeout(30), self.running():
                return await test()

        return asyncio.run(whole())

    async def post(self, content=None, **options):
        async with self.client.post("/score", json=content, **options) as response:
            return response.status, await response.json()

    async def status_of(self, text):
        """For a request that is left unfinished, so that only an early answer can come."""
        reader, writer = await asyncio.open_connection(*self.address)
        writer.write(text.encode())
        line = await reader.readline()
        writer.close()
        return int(line.split()[1])

    async def queue_up(self, *bodies):
        """Hold the scorer at the first body, while the others arrive in order."""
        self.may_score.clear()
        tasks = []
        for waiting, each in enumerate(bodies):
            tasks.append(asyncio.create_task(self.post(each)))
            await until(lambda n=waiting: self.batches and self.batcher._queue.qsize() == n)
        return tasks

    def together(self, *bodies):
        async def test():
            tasks = await self.queue_up(*bodies)
            self.may_score.set()
            return await asyncio.gather(*tasks)

        return self.run(test)


def scores(answer):
    return [round(100 * each["score"]) for each in answer[1]["results"]]


def test_waiting_requests_share_a_batch_and_get_their_own_results():
    answers = (rig := Rig()).together(body("a"), body("bb", "ccc"), body(), body("dddd"))
    assert list(map(scores, answers)) == [[1], [2, 3], [], [4]]
    assert rig.batches == [["a"], ["bb", "ccc", "dddd"]]


def test_a_long_request_does_not_hold_up_a_short_one():
    long = ["x" * n for n in range(12)]
    answers = (rig := Rig()).together(body(*long), body("short"))
    assert list(map(scores, answers)) == [list(range(12)), [5]]
    assert rig.batches == [long[:4], ["short", *long[4:8]], long[8:]]


def test_a_bad_request_fails_no_other_in_its_batch():
    answers = Rig().together(body("a"), body("refused"), body("bb"), body("crash"), body("ccc"))
    assert [status for status, _ in answers] == [200, 400, 200, 500, 200]
    assert answers[1][1] == {"error": "a feature is missing"} and "secret" not in str(answers)
    assert scores(answers[2]) + scores(answers[4]) == [2, 3]


def test_a_full_queue_refuses_and_a_client_that_left_frees_its_place():
    async def test():
        first, leaving = await rig.queue_up(body("a"), body("left"))
        assert (await rig.post(body("bb")))[0] == 503
        assert (await rig.client.get("/health")).status == 200
        leaving.cancel()
        await until(lambda: rig.server._open_requests == 1)
        rig.may_score.set()
        assert scores(await rig.post(body("ccc"))) + scores(await first) == [3, 1]

    (rig := Rig(most_requests=2)).run(test)
    assert rig.batches == [["a"], ["ccc"]]


def test_stopping_answers_the_open_requests():
    async def test():
        async with rig.running():
            tasks = await rig.queue_up(body("a"), body(*["bb"] * 9))
            asyncio.get_running_loop().call_later(0.05, rig.may_score.set)
            answers = asyncio.gather(*tasks)
        return await answers

    rig = Rig()
    assert list(map(scores, asyncio.run(test()))) == [[1], [2] * 9]


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        ("Content-Length: 60001\r\n\r\n", 413),
        ("Transfer-Encoding: chunked\r\n\r\n" + f"3e8\r\n{' ' * 1000}\r\n" * 61, 413),
        ("Transfer-Encoding: chunked\r\n\r\nnot a chunk\r\n", 400),
        ("Content-Length: 10\r\n\r\n{", 408),
    ],
    ids=["long", "many chunks", "malformed", "stalled"],
)
def test_a_body_is_refused_before_its_end(monkeypatch, caplog, rest, status):
    if status == 408:
        monkeypatch.setattr(server_module, "_BODY_SECONDS", 0.01)
    rig = Rig()
    assert rig.run(lambda: rig.status_of(HEAD + rest)) == status
    assert not caplog.records and not rig.server._open_requests


@pytest.mark.parametrize(
    ("data", "status", "problem"),
    [
        (b"", 400, "send JSON of the form"),
        (b"[" * 50_000, 400, "Expected `object`"),
        ('{"segments": []}'.encode("utf-16"), 400, "not UTF-8"),
        (b'{"segments": [{"source": "a"}]}', 400, "`translation` - at `$.segments[0]`"),
        (b'{"segments": [{"source": "a", "translation": 1}]}', 400, "Expected `str`"),
        (b'{"segments": [{"source": "a", "translation": "\\ud800"}]}', 400, "send JSON"),
        (b'{"segments": [], "pretokenised": true}', 400, "unknown field `pretokenised`"),
        (json.dumps(body(*"a" * 13)), 413, "limit of 12 segments"),
        (json.dumps(body("a", "a" * 50_001)), 413, "segment 2 is over the limit"),
    ],
    ids=range(9),
)
def test_a_bad_body_is_told_why(data, status, problem):
    rig = Rig()
    found, answer = rig.run(lambda: rig.post(data=data, headers=JSON))
    assert found == status and problem in answer["error"] and not rig.batches


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1234"}, 200),
        ({"Host": "[::1]:1234"}, 200),
        ({"Content-Type": "application/json; charset=utf-8"}, 200),
        ({"Host": "localhost.page.example"}, 403),
        ({"Host": "localhost:port"}, 403),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Encoding": "gzip"}, 415),
    ],
)
def test_only_programs_on_this_machine_are_answered(headers, status):
    rig, data = Rig(), json.dumps(body("a")).encode("utf-8-sig")
    assert rig.run(lambda: rig.post(data=data, headers=JSON | headers))[0] == status
