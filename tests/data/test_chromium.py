import struct
import tarfile
from itertools import accumulate
from random import Random

import pytest

from selfqe.data.chromium import main, read_pak
from selfqe.errors import InputError


def pak(texts, aliases=None):
    """A locale file. `aliases` gives, for further ids, the place of the text that they repeat."""
    blobs = [x if isinstance(x, bytes) else x.encode() for x in texts.values()]
    tail = b"".join(struct.pack("<HH", *each) for each in (aliases or {}).items())
    starts = accumulate(map(len, blobs), initial=12 + 6 * (len(blobs) + 1) + len(tail))
    entries = (struct.pack("<HI", *each) for each in zip([*texts, 0], starts, strict=True))
    return b"".join(
        [struct.pack("<IB3xHH", 5, 1, len(blobs), len(tail) // 4), *entries, tail, *blobs]
    )


def test_only_plain_translated_strings_are_written_and_never_quoted(tmp_path):
    kept = [('Open "$1"', '"$1" öffnen'), ("&Save", "&Speichern"), ("Web Store", "Web Store")]
    left_out = [
        ("Not translated yet", "Not translated yet"),
        ("{N, plural, =1 {tab} other {tabs}}", "{N, plural, =1 {Tab} other {Tabs}}"),
        ("<a>More</a>", "<a>Mehr</a>"),
        ("One line", "Zwei\nZeilen"),
        (" and so on", " und so weiter"),
        ("$1%", "$1 %"),
        ("Blank", ""),
        ("long " * 100 + "text", "langer Text"),
        (b"\x1f\x8b zipped", b"\x1f\x8b gepackt"),
    ]
    english, german = (dict(enumerate(side, 800)) for side in zip(*kept, *left_out, strict=True))
    (tmp_path / "en-US.pak").write_bytes(pak(english | {900: "Store"}, {901: 0}))
    (tmp_path / "de.pak").write_bytes(pak(german, {900: 1, 901: 0}))
    main([str(tmp_path), "-o", str(tmp_path / "out.tar.xz"), "--languages", "de"])
    with tarfile.open(tmp_path / "out.tar.xz") as archive:
        lines = archive.extractfile("interface/en-de.tsv").read().decode().splitlines()
    assert lines == ["source\ttarget", *map("\t".join, kept)]


@pytest.mark.parametrize("seed", range(5))
def test_a_file_gives_its_texts_back_and_is_refused_if_cut_short(tmp_path, seed):
    rng, path = Random(seed), tmp_path / "ja.pak"
    ids = sorted(rng.sample(range(1, 2**16), 6))
    texts = {each: "".join(rng.choices("aß保😀 ", k=rng.randrange(5))) for each in ids}
    path.write_bytes(whole := pak(texts))
    assert read_pak(path) == texts
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"ja\.pak is not a whole"):
            read_pak(path)
