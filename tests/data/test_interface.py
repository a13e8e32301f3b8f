import io
import tarfile

from selfqe.data import interface
from selfqe.data.named import load_named


def write_archive(path, rows):
    table = "source\ttarget\n" + "".join(f"Tab {row}\tKarte {row}\n" for row in range(rows))
    path.parent.mkdir(exist_ok=True)
    with tarfile.open(path, "w:xz") as archive:
        for language in ("de", "fr"):
            member = tarfile.TarInfo(f"interface/en-{language}.tsv")
            member.size = len(table)
            archive.addfile(member, io.BytesIO(table.encode()))


def rows_of(name):
    return sum(len(list(load_named(name, split).read())) for split in interface.SHARES)


def test_the_archive_is_hashed_once_for_all_its_sets_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("SELFQE_DATA_DIR", str(tmp_path))
    hashed, fingerprint = [], interface.fingerprint
    monkeypatch.setattr(interface, "fingerprint", lambda *x: hashed.append(x) or fingerprint(*x))
    write_archive(tmp_path / interface.ARCHIVE, 10)
    assert (rows_of("interface_en_de"), rows_of("interface_en_fr"), len(hashed)) == (10, 10, 1)
    write_archive(tmp_path / interface.ARCHIVE, 200)
    assert (rows_of("interface_en_de"), len(hashed)) == (200, 2)
