"""Whatever a file holds, it is read or refused with an input error; and what was saved comes back."""

import csv
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chronotalk_server.core.tables import read_gene_list, read_table
from chronotalk_server.methods.cells import numbers, select_cells
from chronotalk_server.methods.feedback import InputError
from chronotalk_server.methods.times import order_times
from tests.datasets import files
from tests.datasets.files import counts, read, write

PIECES = [
    *',,;\t "\n\n\r\0#.-1é',
    "0",
    "2.5",
    "1e999",
    "NA",
    "gene",
    "cell",
    "DLL1",
    "Total",
    "ligand",
    "\ufeff",
]
scraps = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 6), scraps.map(lambda text: text[:4])), max_size=3)
words = st.text("ab01 ,;|_/+=\"'β#", min_size=1, max_size=6).filter(lambda word: word == word.strip())


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "upload"


def edited(content, changes):
    for where, length, scrap in changes:
        place = int(where * len(content))
        content = content[:place] + scrap.encode() + content[place + length :]
    return content


def read_or_refuse(path):
    with suppress(InputError):
        assert np.isfinite(read(path).to_numpy()).all()


@given(scraps)
@settings(max_examples=300)
def test_any_text_is_a_table_or_an_input_error(path, text):
    write(path, text)
    with suppress(InputError):
        assert all(read_gene_list(path, "x"))
    with suppress(InputError):
        assert read_table(path, "x").map(type).eq(str).all(axis=None)
    read_or_refuse(path)


@given(edits)
def test_a_damaged_text_matrix_is_read_or_refused(path, changes):
    read_or_refuse(write(path, edited(counts(4).to_csv().encode(), changes)))


@given(st.sampled_from(["matrix.mtx", "features.tsv", "barcodes.tsv"]), edits)
def test_a_damaged_10x_folder_is_read_or_refused(path, part, changes):
    parts = files.tenx_parts(counts(4))
    read_or_refuse(files.zipped(path, parts | {part: edited(parts[part], changes)}))


@given(st.sampled_from(["10x zip", "10x tar"]), st.floats(0, 0.999), st.integers(1, 255))
def test_a_damaged_archive_is_read_or_refused(path, writer, where, flip):
    content = bytearray(files.WRITERS[writer](path, counts(4)).read_bytes())
    content[int(where * len(content))] ^= flip
    read_or_refuse(write(path, content))


@given(
    st.lists(st.tuples(words, words, words), min_size=1, max_size=6), st.sampled_from(",;\t"), st.booleans()
)
@settings(max_examples=300)
def test_any_labels_come_back_as_they_were_saved(path, rows, separator, named):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("cell", "edge", "time"), *rows])

    table = read_table(write(path, text.getvalue()), "x", required=["edge"] * named)

    assert list(table.itertuples(index=False, name=None)) == rows


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=5))
def test_any_number_comes_back_exactly(values):
    assert list(numbers(pd.DataFrame({"x": list(map(repr, values))}), "x")) == values


@given(
    st.lists(st.text("dDhEP019.,-_ e٣", max_size=5), min_size=1, max_size=4), st.text("x=,d0 ", max_size=6)
)
def test_any_column_or_subset_is_read_or_refused(texts, condition):
    cells = pd.DataFrame({"x": texts})
    with suppress(InputError):
        assert sorted(order_times(texts)) == sorted(set(texts))
    with suppress(InputError):
        assert len(numbers(cells, "x")) == len(texts)
    with suppress(InputError):
        assert select_cells(cells, [condition]).any()
