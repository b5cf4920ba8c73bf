import gzip

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from designer.bench.readings.echo import is_correction, received
from designer.bench.readings.options import ReadOptions
from designer.bench.readings.plate import read_passages
from designer.cli.table_options import with_read_options
from designer.data.layout import Layout
from designer.data.pool import Pool
from designer.errors import InputError, Notice
from designer.files.layouts import layout_text
from designer.files.measurements import measurement_rows

POOL = Pool(("Ec", "Bt", "Lp"))
LAYOUT = Layout(
    POOL,
    24,
    ("A1", "A2", "B1", "B2"),
    ("new", "new", "blank", "replicate"),
    POOL.communities(["Ec", "Ec+Bt", "", "Ec+Bt"]),
    {"predicted_od": [1.5, 2.5, None, 2.5], "why": ["best", "unsure", "", ""]},
)


def read_readings(*arguments):
    """The wells of a file's last passage."""
    return [*read_passages(*arguments).values()][-1]


@pytest.fixture
def read(saved):
    return lambda content, name="file.csv", **options: read_readings(
        saved(content, name), LAYOUT, 2, ReadOptions(**options)
    )


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Well,od\nb02,4\nA1,1\nB1,0.5\nA2,2\n", {}),
        ("well,value\nA1,1\nA2,2\nB1,0.5\nB2,4\n", {"function": "od"}),
        ("plate,well,value\n1,A1,9\n2,A1,1\n2,A2,2\n02,B1,0.5\nPlate 2,B2,4\n", {"function": "od"}),
        ("well,community,od\nA1,ec,1\nA2,Bt+Ec,2\nB1,blank,0.5\nB2,,4\n", {}),
        ("well,Ec,Bt,od\nA1,1,0,1\nA2,1,1,2\nB1,0,0,0.5\nB2,1,1,4\n", {}),
        ("community,od\nEc+Bt,2\n,0.5\nBt+Ec,4\nEc,1\n", {}),
        (
            "id,od\nplate02-A01,1\nplate02-A02,2\nplate02-B01,0.5\nplate02-B02,4\n",
            {"columns": {"rename": {"id": "well"}}},
        ),
        ("well,of,v\nA1,od,1\nA2,od,2\nB1,od,0.5\nB2,od,4\n", {"columns": {"long": ("of", "v")}}),
        ("".join(f"{a},{b}\n" for a, b in zip(layout_text(LAYOUT).split(), ["od", 1, 2, 0.5, 4], strict=True)), {}),
        (",1,2\nA,1,2\nB,0.5,4\n", {"function": "od"}),
        (",5,6\nC,4,0.5\nD,2,1\n", {"function": "od", "rotated": True}),
    ],
)
def test_each_kind_of_file_reaches_the_same_wells(read, content, options):
    header, *rows = measurement_rows(read(content, **options))
    assert [dict(zip(header, row, strict=True)) for row in rows] == [
        {"community": community, "od": od, "well": well, "plate": "2"}
        for community, od, well in zip(LAYOUT.names, [1, 2, 0.5, 4], LAYOUT.wells, strict=True)
    ]


def test_one_value_of_a_community_is_one_well():
    found = read_readings(pd.DataFrame({"community": ["Ec+Bt"], "Ec": [3], "Bt": [1]}), LAYOUT, 2)
    assert list(found.origins) == ["plate 2, well A2"]
    np.testing.assert_array_equal(found.abundances, [[3, 1, np.nan]])


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("well,od\nA1,1\nB1,0.25\n", {}),
        (",1,2\nA,1,\nB,0.25,\n", {"function": "od"}),
        (",5,6\nC,,0.25\nD,,1\n", {"function": "od", "rotated": True}),
    ],
)
def test_the_layouts_blanks_are_subtracted(read, content, options):
    assert read(content, subtract_blank=True, **options).function("od").tolist() == [0.75, 0]


