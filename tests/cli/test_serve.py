"""`selfqe serve`, as a process with a real model."""

import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from support import SAMPLE


def post(url, segments):
    body = json.dumps({"segments": segments}).encode()
    request = Request(f"{url}/score", body, {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
        return json.load(response)["results"]


def leaves(value):
    if isinstance(value, dict | list):
        parts = value.items() if isinstance(value, dict) else enumerate(value)
        return [leaf for key, part in parts for leaf in (key, *leaves(part))]
    return [value]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs SIGTERM")
def test_the_server_gives_what_the_command_does(selfqe, ready_made):
    sides = ((SAMPLE / name).read_text("utf-8").splitlines() for name in ("dev.src", "dev.mt"))
    pairs = [*zip(*sides, strict=True), ("Wait 5 s", ""), ("Save", "ፋይሉን"), ("A file", "Datei 6")]
    rows = [{"id": f"s{n}", "source": a, "translation": b} for n, (a, b) in enumerate(pairs)]
    rows[0] |= {"language": "de_at", "document": "a", "max_length": 5}
    Path("a.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    Path("terms.csv").write_text("term,translation\nfile,Akte\n")
    flags = "--precision=fp32", "--glossary=terms.csv", "--target-language=de"
    expected = selfqe("score", "-ia.jsonl", *flags).json_lines()
    assert {issue["check"] for issue in expected[-1]["issues"]} >= {"number", "glossary"}

    command = [sys.executable, "-m", "selfqe", "serve", "--port=0", *flags]
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            with ThreadPoolExecutor(16) as clients:
                answers = list(clients.map(lambda row: post(url, [row])[0], rows))
        finally:
            server.send_signal(signal.SIGTERM)
        out, errors = server.communicate(timeout=60)
    assert leaves(answers) == pytest.approx(leaves(expected), abs=1e-4)
    assert server.returncode == 0 and not out and "Traceback" not in errors


def test_a_port_in_use_is_named_before_the_model_is_loaded(selfqe):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in selfqe("serve", "no-model", "--port", port).refusal()


def test_a_faulty_memory_is_named_before_the_model_is_loaded(selfqe):
    Path("a.tmx").write_text("<tmx")
    for memory in "a.tmx", "gone.tmx":
        assert memory in selfqe("serve", "no-model", "--port=0", "--memory", memory).refusal()


@pytest.mark.parametrize("flag", ["--port=65536", "--max-bytes=0", "--max-requests=many"])
def test_a_flag_out_of_range_is_refused(selfqe, flag):
    assert flag.partition("=")[0] in selfqe("serve", flag).refusal()


def test_the_extra_is_named_if_it_is_missing(selfqe, monkeypatch):
    monkeypatch.delitem(sys.modules, "selfqe.serving.server", raising=False)
    monkeypatch.setitem(sys.modules, "aiohttp", None)
    assert '".[serve]"' in selfqe("serve").refusal()
