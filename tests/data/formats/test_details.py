import pickle

import pytest

from selfqe.segments import Details, Plural

RULE = "nplurals=2; plural=n != 1;"


def test_a_po_message_has_its_comments_flags_and_forms(save, read):
    content = (
        f'msgid ""\nmsgstr "Plural-Forms: {RULE}\\n"\n\n#~ msgid "x"\n#~ msgstr "y"\n\n'
        '# mine\n#\n#. theirs\n#: a.c:1\n#, fuzzy, c-format, max-length:9\n#| msgid "old"\n'
        'msgctxt "menu"\nmsgid "a"\nmsgid_plural "b"\nmsgstr[0] ""\nmsgstr[1] "c"\n'
    )
    (segment,) = read(save("a.po", content))
    plural, flags = (
        Plural(1, "a", "b", {0: "", 1: "c"}, RULE),
        ("fuzzy", "c-format", "max-length:9"),
    )
    assert segment.details == Details("menu", ("mine", "theirs"), 9, flags, plural, False, True)
    assert pickle.loads(pickle.dumps(segment)).details == segment.details  # as for a worker


@pytest.mark.parametrize(("unit", "limit"), [('size-unit="char"', 12), ("", None)])
def test_xliff_1_has_notes_contexts_and_a_limit_in_characters(save, read, unit, limit):
    content = f"""<xliff><file><body><group {unit}><note>group</note>
    <trans-unit id="1" resname="ok" maxwidth="12"><source>a</source><target>b</target>
    <context-group><context>main.c</context></context-group><note>unit</note>
    <alt-trans><target>c</target><note>of a match</note></alt-trans></trans-unit>
    <trans-unit id="2"><source>a</source><target>b</target></trans-unit>
    </group></body></file></xliff>"""
    first, second = (each.details for each in read(save("a.xlf", content)))
    assert first == Details("ok, main.c", ("unit", "group"), limit)
    assert second == Details(notes=("group",))


@pytest.mark.parametrize(("profile", "limit"), [("xliff:codepoints", 30), ("my:pixels", None)])
def test_xliff_2_has_notes_and_a_limit_in_characters(save, read, profile, limit):
    content = f"""<xliff xmlns:s="urn:oasis:names:tc:xliff:sizerestriction:2.0"><file>
    <s:profiles generalProfile="{profile}"/><unit id="1" name="ok" s:sizeRestriction="2,30">
    <notes><note>mine</note></notes><segment state="initial"><source>a</source><target>b</target>
    </segment></unit></file></xliff>"""
    (segment,) = read(save("a.xlf", content))
    assert segment.details == Details("ok", ("mine",), limit, confirmed=False)


def test_a_memory_has_the_notes_of_its_unit_and_language(save, read):
    content = """<tmx><header srclang="en"/><body><tu><note>all</note>
    <prop type="x-ConfirmationLevel">Draft</prop><tuv xml:lang="en"><seg>a</seg></tuv>
    <tuv xml:lang="de"><note>de</note><seg>b</seg></tuv><tuv xml:lang="fr"><seg>c</seg></tuv>
    </tu></body></tmx>"""
    details = [each.details for each in read(save("a.tmx", content))]
    assert details == [Details(notes=notes, confirmed=False) for notes in [("all", "de"), ("all",)]]


def test_a_table_has_columns_for_them(save, read):
    content = "Context,Source,Target,Max. length,Note,Comment\nmenu,a,b,12,x,y\n,c,d,none,,\n"
    details = [each.details for each in read(save("a.csv", content))]
    assert details == [Details("menu", ("x", "y"), 12), Details()]


def test_what_a_group_says_ends_with_it(save, read):
    unit = '<trans-unit id="{}"><source>a</source><target>b</target></trans-unit>'.format
    inner = f'<group translate="no">{unit("no")}</group>{"".join(map(unit, range(100)))}'
    content = f"""<xliff><file target-language="de"><body><group><note>n</note>{inner}</group>
    {unit("last")}</body></file><file target-language="fr">{unit("other")}</file></xliff>"""
    found = [(each.language, each.details.notes) for each in read(save("a.xlf", content))]
    assert found == [("de", ("n",))] * 100 + [("de", ()), ("fr", ())]


@pytest.mark.parametrize(("written", "limit"), [("80", 80), ("80.0", 80), ("1.000", None)])
def test_a_limit_may_be_written_as_a_decimal(save, read, written, limit):
    (segment,) = read(save("a.csv", f"source,target,max length\na,b,{written}\n"))
    assert segment.details.max_length == limit