def test_values_in_unused_wells_are_reported(read):
    with pytest.warns(Notice, match="does not use A3, B3"):
        read(",1,2,3\nA,1,2,3\nB,4,5,6\n", function="od")


COUNTS = pd.DataFrame(
    {"plate02-A01": [700, 200, 3, 97], "plate02-A02": [100, 50, 850, 0], "plate01-A01": [1, 2, 3, 4], "mock": 5},
    index=pd.Index(["v1", "v2", "v3", "v4"], name="id"),
)
VARIANTS = {"v1": "Ec", "v2": "ec", "v3": "Bt"}


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("name", ["counts.tsv", "counts.tsv.gz"])
def test_counts_add_up_by_strain_and_depth_is_whole(read, turned, name):
    data = (COUNTS.T.rename_axis("sample") if turned else COUNTS).to_csv(sep="\t").encode()
    with pytest.warns(Notice, match="not recorded: mock"):
        found = read(gzip.compress(data) if name.endswith("gz") else data, name, strain_map=VARIANTS)
    assert found.abundances.tolist() == [[900, 3, 0], [150, 850, 0]]
    assert found.reads.tolist() == [1000, 1000]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("# Constructed from biom file\n#OTU ID\tA01\tA02\nEc\t900\t150\nBt\t3\t850\nother\t97\t0\n", {}),
        ("sample,Ec,Bt,other\nA1_S1_L001,900,3,97\nA2_S2_L001,150,850,0\n", {}),
        ("well,Ec,Bt,other\nA1,900,3,97\nA2,150,850,0\n", {"counts": True}),
    ],
)
def test_counts_named_by_strain_need_no_map(read, content, options):
    found = read(content, **options)
    assert (found.abundances[:, 0].tolist(), found.reads.tolist()) == ([900, 150], [1000, 1000])


def report(*transfers):
    header = "Source Well,Destination Plate Name,Destination Well,Transfer Volume,Actual Volume,Sample Name\n"
    rows = [f"{source},plate02,{well},100,{actual},{name}\n" for source, well, actual, name in transfers]
    return f"Run ID,1\n\n[EXCEPTIONS]\n{header}{rows[0]}\n[DETAILS]\n{header}{''.join(rows[1:])}\nInstrument,E5\n"


@pytest.mark.parametrize("names", [("Ec", "Bt"), ("", "")])
def test_an_echo_report_removes_what_did_not_arrive(read, names):
    ec, bt = names
    found = read(report(("C2", "A2", 0, bt), ("C2", "B2", 100, bt), *(("C1", w, 100, ec) for w in ("A1", "A2", "B2"))))
    assert is_correction(found) and not found.has_reading.any()
    assert POOL.names(found.communities) == ["Ec", "Ec", "Ec+Bt"]
    assert list(found.text("correction")) == ["", "Bt did not arrive", ""]


def test_a_repeated_transfer_restores_only_its_own_strain(read):
    first = read(report(("C2", "A2", 0, "Bt"), ("C1", "A2", 0, "Ec"), ("C1", "A1", 100, "Ec")))
    again = read(report(("C2", "A2", 100, "Bt")))
    for reports in ([first, again], [again, first]):
        assert POOL.names(received(LAYOUT.communities, LAYOUT.wells, reports)) == ["Ec", "Bt", "", "Ec+Bt"]


