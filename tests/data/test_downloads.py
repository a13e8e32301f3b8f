import hashlib
import io
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from selfqe.data.downloads import Archive
from selfqe.data.named import GROUPS, NAMED_SETS, load_named
from selfqe.errors import ConfigError, DownloadError


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


CONTENT = zipped({"a.txt": "text"})
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    monkeypatch.setenv("SELFQE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("SELFQE_DATA_DIR", str(tmp_path / "downloads"))
    (tmp_path / "downloads").mkdir()
    return tmp_path / "downloads"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "a.zip").write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        server.url = f"http://127.0.0.1:{server.server_port}/a.zip"
        yield server
        server.shutdown()


def stop(server):
    server.shutdown()
    server.server_close()


def test_an_archive_is_fetched_once(server, downloads):
    archive = Archive("set/a.zip", server.url, CHECKSUM)
    assert (archive.unpacked() / "a.txt").read_text() == "text"
    assert (downloads / "set" / "a.zip").read_bytes() == CONTENT
    stop(server)
    assert (archive.unpacked() / "a.txt").exists()


def test_a_download_with_another_checksum_is_not_kept(server, downloads):
    with pytest.raises(DownloadError, match="does not have the published checksum"):
        Archive("a.zip", server.url, "0" * 64).unpacked()
    assert not list(downloads.iterdir())


def test_a_failed_download_says_where_to_put_the_file(server, downloads):
    with pytest.raises(DownloadError, match=r"downloads.a\.zip \(HTTP 404\); put the file there"):
        Archive("a.zip", f"{server.url}.gone").unpacked()
    stop(server)
    with pytest.raises(DownloadError, match="ConnectionError"):
        Archive("a.zip", server.url).unpacked()
    assert not list(downloads.iterdir())


def test_a_read_only_folder_serves_what_it_holds(server, downloads):
    (downloads / "a.zip").write_bytes(CONTENT)
    downloads.chmod(0o555)
    assert (Archive("a.zip", server.url, CHECKSUM).unpacked() / "a.txt").exists()
    assert [path.name for path in downloads.iterdir()] == ["a.zip"]


def test_a_download_with_nowhere_to_go_names_the_setting(server, downloads):
    (downloads / "set").touch()  # permissions would not stop root
    with pytest.raises(DownloadError, match="set SELFQE_DATA_DIR to another folder"):
        Archive("set/a.zip", server.url).unpacked()


# Named, because an archive's checksum holds the time, and test workers must agree on names.
@pytest.mark.parametrize(
    ("checksum", "problem"),
    [(CHECKSUM, "checksum"), (None, "is damaged")],
    ids=["checksum", "no checksum"],
)
def test_a_damaged_archive_is_named_and_left_be(server, downloads, checksum, problem):
    (downloads / "a.zip").write_bytes(CONTENT[:20])
    with pytest.raises(DownloadError, match=f"{problem}.*delete it"):
        Archive("a.zip", server.url, checksum).unpacked()
    assert (downloads / "a.zip").read_bytes() == CONTENT[:20]


@pytest.mark.parametrize(
    ("name", "archive", "english"),
    [("opus_kde4", "KDE4-v2", "en"), ("opus_openoffice_v3", "OpenOffice-v3", "en_GB")],
)
def test_an_opus_archive_is_read_from_english_to_german(downloads, name, archive, english):
    stem = f"{archive.partition('-')[0]}.de-{english}"
    files = {f"{stem}.de": "Datei\n", f"{stem}.{english}": "File\n", f"{stem}.ids": "1\n"}
    (downloads / "opus").mkdir()
    (downloads / "opus" / f"{archive}-de-{english}.txt.zip").write_bytes(zipped(files))
    (segment,) = load_named(name, "train").read()
    assert (segment.source, segment.translation) == ("File", "Datei")
    assert load_named(name, "dev") is None


def test_an_unknown_set_is_refused_with_the_known_ones():
    with pytest.raises(ConfigError, match="wmt19_en_de"):
        load_named("wmt19", "train")


WMT20 = [*GROUPS["wmt20"], *GROUPS["wmt20_da"]]
SEGMENTS = {
    "wmt19_en_de": {"train": 13442, "dev": 1000, "test": 1023},
    "wmt19_en_ru": {"train": 15089, "dev": 1000},
    **{name: {"train": 7000, "dev": 1000, "test": 1000} for name in WMT20},
    "wmt22_en_cs": {"dev": 1000, "test": 1000},
    "wmt22_km_en": {"dev": 990, "test": 992},
    "wmt22_en_de": {"dev": 1005, "test": 511},
    "wmt23_en_de": {"dev": 1005, "test": 1887},
    "wmt23_spans_en_de": {"dev": 1005, "test": 1887},
    "wmt19_documents": {"train": 6003, "dev": 1301, "test": 949},
    "wmt20_documents": {"train": 8592, "dev": 1301},
}


@pytest.mark.data
@pytest.mark.parametrize("name", SEGMENTS)
def test_a_published_set_reads_with_all_its_rows(data_dir, name):
    for split, count in SEGMENTS[name].items():
        segments = list(load_named(name, split).read())
        assert len(segments) == count
        for each in segments:
            assert each.labels.sentence is not None and "<EOS>" not in each.translation
            assert f"{each.source_language}-{each.language}" == NAMED_SETS[name].pair
            assert name not in WMT20 or set(each.features) == {"tp", "sent_std"}


@pytest.mark.data
def test_wmt23_counts_its_hallucinations_and_has_the_labels_of_each_task(data_dir):
    words, spans = (load_named(name, "test") for name in ("wmt23_en_de", "wmt23_spans_en_de"))
    assert words.skipped == spans.skipped == {"hallucination": 10}
    assert sum(each.labels.end for each in words.read()) == 40
    assert sum(len(each.labels.spans) for each in spans.read()) == 677 + 640


def test_a_file_saved_without_its_subfolders_is_found_by_its_checksum(server, downloads):
    (downloads / "set").mkdir()
    (downloads / "set/a.zip").write_bytes(CONTENT)
    assert Archive("set/deep/a.zip", server.url, CHECKSUM).fetch() == downloads / "set/a.zip"
    (downloads / "set/a.zip").write_bytes(b"another file of that name")
    assert Archive("set/deep/a.zip", server.url, CHECKSUM).fetch() == downloads / "set/deep/a.zip"
