"""Counts and sample tables as people save them."""

import contextlib
import gzip
import io
import json
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from designer import InputError, Notice, limits
from designer.files.counts import read_counts
from designer.files.samples import read_times
from designer.files.tables import read_table
from designer.files.taxonomy import read_taxonomy, split_lineages
from designer.series.inputs import load_series
from designer.series.stored import SeriesSettings

READS = [[10, 0, 300], [500, 70, 1]]
SAMPLES = pd.DataFrame({"sample": ["007", "1.10", "1.1"], "subject": "a", "time": [1, 2, 3]})
PLAIN = "taxon\t007\t1.10\t1.1\nA\t10\t0\t300\nB\t500\t70\t1\n"
MOTHUR = "label\tGroup\tnumOtus\tA\tB\t\n0.03\t007\t2\t10\t500\t\n0.03\t1.10\t2\t0\t70\t\n0.03\t1.1\t2\t300\t1\t\n"


def biom_json(dense=False):
    sparse = [[0, 0, 10], [0, 2, 300], [1, 0, 500], [1, 1, 70], [1, 2, 1]]
    table = {
        "rows": [{"id": "A", "metadata": {"taxonomy": ["k__Bacteria", "p__"]}}, {"id": "B", "metadata": None}],
        "columns": [{"id": name} for name in SAMPLES["sample"]],
        "matrix_type": "dense" if dense else "sparse",
        "data": READS if dense else sparse,
    }
    return json.dumps(table).encode()


def biom_hdf5():
    stream = io.BytesIO()
    with h5py.File(stream, "w") as file:
        file["observation/ids"], file["sample/ids"] = ["A", "B"], list(SAMPLES["sample"])
        for name, values in {"data": [10.0, 300, 500, 70, 1], "indices": [0, 2, 0, 1, 2], "indptr": [0, 2, 5]}.items():
            file[f"observation/matrix/{name}"] = values
    return stream.getvalue()


def artifact(name, content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(f"uuid/data/{name}", content)
    return stream.getvalue()


FORMATS = {
    "plain.tsv": PLAIN,
    "semicolons.csv": "My study\n\n" + PLAIN.replace("\t", ";"),
    "turned.csv": "sample,A,B\n007,10,500\n1.10,0,70\n1.1,300,1\n",
    "annotated.csv": "007,1.10,1.1,OTU,Genus\n10,0,300,A,Blautia\n500,70,1,B,\n",
    "from_r.tsv": PLAIN.removeprefix("taxon\t"),
    "totals.tsv": PLAIN + "Total\t510\t70\t301\n",
    "classic.txt": "# Constructed from biom file\n#OTU ID\t007\t1.10\t1.1\ttaxonomy\n"
    "A\t10.0\t0.0\t300.0\tk__Bacteria; p__\nB\t500.0\t70.0\t1.0\tk__Bacteria; p__\n",
    "final.shared": MOTHUR,
    "final.shared.gz": gzip.compress(MOTHUR.encode()),
    "sparse.biom": biom_json(),
    "dense.biom": biom_json(dense=True),
    "hdf5.biom": biom_hdf5(),
    "table.qza": artifact("feature-table.biom", biom_hdf5()),
}


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_series(tmp_path, name):
    series = load_series(saved(tmp_path, name, FORMATS[name]), SAMPLES, SeriesSettings()).series
    assert (series.taxa, series.samples) == (("A", "B"), ("007", "1.10", "1.1"))
    assert series.counts.T.tolist() == READS
    assert series.depth.tolist() == [510, 70, 301]


@pytest.mark.parametrize(
    ("name", "shape", "reads"),
    [
        ("moving_pictures_table.qza", (759, 34), 157_298),
        ("moving_pictures_table_hdf5.biom", (759, 34), 157_298),
        ("moving_pictures_feature-table.tsv", (770, 34), 153_807),
        ("kostic_study_1457_json.biom", (2505, 190), 864_830),
        ("mothur_final.opti_mcc.shared", (2719, 41), 1_539_705),
    ],
)
def test_files_from_the_field(shared_data, name, shape, reads):
    counts = read_counts(shared_data / "series" / "as_saved" / name).as_reads().counts
    assert (counts.shape, counts.sum()) == (shape, reads)


def test_qiime_metadata(shared_data):
    folder = shared_data / "series" / "as_saved"
    tables = (folder / "moving_pictures_table.qza", folder / "moving_pictures_sample-metadata.tsv")
    with pytest.raises(InputError, match="same subject and time"):
        load_series(*tables, SeriesSettings(time="DaysSinceExperimentStart"))
    loaded = load_series(*tables, SeriesSettings(subject=("Subject", "BodySite"), time="DaysSinceExperimentStart"))
    assert (len(set(loaded.series.subjects)), len(loaded.series.samples)) == (8, 34)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.csv", "t,007,1.10\nA,0.25,0.5\nB,0.75,0.5\n", "relative abundances"),
        ("c.csv", "t,007,1.10\nA,25,50\nB,75,49\n", "relative abundances"),
        ("c.csv", "t,007,1.10\nA,25%,50%\nB,75%,50%\n", "relative abundances"),
        ("c.csv", "t,007,1.10\nA,2500.5,500\nB,75,49\n", "'A' in '007' is not a whole number"),
        ("c.tsv", PLAIN.replace("300", ""), "'A' in '1.1' is empty"),
        ("c.tsv", PLAIN.replace("300", "-3"), "negative"),
        ("c.tsv", PLAIN.replace("300", "many"), "row 2, column '1.1'"),
        ("c.tsv", PLAIN.replace("B", "A"), "'A' more than once"),
        ("c.tsv", PLAIN.replace("B", "B\x1b[0m"), "control character"),
        ("c.csv", "t,7,8\nA,250,500\nB,75,49\n", "007 is not 7"),
        ("c.shared", MOTHUR + "0.05\t007\t1\t510\n", "--label"),
        ("c.biom", biom_json()[:-20], "not a whole BIOM"),
        ("c.biom", biom_hdf5()[:900], "not a whole BIOM"),
        ("c.gz", gzip.compress(PLAIN.encode())[:-12], "cut short"),
        ("c.qza", artifact("tree.nwk", "();"), "not a feature table"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_bad_counts_are_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        load_series(saved(tmp_path, name, content), SAMPLES, SeriesSettings())


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.Limit(1000, "bytes once unpacked", ""))
    monkeypatch.setattr(limits, "CELLS", limits.Limit(5, "cells", ""))
    for name, content in [("c.gz", gzip.compress(b"0" * 5000)), ("c.biom", biom_json()), ("h.biom", biom_hdf5())]:
        with pytest.raises(InputError, match="past the limit"):
            read_counts(saved(tmp_path, name, content))


def test_a_mothur_label_can_be_chosen(tmp_path):
    path = saved(tmp_path, "c.shared", MOTHUR + "0.05\t007\t1\t510\n")
    assert read_counts(path, "0.03").counts.tolist() == READS
    assert read_counts(path, "0.05").counts.tolist() == [[510]]


def test_unmatched_samples_are_listed_and_comments_are_not_samples(tmp_path):
    metadata = "#SampleID\tSubject\tTime\n#q2:types\tcategorical\tnumeric\n007\tm\t1\n1.1\tM\t2\n9\tm\t3\n"
    with pytest.warns(Notice, match="left out"):
        loaded = load_series(saved(tmp_path, "c.tsv", PLAIN), saved(tmp_path, "s.tsv", metadata), SeriesSettings())
    assert loaded.series.subjects == ("m", "m")
    reasons = {one.sample: one.reason for one in loaded.left_out}
    assert reasons == {"9": "not in the count table", "1.10": "not in the sample table"}


def times_of(*cells):
    return read_times(read_table(pd.DataFrame({"time": cells})), "time")[0]


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-31", "2024-02-02"),
        ("2024-01-31 08:00", "2024-02-02T08:00"),
        ("31/01/2024", "02/02/2024"),
        ("1/31/24 0:00", "2/2/24 0:00"),
        ("01.03.2024", "03.03.2024"),
        ("31 Jan 2024", "February 2, 2024"),
        ("20240131", "20240202"),
        ("Day 9", "day 11"),
        ("0,5", "2,5"),
    ],
)
def test_times(cells):
    assert np.diff(times_of(*cells)).item() == pytest.approx(2)


