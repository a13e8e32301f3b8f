import pytest

from selfqe.encoding.words import split_words
from selfqe.errors import InputError


def tmx(*units, source="en-US", prolog=""):
    body = "\n".join(units)
    return f'{prolog}<tmx version="1.4"><header srclang="{source}"/><body>\n{body}</body></tmx>'


def tu(head="<tu>", **texts):
    variants = (
        f'<tuv xml:lang="{language.replace("_", "-")}"><seg>{text}</seg></tuv>'
        for language, text in texts.items()
    )
    return f"{head}{''.join(variants)}</tu>"


def xliff(*units):
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:mq="MQXliff"'
        ' xmlns:m="http://www.memsource.com/mxlf/2.0"'
        ' xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">'
        f'<file original="app" target-language="de"><body>{"".join(units)}</body></file></xliff>'
    )


def unit(on_unit="", on_target="", target="b"):
    return (
        f'<trans-unit id="u" {on_unit}><source>a</source>'
        f"<target {on_target}>{target}</target></trans-unit>"
    )


def test_tmx_languages(save, read, skipped):
    units = (
        tu('<tu tuid="k">', FR_ca="oui", EN_us="yes", de="ja"),
        tu(en_US="no", de=""),
        tu(de="allein", fr="seul"),
        tu(en_US="alone"),
    )
    path = save("a.tmx", tmx(*units), "utf-16")
    assert [(s.id, s.source, s.translation, s.language) for s in read(path)] == [
        ("k", "yes", "oui", "fr-CA"),
        ("k", "yes", "ja", "de"),
    ]
    assert skipped == {"untranslated": 2, "no source": 1}
    backwards = read(path, source_language="de", target_language="fr")
    assert [(s.id, s.translation) for s in backwards] == [("k", "oui"), (3, "seul")]
    with pytest.raises(InputError, match="no unit has both en-US and it; the memory has 'de', "):
        read(path, target_language="it")


def test_tmx_for_any_direction_needs_a_source_language(save, texts):
    path = save("a.tmx", tmx(tu(en_GB="yes", de="ja"), source="*all*"))
    with pytest.raises(InputError, match="which language is the source"):
        texts(path)
    assert texts(path, source_language="en") == [(1, "yes", "ja")]


def test_tmx_drafts_are_scored_but_not_trained_on(save, read):
    path = save(
        "a.tmx", tmx(tu('<tu><prop type="x-ConfirmationLevel">Draft</prop>', en="a", de="b"))
    )
    assert (len(read(path)), len(read(path, training=True))) == (1, 0)


def test_native_code_never_becomes_words(save, read):
    text = (
        '<bpt i="7" x="1">{\\b </bpt>fett<ept i="7">}</ept> <ph>&lt;img alt="<sub>Bild</sub>"></ph>'
        '<hi x="a&quot;&lt;">und</hi><!-- note --> <it pos="end" x="2">code</it>mehr'
    )
    (segment,) = read(save("a.tmx", tmx(tu(en="x", de=text))))
    assert segment.translation.startswith('<bpt id="1"/>fett<ept id="1"/> <ph/><g id=')
    assert split_words(segment.translation) == ["fett", "und", "mehr"]


