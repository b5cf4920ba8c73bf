"""After any mishap a campaign is wholly in its old or new state, or the error names the file and the remedy."""

import errno
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from designer import Campaign, DesignerError, InputError

WRITE_STEPS = ("mkdir", "fsync", "replace", "rename", "rmdir")
STORED = Path(__file__).parent.parent / "fixtures" / "campaign-format-1"


@pytest.fixture(params=["record", "propose"])
def change(request, planned, readings):
    table = readings(planned.plate())
    if request.param == "record":
        return lambda folder: Campaign.open(folder).record(table)
    return lambda folder: Campaign.open(folder).propose(plates=2, new=6, strategy="random")


def before_each_write(patch, action):
    def step(real, *arguments, **keywords):
        action()
        return real(*arguments, **keywords)

    for name in WRITE_STEPS:
        patch.setattr(os, name, partial(step, getattr(os, name)))


def test_killed_at_every_write_step(planned, change, contents, tmp_path):
    """A copy taken just before a write is what a kill at that moment leaves, with no clean-up."""
    old, copies, copying = contents(planned.folder), [], []

    def copy():
        if not copying:
            copying.append(True)
            copies.append(shutil.copytree(planned.folder, tmp_path / f"killed{len(copies)}"))
            copying.clear()

    with pytest.MonkeyPatch.context() as patch:
        before_each_write(patch, copy)
        change(planned.folder)
    new = contents(planned.folder)
    states = [contents(Campaign.open(folder).folder) for folder in copies]
    assert all(state in (old, new) for state in states)
    assert old in states
    assert new in states
    latest_old = copies[states.index(new) - 1]
    change(latest_old)
    assert contents(latest_old) == new


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_write_fails_at_every_step(planned, change, contents, tmp_path, code):
    done = shutil.copytree(planned.folder, tmp_path / "done")
    change(done)
    for limit in count(step=2):
        folder, steps = shutil.copytree(planned.folder, tmp_path / f"full{limit}"), count()

        def fail(steps=steps, limit=limit):
            if next(steps) >= limit:
                raise OSError(code, os.strerror(code))

        with pytest.MonkeyPatch.context() as patch:
            before_each_write(patch, fail)
            try:
                change(folder)
                break
            except DesignerError as error:
                message = str(error)
        assert str(folder) in message
        assert "free space" in message
        assert contents(Campaign.open(folder).folder) == contents(done if "is kept" in message else planned.folder)
    assert limit > 5


def test_a_killed_process_frees_the_lock(planned):
    script = "import os, sys, designer; os.fsync = lambda _: os._exit(9); designer.Campaign.open(sys.argv[1]).cancel(1)"
    assert subprocess.run([sys.executable, "-c", script, planned.folder], check=False).returncode == 9
    assert planned.propose(new=3)[0].number == 2
    assert planned.status().pending_plates == [1, 2]


def test_commands_at_once_take_turns(planned, readings):
    table = readings(planned.plate())
    work = [lambda: planned.record(table, 1), lambda: planned.propose(new=20, strategy="random")] * 2
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda command: command(), work))
    status = planned.status(fit=False)
    assert (status.wells, len(status.files), status.pending_plates) == (92, 1, [2, 3])
    new = pd.concat(planned.plate(number).layout.frame() for number in (1, 2, 3)).query("role == 'new'")
    assert new.community.is_unique


def test_a_moved_folder_and_a_damaged_cache(planned, readings, tmp_path):
    planned.record(readings(planned.plate()))
    expected = planned.study().predict(["A+C"])
    moved = planned.folder.rename(tmp_path / "elsewhere")
    cached = list((moved / ".cache").iterdir())
    assert cached
    for path in cached:
        path.write_bytes(path.read_bytes()[:100])
    pd.testing.assert_frame_equal(Campaign.open(moved).study().predict(["A+C"]), expected)


