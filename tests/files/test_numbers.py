import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from designer.errors import InputError, Notice
from designer.files.numbers import is_number, is_reading, parse_numbers


def parse(*cells, columns=1):
    return parse_numbers(cells, lambda place: f"cell {place}", columns).tolist()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0,5", "1,250"], [0.5, 1.25]),
        (["0.5", "1,250"], [0.5, 1250]),
        (["1.234,5", "1 234,5", "3,13E+05"], [1234.5, 1234.5, 313000]),
        (["1'234.5", "1,234,567"], [1234.5, 1234567]),
        (["45%", "4,5 %"], [0.45, 0.045]),
        (["\u22123.5", "+.5"], [-3.5, 0.5]),
        (["1.250", "2.500", "0"], [1.25, 2.5, 0]),
    ],
)
def test_spellings(cells, values):
    assert parse(*cells) == pytest.approx(values)


@pytest.mark.parametrize("cells", [["1,250", "3"], ["1.250", "0,5"], ["12.500", "20"]])
def test_a_mark_that_may_group_thousands_is_refused(cells):
    with pytest.raises(InputError, match=r"cell 0: .* is ambiguous"):
        parse(*cells)


def test_fixed_decimals_beside_a_column_of_whole_numbers_are_not_ambiguous():
    assert parse("1.250", "20", "2.500", "35", columns=2) == [1.25, 20, 2.5, 35]


@pytest.mark.parametrize("mark", ["n.d.", "ND", "<LOD", "<0.01", ">4", "OVRFLW", "OVER", "Range?", "?????", "#DIV/0!"])
def test_marks_are_reported_and_never_zero(mark):
    with pytest.warns(Notice, match="cell 1"):
        assert np.isnan(parse("1", mark)[1])
    assert is_reading(mark) and not is_number(mark)


@pytest.mark.parametrize("cell", ["12 mM", "inf", "1e999", "1_000", "1.2.3", "0x10", "\uff11", "1-2", "e"])
def test_other_text_is_refused(cell):
    with pytest.raises(InputError, match=r"cell 1: .* is not a number"):
        parse("1", cell)


@given(st.lists(st.floats(-1e30, 1e30), max_size=8), st.sampled_from(".,"))
def test_numbers_survive_either_decimal_mark(values, mark):
    values = [0.5, *values]
    assert parse(*(repr(value).replace(".", mark) for value in values)) == values


@given(st.lists(st.text("0123456789.,eE+-% <", max_size=7), max_size=4))
def test_any_cells_are_refused_or_finite_and_agree_with_the_plain_reading(cells):
    try:
        values = parse(*cells)
    except InputError as error:
        assert str(error).startswith("cell ")
        return
    assert not np.isinf(values).any()
    for cell, value in zip(cells, values, strict=True):
        assert not cell.isdigit() or value == int(cell)