@pytest.mark.parametrize(
    "cells", [("01/02/2024", "03/02/2024"), ("13/02/2024", "02/14/2024"), ("before", "May"), ("1", "")]
)
def test_unclear_times_are_refused(cells):
    with pytest.raises(InputError, match="column 'time'"):
        times_of(*cells)


def test_taxonomies(tmp_path):
    content = "Feature ID\tTaxon\tConfidence\nA\tk__Bacteria; p__Firmicutes; c__\t0.9\nB\tk__Archaea\t1\n"
    ranks = {"kingdom": {"A": "Bacteria"}, "phylum": {"A": "Firmicutes"}}
    assert read_taxonomy(saved(tmp_path, "t.qza", artifact("taxonomy.tsv", content)), ["A"]) == ranks
    assert split_lineages({"A": "Bacteria(100);Firmicutes(97);"}) == ranks
    assert read_taxonomy(pd.DataFrame({"taxon": ["A"], "Kingdom": "Bacteria", "Phylum": "Firmicutes"}), ["A"]) == ranks
    assert read_counts(saved(tmp_path, "c.biom", biom_json())).lineages == {"A": "k__Bacteria;p__"}


@given(st.sampled_from([name for name in FORMATS if "hdf5" not in name]), st.data())
def test_damaged_files_are_read_or_refused(tmp_path_factory, name, data):
    content = FORMATS[name] if isinstance(FORMATS[name], bytes) else FORMATS[name].encode()
    start = data.draw(st.integers(0, len(content)))
    patch = data.draw(st.binary(max_size=3) | st.text('\t\n,"0-#', max_size=3).map(str.encode))
    path = saved(
        tmp_path_factory.mktemp("fuzz"), name, content[:start] + patch + content[start + data.draw(st.integers(0, 9)) :]
    )
    with contextlib.suppress(InputError):
        table = read_counts(path).as_reads()
        assert table.counts.shape == (len(table.taxa), len(table.samples))
        assert (table.counts >= 0).all()


@given(st.lists(st.text("0123456789-/.: aJnT", min_size=1, max_size=12), min_size=1, max_size=3))
def test_any_times_are_finite_or_refused(cells):
    with contextlib.suppress(InputError):
        assert np.isfinite(times_of(*cells)).all()