def test_a_layout_saved_again_by_a_spreadsheet(planned):
    path, names = planned.plate().path("layout.csv"), planned.plate().layout.names
    frame = pd.read_csv(path).sort_values("community").rename(columns=str.title)
    frame.to_csv(path, sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    assert planned.plate().layout.names == names


def test_an_edited_layout_is_accepted_or_restored(cli, planned):
    path, names = planned.plate().path("layout.csv"), planned.plate().layout.names
    frame = pd.read_csv(path)
    rows = frame.index[frame.role == "new"][:2]
    frame.loc[rows, "community"] = frame.community[rows[::-1]].to_numpy()
    frame.to_csv(path, index=False)
    assert f"layout.csv differs from the plan in {frame.well[rows[0]]}" in cli("status", "gut", code=2).err
    cli("plate", "gut", "--restore")
    assert planned.plate().layout.names == names
    planned.plate().path("layout.edited-1.csv").replace(path)
    cli("plate", "gut", "--accept-edits")
    assert planned.plate().layout.names == frame.community.fillna("").tolist() != names


def test_a_deleted_plate_can_be_cancelled(cli, planned):
    shutil.rmtree(planned.plate().path())
    assert "designer cancel" in cli("propose", "gut", code=2).err
    cli("cancel", "gut", "--plate", 1)
    assert planned.propose(new=3)[0].number == 2


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("campaign.toml", "format = 1", "format = 2", "Upgrade"),
        ("history.json", '"format": 1', '"format": 2', "Upgrade"),
        ("plates/01/manifest.json", '"format": 1', '"format": 2', "Upgrade"),
        ("campaign.toml", "size = 96", "size = ", "line"),
        ("campaign.toml", "size = 96", "sise = 96", "Did you mean 'size'"),
        ("campaign.toml", "size = 96", "size = 95", "plate.size"),
        ("campaign.toml", "# never = []", 'never = ["Q"]', "'Q' is not a strain"),
        ("campaign.toml", 'solver = "gp"', 'solver = "uninstalled"', "install"),
        ("history.json", '"plates/01/readings', '"../readings', "table"),
        ("plates/01/readings/01-the_DataFrame.csv", ",A2,1\n", ",A1,1\n", "designer withdraw"),
    ],
)
def test_a_bad_edit_is_named(planned, readings, contents, name, old, new, message):
    planned.record(readings(planned.plate()))
    path = planned.folder / name
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    before = contents(planned.folder)
    with pytest.raises(DesignerError) as error:
        planned.propose()
    assert path.name in str(error.value)
    assert message in str(error.value)
    assert contents(planned.folder) == before


def test_readings_are_kept_when_the_solver_is_uninstalled(cli, planned, readings):
    settings = planned.folder / "campaign.toml"
    settings.write_text(settings.read_text("utf-8").replace('"gp"', '"uninstalled"'), "utf-8")
    readings(planned.plate()).to_csv("readings.csv", index=False)
    assert "No solver is called 'uninstalled'" in cli("record", "gut", "readings.csv").err
    assert cli("status", "gut", "--json").json["wells"] == 92


def test_settings_in_any_letter_case(planned):
    settings, before = planned.folder / "campaign.toml", planned.settings
    text = settings.read_text("utf-8").replace("[plate]", "[Plate]").replace("size = 96", 'SIZE = "96"')
    settings.write_text(text.replace('"fractions"', '"Fractions"'), "utf-16")
    assert planned.settings.model_dump() == before.model_dump()


def test_a_strain_can_be_added(planned, readings):
    planned.record(readings(planned.plate()))
    settings = planned.folder / "campaign.toml"
    settings.write_text(settings.read_text("utf-8").replace('["A", ', '["New", "A", '), "utf-8")
    assert planned.status(fit=False).wells == 92
    assert any("New" in name for name in planned.propose(strategy="random")[0].layout.names)


@pytest.mark.parametrize("name", ["campaign.toml", "history.json", "plates/01/layout.csv", "plates/01/readings/x.csv"])
def test_outputs_never_overwrite_the_campaign(planned, name):
    with pytest.raises(InputError, match="own records"):
        planned.export(1, "plater", planned.folder / name)


def test_read_and_series_never_overwrite_the_campaign(cli, planned, contents, tmp_path):
    (tmp_path / "od.csv").write_text("well,od\nA1,0.5\nA2,0.6\n")
    before, fit = contents(planned.folder), STORED.with_name("series-fit-1")
    for words in (("read", "od.csv"), ("series", "network", fit), ("series", "evaluate", fit)):
        assert "own records" in cli(*words, "--out", planned.folder / "plates/01/layout.csv", code=2).err
    assert contents(planned.folder) == before


def test_a_campaign_of_format_1_opens_whole(tmp_path):
    campaign = Campaign.open(shutil.copytree(STORED, tmp_path / "old"))
    expected = pd.read_csv(STORED.with_suffix(".csv"), keep_default_na=False, dtype=str)
    found = campaign.measurements()
    for column in ("community", "plate", "well", "round", "excluded"):
        assert found[column].tolist() == expected[column].tolist()
    for column in ("s0", "s5", "biomass", "reads"):
        assert found[column].tolist() == pytest.approx(pd.to_numeric(expected[column]).tolist(), nan_ok=True)
    assert [plate["state"] for plate in campaign.status().plates] == ["recorded", "cancelled", "pending"]
    assert campaign.dose(3).dosing.equal == "total"
    assert campaign.propose()[0].number == 4
