from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from designer.campaign.study import load


@pytest.mark.parametrize("name", ["micrm", "glv"])
def test_every_community_is_written_once_and_a_saved_pool_repeats_it(cli, name):
    drawn = ("--option", "strains=NA,B,C,D", "--option", "seed=4")
    cli("simulate", name, "--all", *drawn, "--out", "a.csv", "--save-pool", "pool.json")
    cli("simulate", name, "--all", "--pool", "pool.json", "--out", "b.csv")
    assert Path("a.csv").read_text("utf-8") == Path("b.csv").read_text("utf-8")
    wells = load("a.csv").measurements
    assert len(set(wells.pool.names(wells.communities))) == len(wells) == 15
    np.testing.assert_allclose(np.nansum(wells.abundances, axis=1), wells.functions["biomass"] > 0)


def test_noise_follows_the_seed(cli):
    for out, seed in (("a.csv", 1), ("b.csv", 1), ("c.csv", 2)):
        cli("simulate", "glv", "--all", "--option", "strains=3", "--noise", "--seed", seed, "--out", out)
    assert Path("a.csv").read_text("utf-8") == Path("b.csv").read_text("utf-8") != Path("c.csv").read_text("utf-8")


def test_a_layout_keeps_its_wells_and_blanks(cli):
    Path("plate.csv").write_text("My plate\n\nWell;Role;Community\nA1;new;S1 + s0\nA2;blank;\n")
    cli("simulate", "glv", "--communities", "plate.csv", "--times", "0,5", "--absolute", "--out", "out.csv")
    table = pd.read_csv("out.csv")
    assert table[["well", "time"]].to_numpy().tolist() == [["A1", 0], ["A1", 5], ["A2", 0], ["A2", 5]]
    assert table["s0"][0] == 0.01 < table["s0"][1]
    assert table["biomass"][2:].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "one of --all"),
        ("--all --random 3", "one of --all"),
        ("--all --option strains=70", "past the limit"),
        ("--random 8 --option strains=3", "between 1 and 7"),
        ("--random 2 --times 5,1", "increase"),
        ("--random 2 --passage 5", "--times"),
        ("--random 2 --times 1e9 --passage 1", "passages is past the limit"),
        ("--random 2 --noise-option eror=1", "Did you mean 'error'"),
        ("--random 2 --option strains=A,biomass", "both a strain and a function"),
        ("--communities out.csv", "is an input"),
        ("--all --pool out.csv", "is an input"),
        ("--all --save-pool out.csv", "a file of its own"),
    ],
)
def test_bad_requests_are_named_and_write_nothing(cli, words, message):
    Path("out.csv").write_text("community\ns0\n")
    assert message in cli("simulate", "glv", *words.split(), "--out", "out.csv", code=2).err
    assert Path("out.csv").read_text("utf-8") == "community\ns0\n"
