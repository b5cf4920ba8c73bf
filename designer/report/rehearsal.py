"""The curves of a rehearsal."""

from textwrap import fill

from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from designer.planning.simulation.results import MEASURES, Rehearsal
from designer.report.chart import PAGE_WIDTH, Chart, Spot
from designer.report.drawing import GREY, KINDS, PALE, label, legend, mark, panels
from designer.report.words import banded


def rehearsal_figure(rehearsal: Rehearsal) -> Chart:
    """Draw each measure against the number of plates, with a line and a band for each strategy."""
    measures = sorted(rehearsal.curves["measure"].unique(), key=lambda measure: measure != rehearsal.measure)
    looks = {name: KINDS[place % len(KINDS)] for place, name in enumerate(rehearsal.curves["strategy"].unique())}
    title = f"How many plates to {rehearsal.goal}?"

    def draw(figure: Figure) -> list[Spot]:
        spots = []
        for axes, measure in zip(panels(figure, len(measures), len(measures)), measures, strict=True):
            curves = rehearsal.curves[rehearsal.curves["measure"] == measure]
            for name, (colour, marker) in looks.items():
                curve = curves[curves["strategy"] == name]
                axes.fill_between(curve["plate"], curve["low"], curve["high"], color=colour, alpha=0.15, linewidth=0)
                axes.plot(curve["plate"], curve["median"], color=colour, marker=marker)
                spots += [
                    Spot(axes, plate, values[0], f"{name}, plate {plate:g}\n{banded(*values)}")
                    for plate, *values in curve[["plate", "median", "low", "high"]].dropna().to_numpy().tolist()
                ]
            if measure == rehearsal.measure:
                axes.axhline(rehearsal.enough, color=GREY, linestyle="--", linewidth=1)
            axes.set(xlabel="plates", ylabel=fill(MEASURES[measure], 38))
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            axes.grid(axis="y")
        figure.suptitle(label(title, 70), fontweight="bold")
        entries = [(mark(*look, linestyle="-"), name) for name, look in looks.items()]
        entries.append((mark(GREY, "", linestyle="--"), f"enough ({rehearsal.enough:g})"))
        legend(figure, [*entries, (Patch(color=PALE), "10th to 90th percentile")], 4 if len(measures) > 1 else 2)
        return spots

    caption = "Lines are medians over repeats, and bands run from the 10th to the 90th percentile."
    return Chart("rehearsal", title, caption, (PAGE_WIDTH if len(measures) > 1 else 6.0, 3.6), draw)