@pytest.mark.parametrize("name", ["a.tmx", "a.xlf"])
def test_entities_and_dtds_are_never_loaded(save, read, name):
    def document(prolog, text):
        body = tmx(tu(en="a", de=text)) if name == "a.tmx" else xliff(unit(target=text))
        return save(name, prolog + body)

    dtd = save("broken.dtd", "<!not a DTD").as_uri()
    assert len(read(document(f'<!DOCTYPE x SYSTEM "{dtd}">', "b"))) == 1
    other = save("other.txt", "text").as_uri()
    with pytest.raises(InputError, match="&e; is not expanded"):
        read(document(f'<!DOCTYPE x [<!ENTITY e SYSTEM "{other}">]>', "&e;"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tmx", tmx(tu(en="a", de="b"), tu(en="a & b", de="c")), "line 3: not well-formed"),
        ("a.tmx", tmx(tu(en="a", de="b"), tu(en="&nbsp;", de="c")), "line 3: .*nbsp"),
        ("a.tmx", tmx(tu(en="a", de="b"))[:-9], "not well-formed"),
        ("a.tmx", tmx(tu(en="a", de="b" * 50_001)), "line 2: over the limit"),
        ("a.tmx", xliff(), "not TMX"),
        ("a.xlf", tmx(), "not XLIFF"),
        ("a.xlf", xliff(unit(target="<g>" * 1500 + "</g>" * 1500)), "nested too deeply"),
        ("a.po", 'msgid "a"\nmsgstr "cut', "line 2: a string lacks its closing quote"),
        ("a.po", 'msgid "a"\nwhat\n', "line 2: not valid PO"),
        ("a.po", b'msgid "a"\nmsgstr "\xe9"\n', "not utf-8"),
    ],
    ids=lambda value: value[:12],
)
def test_damaged_files_are_named(save, read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(save(name, content))


@pytest.mark.parametrize(
    ("content", "when_training", "when_scoring"),
    [
        (unit(), None, None),
        (unit(on_target='state="final" state-qualifier="fuzzy-match"'), None, None),
        (unit(on_target='state="needs-review-translation"'), "unconfirmed", None),
        (unit(on_target='state-qualifier="mt-suggestion"'), "unconfirmed", None),
        (unit('approved="no"'), "unconfirmed", None),
        (unit('mq:status="PartiallyEdited"'), "unconfirmed", None),
        (unit('mq:status="ManuallyConfirmed" mq:locked="locked"'), None, "locked"),
        (f'<group translate="no">{unit()}</group>', "untranslatable", "untranslatable"),
        ('<group translate="no">' + unit('translate="yes"') + "</group>", None, None),
        (unit('m:confirmed="0" m:locked="false"'), "unconfirmed", None),
        (unit('m:confirmed="2" m:locked="true"'), None, "locked"),
        (unit(target=" "), "untranslated", "untranslated"),
        (unit(on_target='state="new"', target="a"), "untranslated", "untranslated"),
    ],
)
def test_xliff_statuses(save, read, skipped, content, when_training, when_scoring):
    path = save("a.mqxliff", xliff(content))
    for training, reason in (True, when_training), (False, when_scoring):
        assert len(read(path, training)) == (reason is None)
        assert skipped == ({reason: 1} if reason else {})


def test_xliff_segments_pair_by_mid_and_have_their_own_status(save, texts, skipped):
    def marks(*pairs):
        return " ".join(f'<mrk mtype="seg" mid="{mid}">{text}</mrk>' for mid, text in pairs)

    sources = marks((1, "one"), (2, "two"), (3, "three"), (4, "four"))
    targets = marks((2, 'zwei<mrk mtype="x-sdl-deleted">!</mrk>'), (1, "eins"), (3, "drei"))
    content = f"""<trans-unit id="u"><source>all</source>
      <seg-source><g id="1">{sources}</g></seg-source>
      <target>{targets}</target>
      <alt-trans><target>{marks((4, "vier"))}</target></alt-trans>
      <sdl:seg-defs><sdl:seg id="1" conf="Draft"/><sdl:seg id="2" conf="Translated"/>
      <sdl:seg id="3" locked="true"/></sdl:seg-defs></trans-unit>"""
    path = save("a.sdlxliff", xliff(content))
    assert texts(path) == [("u:1", "one", "eins"), ("u:2", "two", "zwei")]
    assert skipped == {"locked": 1, "untranslated": 1}
    assert texts(path, training=True) == [("u:2", "two", "zwei")]
    assert texts(path, target_language="fr") == []


@pytest.mark.parametrize(
    ("between", "translations"),
    [
        (" – ", ["eins", "zwei"]),
        (' <ph id="1">br</ph>', ["eins", "zwei"]),
        (" oder ", ["eins oder zwei"]),
        (" 7 ", ["eins 7 zwei"]),
        ('<mrk mtype="seg" mid="9"> und </mrk>', ["eins und zwei"]),
    ],
)
def test_text_outside_the_segments_makes_the_unit_one(save, read, between, translations):
    pair = '<mrk mtype="seg" mid="1">{}</mrk>{}<mrk mtype="seg" mid="2">{}</mrk>'.format
    content = f"""<trans-unit id="u"><source>one – two</source>
      <seg-source>{pair("one", " – ", "two")}</seg-source>
      <target>{pair("eins", between, "zwei")}</target></trans-unit>"""
    assert [each.translation for each in read(save("a.xlf", xliff(content)))] == translations


def test_phrases_inline_codes_are_not_words(save, read):
    (segment,) = read(save("a.mxliff", xliff(unit(target="{1>Ja&lt;1}{2} {b>so&lt;b}"))))
    assert split_words(segment.translation) == ["Ja", "so"]


def test_xliff_2(save, read):
    path = save(
        "a.xliff",
        """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de-ch"
        xmlns:mtc="urn:oasis:names:tc:xliff:matches:2.0"><file id="f"><unit id="u">
        <mtc:matches><mtc:match><source>old</source><target>alt</target></mtc:match></mtc:matches>
        <segment id="s"><source>a</source><target><pc id="1">b</pc><sm id="m"/><cp hex="001B"/><sc
          id="2"/><ec startRef="2"/></target></segment>
        <ignorable><source> </source><target> </target></ignorable>
        <segment state="initial"><source>c</source><target>d</target></segment>
        <segment state="initial"><source>e</source><target>e</target></segment>
        <ignorable><source> </source><target>more</target></ignorable>
        </unit></file></xliff>""",
    )
    assert [(s.id, s.translation, s.language) for s in read(path)] == [
        ("u:s", '<g id="1">b</g>\x1b<sc id="2"/><ec id="2"/>', "de-CH"),
        ("u:2", "d", "de-CH"),
        ("u:ignorable-2", "more", "de-CH"),
    ]
    assert [s.id for s in read(path, training=True)] == ["u:s"]


def po(rule, messages, charset="UTF-8"):
    header = f"Language: pt_BR\\nContent-Type: text/plain; charset={charset}\\nPlural-Forms: {rule}"
    return f'msgid ""\nmsgstr "{header}\\n"\n\n{messages}'


def test_po_statuses(save, read, texts, skipped):
    messages = (
        '#, fuzzy\nmsgid "a"\nmsgstr "b"\n\nmsgid "c"\nmsgstr ""\n\n#~ msgid "d"\n#~ msgstr "e"\n\n'
        'msgctxt "menu"\nmsgid "f"\nmsgstr ""\n"g\u2028\\"h\\""\n"\\n"\n#,\n'
    )
    path = save("a.po", po("nplurals=INTEGER; plural=EXPRESSION;", messages))
    assert texts(path) == [(1, "a", "b"), (4, "f", 'g\u2028"h"\n')]
    assert [(s.id, s.language) for s in read(path, training=True)] == [(4, "pt-BR")]
    assert skipped == {"fuzzy": 1, "untranslated": 1, "obsolete": 1}


@pytest.mark.parametrize(
    ("rule", "sources"),
    [
        ("nplurals=2; plural=(n != 1);", ["file", "files"]),
        ("nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;", ["files", "file", "files"]),
        ("nplurals=1; plural=0;", ["files"]),
    ],
)
def test_po_plural_forms_get_the_source_that_they_translate(save, texts, rule, sources):
    forms = "".join(f'msgstr[{form}] "é{form}"\n' for form in range(len(sources)))
    content = po(rule, f'msgid "file"\nmsgid_plural "files"\n{forms}', "ISO-8859-1")
    assert texts(save("a.po", content, "latin-1")) == [
        (f"1[{form}]", source, f"é{form}") for form, source in enumerate(sources)
    ]


@pytest.mark.parametrize(
    ("messages", "charset", "translation"),
    [
        ('#note\n#msgid "old"\nmsgid "a"\nmsgstr "b"', "UTF-8", "b"),
        ('msgid"a"msgstr "b" "c" # why\n', "UTF-8", "bc"),
        ('domain "d"\nmsgid\n"a"\n\n  msgstr\n\t"b\\\nc"', "UTF-8", "bc"),
        ('#| msgid "x"\n#|\n#~|\n#~\nmsgid "a"\r\nmsgstr "#\\\\n\\a"\r\n', "UTF-8", "#\\n\a"),
        ('#, fuzzy\n#~ msgid "x"\n#~ msgstr "y"\nmsgid "a"\nmsgstr "b"', "UTF-8", "b"),
        ('msgid "x"\nmsgid_plural "a"\nmsgstr [ 0 ] "b"', "UTF-8", "b"),
        ('msgid "a"\nmsgstr "\\303" "\\251\\x41"', "UTF-8", "éA"),
        ('msgid "a"\nmsgstr "表n表"', "Shift_JIS", "表n表"),
    ],
)
def test_what_gettext_accepts_is_read(save, read, messages, charset, translation):
    content = po("nplurals=1; plural=0;", messages, charset).encode(charset)
    (segment,) = read(save("a.po", b"# \xff\n" + content), training=True)
    assert (segment.source, segment.translation) == ("a", translation)


@pytest.mark.parametrize(
    "messages", ['msgid "a"', 'msgid "a"\nmsgid "b"\nmsgstr "c"', 'msgstr "c"']
)
def test_a_po_message_that_lacks_a_part_is_refused(save, read, messages):
    with pytest.raises(InputError, match="not valid PO"):
        read(save("a.po", po("", messages)))


@pytest.mark.parametrize("header", ["", 'msgid ""\nmsgstr "Content-Type: x; charset=CHARSET"\n'])
@pytest.mark.parametrize("name", ["latin1", "nonsense"])
def test_only_the_header_of_a_po_file_states_its_charset(save, texts, header, name):
    path = save("a.po", f'{header}msgid "Use charset={name}"\nmsgstr "Größe"\n')
    assert texts(path) == [(1, f"Use charset={name}", "Größe")]
