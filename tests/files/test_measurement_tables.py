import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designer.errors import InputError, Notice
from designer.files.columns import Columns
from designer.files.measurements import measurement_rows, read_measurements
from designer.files.output import csv_text, xlsx_bytes

ROWS = [
    ["community", "Ec", "Bt", "Lp", "butyrate", "round"],
    ["Ec", 1, None, None, 0.5, 1],
    ["Ec+Bt", 0.25, 0.75, None, 1250.5, 1],
    ["Bt+Lp", None, 0.4, 0.6, -3.25, 2],
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "t.csv"

    def run(content, **columns):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_measurements(path, Columns(**columns)).measurements

    return run


def text(measurements):
    return csv_text(measurement_rows(measurements))


@given(
    separator=st.sampled_from(",;\t|"),
    comma=st.booleans(),
    title=st.sampled_from(["", "Results of 3 May, by hand\n\n", "sep=;\n"]),
    gap=st.sampled_from(["\n", "\n\n", "\r\n"]),
    pad=st.sampled_from(["", " "]),
    margin=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_a_table_reads_the_same_however_it_was_saved(read, separator, comma, title, gap, pad, margin, encoding):
    def cell(value):
        written = "" if value is None else str(value).replace(".", "," if comma else ".")
        return f'"{written}"' if separator in written else pad + written + pad

    lines = [separator * margin + separator.join(map(cell, row)) for row in ROWS]
    assert text(read((title + gap.join(lines)).encode(encoding))) == csv_text(ROWS)


def test_workbooks_and_frames_read_as_the_csv_does(read):
    assert text(read(xlsx_bytes({"notes": [["made on Monday"]], "data": [["Title"], [], *ROWS]}))) == csv_text(ROWS)
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    assert text(read_measurements(frame.set_index("community")).measurements) == csv_text(ROWS)


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("Ec,Bt,Ec CFU,Bt CFU\n1,,5,0\n1,1,2,3\n", {}),
        ("Ec,Bt,n_Ec,n_Bt,sd_Ec,sd_Bt\n1,0,5,0,2,2\n1,1,2,3,2,2\n", {"abundance": "n_{}", "ignore": ["sd_*"]}),
        ("mix,Ec,Bt\nEc,5,0\nBt-EC,2,3\nEc-Bt,,\n", {"rename": {"mix": "community"}, "joiner": "-"}),
        ("community,taxon,n\nEc,Ec,5\nEc,Bt,0\nEc+Bt,Bt,3\nEc+Bt,Ec,2\n", {"long": ("taxon", "n")}),
    ],
)
def test_other_shapes(read, content, columns):
    assert text(read(content, **columns).rows(np.arange(2))) == "community,Ec,Bt\nEc,5,0\nEc+Bt,2,3\n"


def test_a_long_table_keeps_replicates_and_functions(read):
    rows = "A+B,1,A,2\nA+B,1,B,3\nA+B,1,od,0.5\nA+B,2,A,4\nA+B,2,B,1\n"
    wells = read("community,replicate,what,value\n" + rows, long=("what", "value"))
    assert text(wells) == "community,A,B,od,replicate\nA+B,2,3,0.5,1\nA+B,4,1,,2\n"


def test_a_long_tables_bad_value_is_refused_by_its_own_row(read):
    with pytest.raises(InputError, match="row 3, column 'n'"):
        read("community,taxon,n\nA+B,A,2\nA+B,B,lost\n", long=("taxon", "n"))


def test_a_flag_keeps_its_reason_and_earlier_exclusions(read):
    with pytest.warns(Notice, match="'LowReads'"):
        wells = read("community,y,bad,excluded\nA,1,No,\nB,2,Yes,\nA+B,3,LowReads,\nA,4,,spilt\n", flag="bad")
    assert list(wells.text("excluded")) == ["", "bad: Yes", "bad: LowReads", "spilt"]


def test_words_are_metadata(read):
    with pytest.warns(Notice, match="'who'"):
        wells = read("community,y,who\nA,1,Kim\nB,2,Lee\n")
    assert list(wells.functions) == ["y"] and list(wells.text("who")) == ["Kim", "Lee"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("community,y\nA,12 mM\nB,3 mM\n", "row 2, column 'y': the column holds text"),
        ("community,y\nA,1\nB,lost\n", "row 3, column 'y': 'lost' is not a number"),
        ("community,y\nA,0,5\n", "row 2 has more cells"),
        ("community,y,Y\nA,1,2\n", "2 columns called"),
        ("community,A,B\nA+B,-1,2\n", "row 2, column 'A': -1 is negative"),
        ("community,A,B\nA+B,1,2\nA+C,1,\n", "row 3: 'C' is not a strain"),
        ("community,y\nA,1\nB,2\nTotal,3\n", "row 4: 'Total' is a summary"),
        ("community,y\nA,1\nB,2\nA-B,3\n", "--joiner '-'"),
        ("community,y\nA+=B,1\n", "formula"),
        ("community,well,y\nA,A01,1\nB,a1,2\n", "row 3: well A1 is also in row 2"),
        ("A,B,y\n" + "1,0,2.5\n0,1,3.5\n" * 4 + "2,1,4.5\n", "row 10, column 'A': '2' is neither 1 nor 0"),
        ("A,B,bad,A n,B n\n1,0,no,5,0\n1,1,yes,2,3\n", "--flag"),
        ("A,B,A n,B n,A sd,B sd\n1,0,5,0,2,2\n1,1,2,3,2,2\n", "--abundance"),
        ("community,A,B.\nA+B,1,2\nB,,1\n", "nearly the strain 'B'"),
        ("community,y\n", "no rows"),
        ("", "is empty"),
    ],
)
def test_slips_are_refused_with_their_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@settings(max_examples=150)
@given(
    st.lists(
        st.lists(
            st.sampled_from(
                ["community", "A", "B", "A+B", "well", "reads", "y", "", "1", "0", "2,5", '"', "NA", "{}", "A n", "B n"]
            ),
            max_size=5,
        ),
        max_size=5,
    )
)
def test_any_table_is_refused_by_name_or_gives_valid_wells(read, rows):
    try:
        wells = read("\n".join(map(";".join, rows)))
    except InputError as error:
        assert "t.csv" in str(error)
    else:
        assert wells.abundances.shape == wells.communities.shape and not (wells.abundances < 0).any()


def test_clarks_own_file(shared_data):
    folder = shared_data / "landscapes"
    columns = Columns(flag="Contamination?", rename={"Experiment No.": "round", "Total": "reads"})
    wells = read_measurements(folder / "as_saved" / "clark_master.csv", columns).measurements
    assert (len(wells), len(wells.pool), wells.excluded.sum()) == (1850, 26, 234 + 24)
    raw = pd.read_csv(folder / "as_saved" / "clark_master.csv")
    np.testing.assert_array_equal(wells.communities, raw[list(wells.pool.strains)] == 1)
    np.testing.assert_allclose(wells.abundances, raw[[f"{name} Fraction" for name in wells.pool.strains]])
    np.testing.assert_allclose(wells.function("Butyrate"), raw["Butyrate"])
    assert set(wells.text("round")) == {"2", "3", "6", "8", "9", "10", "11", "12", "13"}


def test_goulds_own_file(shared_data):
    path = shared_data / "landscapes" / "as_saved" / "gould_cfus.csv"
    wells = read_measurements(path, Columns(ignore=["treatment"])).measurements
    assert wells.pool.strains == ("LP", "LB", "AP", "AT", "AO") and len(wells) == 32 * 48
    np.testing.assert_allclose(wells.abundances.sum(axis=1), wells.function("Total CFU"), rtol=0.01)
