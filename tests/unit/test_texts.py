"""The kernels for columns of text, for attributes and for intervals, each against a plain twin."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lncsift.annotation.attributes import SPARE_BYTES, Tags
from lncsift.columns import intervals
from lncsift.columns.abridged import abridged, in_full
from lncsift.columns.names import Names
from lncsift.columns.texts import Texts, concatenate, contains, count_byte
from lncsift.results.formats.gtf_text import Lines, joined_lines


def made_of(*scraps, most=8):
    return st.lists(st.sampled_from(scraps), max_size=most).map(b"".join)


WORDS = st.lists(made_of(b"a", b"b", b",", b" ", b"7", b"0", b"a" * 15), max_size=40)


@given(st.lists(st.tuples(WORDS, st.integers(-1, 1)), max_size=8))
def test_names_are_numbered_as_a_dictionary_would(batches):
    names, twin = Names(), {}
    for words, scope in batches:
        assert names.find(Texts.of(words), scope).tolist() == [twin.get((word, scope), 0) for word in words]
        expected = [twin.setdefault((word, scope), len(twin) + 1) if word else 0 for word in words]
        assert names.add(Texts.of(words), scope).tolist() == expected
    assert names.texts().tolist() == [b"", *(word for word, _ in twin)]


def test_names_keep_their_numbers_as_the_table_grows():
    random = np.random.default_rng(0)
    words = [b"%d" % number * (1 + number % 9) for number in random.integers(0, 3000, 10_000).tolist()]
    scopes, names, twin = random.integers(0, 2, len(words)), Names(), {}
    expected = [twin.setdefault(each, len(twin) + 1) for each in zip(words, scopes.tolist(), strict=True)]
    assert names.add(Texts.of(words), scopes).tolist() == expected
    assert names.find(Texts.of(words), scopes).tolist() == expected


@given(st.lists(st.tuples(made_of(b"a" * 9, b"b" * 16, b"c", most=6), st.booleans()), max_size=20))
def test_abridged_texts_come_back_whole_in_any_order(rows):
    texts, where = [text for text, _ in rows], np.array([chosen for _, chosen in rows], np.bool_)
    stored = abridged(Texts.of(texts), where)
    assert in_full(stored.take(np.arange(len(rows))[::-1])).tolist() == texts[::-1]


@pytest.mark.parametrize("shared", [100, 70_000])
def test_texts_are_abridged_as_far_as_their_headers_can_say(shared):
    texts = [b"%b%d%b" % (b"a" * shared, number, b"z" * 100) for number in range(10**7 // shared // 10)]
    stored = abridged(Texts.of(texts), np.ones(len(texts), np.bool_))
    assert in_full(stored).tolist() == texts
    assert (len(stored.pool) < sum(map(len, texts)) / 4) == (shared == 100)


@pytest.mark.parametrize("disorder", [0, 5, 5000])
def test_intervals_are_sorted_however_far_they_are_from_their_places(disorder):
    random = np.random.default_rng(0)
    lows, highs = np.arange(2000) // 3 + random.integers(0, 1 + disorder, 2000), random.integers(0, 3, 2000)
    assert intervals.in_order(lows, highs).tolist() == sorted(
        range(2000), key=lambda row: (lows[row], highs[row])
    )


@given(WORDS)
def test_columns_behave_as_lists_of_bytes(words):
    texts = Texts.of(words)
    assert texts.trimmed().tolist() == [word.strip() for word in words]
    assert texts.split(b",")[0].tolist() == [field for word in words for field in word.split(b",")]
    assert texts.numbers().tolist() == [int(word) if word.isdigit() else -1 for word in words]
    assert concatenate(texts, b"-", texts).tolist() == [word + b"-" + word for word in words]


@given(st.lists(st.binary(max_size=100), max_size=9))
def test_texts_of_any_length_are_joined(words):
    texts = Texts.of(words)
    assert concatenate(b"<", texts, texts).tolist() == [b"<" + word + word for word in words]


@given(made_of(b"a", b"b", b"ab" * 20, b"#"), made_of(b"a", b"b", b"ab" * 5, b"#", most=4).filter(len))
def test_a_word_is_found_as_by_python(text, word):
    assert contains(text, word) == (word in text)


CELLS = made_of(b"a", b"b" * 7, b"c" * 30, most=3)
PLACES = st.integers(0, 12).flatmap(lambda power: st.sampled_from([10**power - 1, 10**power, 7 * 10**power]))


@given(st.lists(st.tuples(PLACES, PLACES, *[CELLS] * 6), min_size=1, max_size=9), st.randoms())
def test_gtf_lines_are_written_in_any_order(rows, random):
    starts, ends, *columns = zip(*rows, strict=True)
    columns[-1] = [each + b" " for each in columns[-1]]
    letters = np.full(len(rows), ord("+"), np.uint8), np.full(len(rows), ord("2"), np.uint8)
    numbers = np.arange(len(rows)), np.array(starts), np.array(ends)
    groups = [Lines(kind, *numbers, *letters, *map(Texts.of, columns)) for kind in (b"exon", b"CDS")]
    expected = [
        b"%b\t%b\t%b\t%d\t%d\t%b\t+\t2\t%b\n"
        % (contig or b".", source or b".", each.kind, start, end, score or b".", b"".join(rest))
        for each in groups
        for start, end, contig, source, score, *rest in rows
    ]
    order = random.sample(range(len(expected)), len(expected))
    assert joined_lines(groups, np.array(order)).tolist() == [expected[row] for row in order]


def pairs(text):
    if re.match(rb'[ ;]*[^\s=;"]+ ?=', text):
        found = (pair.partition(b"=") for pair in text.split(b";"))
        escape = re.compile(rb"%(?!22|7[Ff])([2-9A-Fa-f][0-9A-Fa-f])")
        plain = ((tag.strip(), value.strip(b'" ')) for tag, _, value in found if value)
        return [
            (tag, escape.sub(lambda match: bytes([int(match[1], 16)]), value)) for tag, value in plain if tag
        ]
    found = []
    for tag, value in re.findall(rb'([^\s;"]+)\s*("[^"]*"|(?:[^;" ]| (?!#))*)', text):
        if tag.startswith(b"#"):
            break
        found += [(tag, value.strip(b"\"' "))] if value else []
    return found


@settings(max_examples=500)
@given(made_of(b"ID", b"a", b"x" * 40, b" ", b'"', b";", b"=", b"#", b"'", b"%2C", b"%22", b"%", most=14))
def test_attributes_are_read_as_by_patterns(text):
    text = text.strip()
    line = Texts(np.frombuffer(b"\n" + text + b"\n" + b';"= ' * SPARE_BYTES, np.uint8), [1], [1 + len(text)])
    others = [
        (tag.replace(b" ", b"_"), value.replace(b'"', b"%22")) for tag, value in pairs(text) if tag != b"ID"
    ]
    assert Tags(dropped=["ID"]).read(line, np.ones(1, np.bool_)).others[0] == b"".join(
        b'%b "%b"; ' % pair for pair in others
    )


PIECES = (b"ID", b"a", b" ", b'"', b";", b"=", b"#", b'a "1"; ' * 33, b'ID "x"; ', b"ID=x;a=%2C;", b"a 2; ")


@settings(max_examples=300)
@given(
    made_of(*PIECES, most=6),
    st.lists(st.tuples(made_of(*PIECES, most=2), st.booleans()), min_size=2, max_size=5),
    made_of(*PIECES, most=4),
)
def test_a_line_is_read_the_same_after_one_that_it_mostly_repeats(head, middles, tail):
    def read(rows):
        texts = Texts.of([b"\n", *((head + middle + tail).strip() for middle, _ in rows), bytes(SPARE_BYTES)])
        found = Tags("a", dropped=["ID"]).read(texts.take(slice(1, -1)), np.array([each for _, each in rows]))
        return list(zip(*(each.tolist() for each in (*found.values.values(), found.others)), strict=True))

    assert read(middles) == [read([each])[0] for each in middles]


SPANS = st.lists(
    st.tuples(st.integers(1, 30), st.integers(0, 9)).map(lambda each: (each[0], sum(each))), max_size=6
)


def bounds(spans):
    return np.array(spans, np.int64).reshape(-1, 2).T


def covered(spans):
    return {place for low, high in spans for place in range(low, high + 1)}


@given(SPANS, SPANS)
def test_intervals_behave_as_sets(spans, others):
    assert intervals.in_order(*bounds(spans)).tolist() == sorted(range(len(spans)), key=spans.__getitem__)
    left = zip(*intervals.subtract(*bounds(spans), *bounds(others)), strict=True)
    assert covered(left) == covered(spans) - covered(others)
    found = intervals.enclosing(*bounds(spans), *bounds(others))
    holding = intervals.encloses(*bounds(spans), *bounds(others))
    for span, outer, holds in zip(spans, found, holding, strict=True):
        assert outer in (
            [at for at, other in enumerate(others) if covered([span]) <= covered([other])] or [-1]
        )
        assert holds == any(covered([other]) <= covered([span]) for other in others)


@given(st.binary(max_size=300).map(lambda text: text.translate(b">A\xbe\n" * 64)))
def test_counting_a_byte(text):
    assert count_byte(np.frombuffer(text, np.uint8), ord(">")) == text.count(b">")
