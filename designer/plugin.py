"""Everything that a plugin may import; see docs/writing-a-plugin.md."""

from designer.contracts.counts import (
    Coefficient,
    CountFitter,
    CountModel,
    Forecaster,
    HasInteractions,
    History,
    Regresses,
    ResponseFit,
    TermKind,
)
from designer.contracts.exporters import Exporter, HasSources, Source
from designer.contracts.landscape import (
    Basis,
    HasDraws,
    HasHeldOut,
    HasNotes,
    HasState,
    HasTerms,
    Model,
    ProductBasis,
    Restorer,
    Solver,
    State,
)
from designer.contracts.lift import EachResponse, OneResponse, Predictor, ResponseModels, other_strains
from designer.contracts.methods import Method, Options, hookimpl
from designer.contracts.readers import ClaimsSheets, Grid, Reader, Rows
from designer.contracts.registry import create
from designer.contracts.simulators import HasPool, HasTimeCourses, Names, Outcome, PoolOptions, Simulator, strain_names
from designer.contracts.strategies import Aim, Candidates, Fit, RatesPlates, Situation, Strategy
from designer.data.arrays import Bools, Floats, Ints, Term, assign_folds, distinct, is_among, numbered_communities
from designer.data.doses import DosedPlate, Premix
from designer.data.layout import Layout
from designer.data.plates import SHAPES, as_well, plate_wells, well_name
from designer.data.products import numbered_term, product_columns, product_transform
from designer.data.series import CountSeries, Visit, count_log_likelihood, estimate_overdispersion, shares
from designer.data.settings import Settings
from designer.data.training import Response, TrainingData
from designer.errors import InputError, counted, listed, notify, suggest
from designer.files.numbers import is_number, is_reading
from designer.files.output import column_rows, csv_text, xlsx_bytes
from designer.files.records import read_record
from designer.parallel import parallel_map
from designer.progress import track

__all__ = [
    "SHAPES",
    "Aim",
    "Basis",
    "Bools",
    "Candidates",
    "ClaimsSheets",
    "Coefficient",
    "CountFitter",
    "CountModel",
    "CountSeries",
    "DosedPlate",
    "EachResponse",
    "Exporter",
    "Fit",
    "Floats",
    "Forecaster",
    "Grid",
    "HasDraws",
    "HasHeldOut",
    "HasInteractions",
    "HasNotes",
    "HasPool",
    "HasSources",
    "HasState",
    "HasTerms",
    "HasTimeCourses",
    "History",
    "InputError",
    "Ints",
    "Layout",
    "Method",
    "Model",
    "Names",
    "OneResponse",
    "Options",
    "Outcome",
    "PoolOptions",
    "Predictor",
    "Premix",
    "ProductBasis",
    "RatesPlates",
    "Reader",
    "Regresses",
    "Response",
    "ResponseFit",
    "ResponseModels",
    "Restorer",
    "Rows",
    "Settings",
    "Simulator",
    "Situation",
    "Solver",
    "Source",
    "State",
    "Strategy",
    "Term",
    "TermKind",
    "TrainingData",
    "Visit",
    "as_well",
    "assign_folds",
    "column_rows",
    "count_log_likelihood",
    "counted",
    "create",
    "csv_text",
    "distinct",
    "estimate_overdispersion",
    "hookimpl",
    "is_among",
    "is_number",
    "is_reading",
    "listed",
    "notify",
    "numbered_communities",
    "numbered_term",
    "other_strains",
    "parallel_map",
    "plate_wells",
    "product_columns",
    "product_transform",
    "read_record",
    "shares",
    "strain_names",
    "suggest",
    "track",
    "well_name",
    "xlsx_bytes",
]
