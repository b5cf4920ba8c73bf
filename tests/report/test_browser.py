"""The pages as a browser shows them."""

import pandas as pd
import pytest

from designer.report.landscape import landscape_report
from designer.report.series import series_report

_HEALTH = """
const ids = [...document.querySelectorAll("[id]")].map(element => element.id);
const links = [...document.querySelectorAll("*")].flatMap(element => [...element.attributes])
  .filter(attribute => /(href|src)$/.test(attribute.name)).map(attribute => attribute.value);
const outside = (inner, outer) => inner.left < outer.left - 1 || inner.right > outer.right + 1
  || inner.top < outer.top - 1 || inner.bottom > outer.bottom + 1;
const health = {
  hit: window.hit ?? null,
  scripts: document.scripts.length,
  images: document.images.length,
  repeatedIds: ids.length - new Set(ids).size,
  brokenLinks: links.filter(link => !link.startsWith("data:") && !ids.includes(link.slice(1))),
  tooWide: document.documentElement.scrollWidth > document.documentElement.clientWidth,
  cutOff: [...document.querySelectorAll("figure text")]
    .filter(text => outside(text.getBoundingClientRect(), text.ownerSVGElement.getBoundingClientRect()))
    .map(text => text.textContent),
};
const text = document.body.innerText;
"""
_HEALTHY = {"hit": None, "scripts": 1, "images": 0, "repeatedIds": 0, "brokenLinks": [], "tooWide": False, "cutOff": []}

# Points where a well's row letter and column number are drawn to meet, and at the ring around a flagged well.
_HOVER = """
const plate = [...document.querySelectorAll("#plates figure")][1], tip = document.getElementById("tip");
plate.scrollIntoView();
const centre = element => {
  const box = element.getBoundingClientRect();
  return { x: box.left + box.width / 2, y: box.top + box.height / 2 };
};
const heading = name => centre([...plate.querySelectorAll("text")].find(text => text.textContent === name));
const point = ({ x, y }) => {
  const move = new window.PointerEvent("pointermove", { clientX: x, clientY: y, bubbles: true });
  document.elementFromPoint(x, y).dispatchEvent(move);
  return tip.hidden ? null : tip.innerText;
};
const wells = {};
for (const row of "ABCDEF")
  for (const column of "12345678") wells[row + column] = point({ x: heading(column).x, y: heading(row).y });
const ring = point(centre(plate.querySelector('use[style*="#d55e00"]')));
const away = point(centre(plate.querySelector("h3")));
"""


def test_a_campaign_page_keeps_names_as_text_and_tells_of_each_well(campaign, browse, tmp_path):
    page = landscape_report(campaign).save(tmp_path / "report.html")
    seen = browse(page, _HOVER + _HEALTH + "return { health, text, wells, ring, away };")
    assert seen["health"] == _HEALTHY
    assert all(strain in seen["text"] for strain in campaign.settings.strains)

    layout = pd.read_csv(campaign.plate(2).path("layout.csv")).dropna(subset="community").set_index("well")
    readings = campaign.measurements().query("plate == '2'").set_index("well")
    for well, planned in layout.iterrows():
        place, community, measured, predicted, *_ = seen["wells"][well].split("\n")
        assert (place, community) == (f"{well} ({planned['role']})", planned["community"])
        assert float(measured.removeprefix("Measured gain: ")) == pytest.approx(float(readings["gain"][well]), abs=0.06)
        assert float(predicted.split()[2]) == pytest.approx(planned["predicted_gain"], abs=0.06)
    (contaminated,) = readings.query("excluded.str.contains('contaminated', na=False)").index
    assert seen["ring"].startswith(f"{contaminated} (")
    assert "Flagged: contaminated" in seen["ring"]
    assert seen["away"] is None


def test_a_series_page_keeps_names_as_text(series, browse, tmp_path):
    seen = browse(series_report(series).save(tmp_path / "report.html"), _HEALTH + "return { health, text };")
    assert seen["health"] == _HEALTHY
    assert "<script>window.hit=1</script> (<b>Drivers)" in seen["text"]
