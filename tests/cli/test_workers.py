"""`selfqe score --workers N`."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import SAMPLE

from selfqe.cli import worker_pool
from selfqe.encoding.pieces import PairEncoder
from selfqe.models.encoder import load_pair_encoder

pytestmark = pytest.mark.slow


def save_table(documents=False):
    sides = ((SAMPLE / name).read_text("utf-8").splitlines() for name in ("train.src", "train.pe"))
    rows = [*zip(*sides, strict=True), ("Save 5", ""), ("Save", "ፋይሉን"), ("%s: %g", "%s %g")]
    rows.append((rows[0][0], "Eine ganz andere Übersetzung ."))
    lines = (f"{a}\t{b}\t{n % 7 if documents else ''}\n" for n, (a, b) in enumerate(rows))
    Path("a.tsv").write_text("source\ttarget\tdoc\n" + "".join(lines), "utf-8")


@pytest.mark.parametrize(
    ("documents", "arguments"),
    [
        (False, ["--worst=50%", "--mc-dropout", "--glossary=terms.csv", "--memory=a.tsv"]),
        (True, ["-ob.jsonl", "-ob.tsv", "-ob.html", "-ob.tags"]),
    ],
)
def test_workers_change_no_output(selfqe, masked_lm, estimator, monkeypatch, documents, arguments):
    def run(count):
        done = selfqe("score", masked_lm, estimator, "-ia.tsv", f"--workers={count}", *arguments)
        files = [path.read_bytes() for path in sorted(Path().glob("b.*"))]
        return done.status, done.err, done.out, files

    save_table(documents)
    Path("terms.csv").write_text("term,translation\nfile,Akte\n")
    if documents:  # a new ensemble has no thresholds, which tags need
        masked_lm = "--seed=0"
    expected = run(0)
    monkeypatch.delattr(PairEncoder, "encode_text")  # so that only a worker can tokenise
    assert run(2) == expected and expected[0] == 0 and any(expected[2:])
    assert not multiprocessing.active_children()


def test_a_small_job_starts_no_worker(selfqe, masked_lm, monkeypatch):
    monkeypatch.setattr(worker_pool, "_spare_cores", lambda model: 2)
    monkeypatch.delattr(worker_pool, "_pool")
    save_table()
    assert len(selfqe("score", masked_lm, "-ia.tsv").json_lines()) == 404


def test_a_worker_does_not_import_torch(tiny_bert):
    code = (
        "import pickle, sys, selfqe.cli.worker_tasks; pickle.load(sys.stdin.buffer);"
        "sys.exit(bool({'torch', 'transformers'} & set(sys.modules)))"
    )
    encoder = pickle.dumps(load_pair_encoder(tiny_bert))
    subprocess.run([sys.executable, "-c", code], input=encoder, check=True)


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_ends_every_process_in_silence(masked_lm, tmp_path):
    (tmp_path / "text").write_text("Speichern Sie die Datei.\n" * 100_000)
    command = [sys.executable, "-m", "selfqe", "score", masked_lm, "-stext", "-ttext"]
    with subprocess.Popen(
        [*command, "--workers=2"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=60)  # which ends when no process holds the pipes
    assert process.returncode == 130 and b"Traceback" not in errors and b"leaked" not in errors
