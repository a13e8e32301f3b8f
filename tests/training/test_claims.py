"""Jobs that run side by side take separate GPUs."""

from concurrent.futures import ThreadPoolExecutor, wait
from types import SimpleNamespace

import pytest
import torch

from selfqe.jobs import claims
from selfqe.jobs.hardware import Hardware


@pytest.fixture
def gpus(monkeypatch, tmp_path):
    """The UUIDs of the GPUs that a job sees."""
    visible = ["a", "b", "c"]
    monkeypatch.setattr(claims, "gettempdir", lambda: tmp_path)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(visible))
    monkeypatch.setattr(
        torch.cuda, "get_device_properties", lambda index: SimpleNamespace(uuid=visible[index])
    )
    return visible


def job(devices):
    return Hardware("cuda", devices, 1, "bf16-mixed").claimed()


def test_jobs_get_separate_gpus_and_give_them_back(gpus):
    with job(1) as first, job(2) as second:
        assert (first.devices, second.devices) == ([0], [1, 2])
    with job(3) as third:
        assert third.devices == [0, 1, 2]


def test_a_gpu_is_known_whatever_its_index(gpus):
    with job(1):
        gpus[:] = ["c", "a"]
        with job(1) as second:
            assert gpus[second.devices[0]] == "c"


def test_a_job_waits_until_enough_gpus_are_free(gpus):
    def second():
        with job(2) as hardware:
            return hardware.devices

    with ThreadPoolExecutor(1) as pool:
        with job(2):
            waiting = pool.submit(second)
            assert not wait([waiting], 0.2).done
        assert len(waiting.result()) == 2


def test_gpus_that_were_named_are_taken_as_they_are(gpus):
    with job(3), job([1]) as named:
        assert named.devices == [1]


def test_a_job_that_waits_for_several_gpus_blocks_no_other(gpus):
    def take(count):
        with job(count) as hardware:
            return hardware.devices

    with ThreadPoolExecutor(2) as pool:
        with job(1):
            large = pool.submit(take, 3)
            assert not wait([large], 0.2).done
            assert pool.submit(take, 2).result(30) == [1, 2]
        assert large.result() == [0, 1, 2]
