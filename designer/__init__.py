"""Learn a microbial community landscape from your plates, and propose the next one.

Names are imported when first used, so that ``import designer`` and the command's help stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from designer.version import __version__ as __version__

if TYPE_CHECKING:
    from designer.bench.readings.instrument import read_instrument as read_instrument
    from designer.bench.readings.options import ReadOptions as ReadOptions
    from designer.campaign.campaign import Campaign as Campaign
    from designer.campaign.demo import demo as demo
    from designer.campaign.rehearse import rehearse as rehearse
    from designer.campaign.study import Study as Study
    from designer.campaign.study import load as load
    from designer.contracts.catalogue import installed_methods as installed_methods
    from designer.errors import DesignerError as DesignerError
    from designer.errors import InputError as InputError
    from designer.errors import Notice as Notice
    from designer.files.columns import Columns as Columns
    from designer.landscape.estimator import LandscapeRegressor as LandscapeRegressor
    from designer.parallel import use_workers as use_workers
    from designer.planning.constraints import Constraints as Constraints
    from designer.planning.goals import Goal as Goal
    from designer.planning.simulation.laboratory import Noise as Noise
    from designer.planning.simulation.tables import simulate as simulate
    from designer.progress import show_progress as show_progress
    from designer.report.landscape import landscape_report as landscape_report
    from designer.report.rehearsal import rehearsal_figure as rehearsal_figure
    from designer.report.series import series_report as series_report
    from designer.series.fitting import fit_series as fit_series
    from designer.series.fitting import regress_outcome as regress_outcome
    from designer.series.results import SeriesFit as SeriesFit

_HOMES = {
    "Campaign": "campaign.campaign",
    "Columns": "files.columns",
    "Constraints": "planning.constraints",
    "DesignerError": "errors",
    "Goal": "planning.goals",
    "InputError": "errors",
    "LandscapeRegressor": "landscape.estimator",
    "Noise": "planning.simulation.laboratory",
    "Notice": "errors",
    "ReadOptions": "bench.readings.options",
    "SeriesFit": "series.results",
    "Study": "campaign.study",
    "demo": "campaign.demo",
    "fit_series": "series.fitting",
    "installed_methods": "contracts.catalogue",
    "landscape_report": "report.landscape",
    "load": "campaign.study",
    "read_instrument": "bench.readings.instrument",
    "regress_outcome": "series.fitting",
    "rehearsal_figure": "report.rehearsal",
    "rehearse": "campaign.rehearse",
    "series_report": "report.series",
    "show_progress": "progress",
    "simulate": "planning.simulation.tables",
    "use_workers": "parallel",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'designer' has no attribute '{name}'")
        return getattr(import_module(f"designer.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