def test_a_real_echo_report(shared_data):
    layout = Layout(POOL, 384, LAYOUT.wells, ("new",) * 4, POOL.communities(["Ec", "Bt", "Ec+Lp", "Bt+Lp"]))
    found = read_readings(shared_data / "readers" / "echo525_transfer_report.csv", layout, 1)
    assert POOL.names(found.communities) == ["Ec", "", "Ec+Lp", "Lp"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("well,value\nA1,1\n", {}, "--function"),
        (",1,2\nA,1,2\nB,3,4\n", {}, "--function"),
        (",1,2\nA,1,2\nB,3,4\n", {"function": "Ec"}, "is a strain"),
        (",1,7\nA,1,2\nB,3,4\n", {"function": "od"}, "A7, B7, and plate 2 has only 24"),
        ("well,od\nA1,1\nC3,2\n", {}, "row 3: plate 2 does not use well C3"),
        ("well,od\nA1,1\nA01,2\n", {}, "row 3: well A1 is also in row 2"),
        ("well,community,od\nA1,Bt,1\n", {}, "row 2: well A1 is given as Bt, and on plate 2 it holds Ec"),
        ("plate,well,od\n1,A1,1\n", {}, "is of plate 1"),
        ("plate,well,od\nleft,A1,1\nright,A2,1\n", {}, "names the plates"),
        ("community,od\nEc,1\nEc,2\n", {}, "row 3: plate 2 has only 1 well of Ec"),
        ("community,od\nLp,1\n", {}, "no well of Lp"),
        (layout_text(LAYOUT), {}, "holds no readings"),
        (COUNTS.to_csv(), {}, "--strain-map"),
        (COUNTS.to_csv(), {"strain_map": {"v1": "Ec"}}, "no row for Bt, and 'v3' is found where"),
        (COUNTS.to_csv(), {"strain_map": {"v1": "Ex"}}, "'Ex' is not a strain"),
        (COUNTS.to_csv(), {"subtract_blank": True}, "blank subtraction does not apply"),
        (report(("C2", "A2", 0, "")), {}, "source well C2 failed"),
        (report(("C2", "A1", 100, "Lp")), {}, "puts many strains"),
    ],
)
def test_what_does_not_fit_the_plate_is_refused(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_flags_become_options_that_hold_the_strain_map_itself(saved):
    app, seen = typer.Typer(), []

    @app.command()
    @with_read_options
    def record(file: str, options: ReadOptions):
        seen.append((file, options))

    flags = ["--blanks", "a01,B2", "--rotated", "--long", "of,v", "--rename", "id=well"]
    CliRunner().invoke(
        app, ["f", *flags, "--strain-map", str(saved("Strain,ASV\nEc,v1\n,v2\n"))], catch_exceptions=False
    )
    columns = {"long": ("of", "v"), "rename": {"id": "well"}}
    assert seen == [("f", ReadOptions(blanks=["A1", "B2"], rotated=True, strain_map={"v1": "Ec"}, columns=columns))]


@pytest.mark.parametrize(
    "content",
    [
        "well,passage,Ec,Bt\nA2,3,700,300\nA2,1,500,500\n",
        "community,passage,Ec,Bt\nEc+Bt,p3,700,300\nEc+Bt,p1,500,500\n",
        "taxon,plate02-A02-p3,plate02-A02-p1\nEc,700,500\nBt,300,500\n",
    ],
)
def test_passages_come_apart_in_order(read, saved, content):
    found = read_passages(saved(content), LAYOUT, 2)
    assert [(passage, wells.abundances[0, 0]) for passage, wells in found.items()] == [(1, 500), (3, 700)]
    assert (read(content).abundances[0, 0], read(content, passage=1).abundances[0, 0]) == (700, 500)
    with pytest.raises(InputError, match="holds passage 1, 3, not 2"):
        read(content, passage=2)


@pytest.mark.parametrize("strains", [("B1", "B2"), ("A", "B"), ("C4", "A7", "F10")])
@pytest.mark.parametrize("by", ["well", "community"])
def test_strains_named_like_wells_or_rows_do_not_make_a_table_an_export(strains, by):
    pool = Pool(strains)
    layout = Layout(pool, 96, ("A1", "A2"), ("new", "new"), pool.communities(strains[:2]))
    frame = layout.frame()[[by]].assign(**dict.fromkeys(strains, (5, 7)), od=[0.5, 0.25])
    found = read_readings(frame, layout, 1)
    assert (found.abundances[:, 0].tolist(), found.function("od").tolist()) == ([5, 7], [0.5, 0.25])
