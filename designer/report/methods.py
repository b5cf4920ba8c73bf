"""The methods paragraph of a landscape's report, with what is needed to repeat and to cite it."""

import pandas as pd

from designer.campaign.state import State
from designer.contracts.methods import Kind
from designer.contracts.registry import registry
from designer.errors import counted, listed
from designer.report.page import Block, Table
from designer.report.subject import Subject
from designer.report.words import software, with_options

_SCALES = {
    "fractions": "Abundances were scaled to fractions of each well's inoculated strains.",
    "as-given": "Abundances were used as given.",
    "absolute": "Abundances were scaled to fractions of each well's inoculated strains, times its {total}.",
}


def methods(subject: Subject) -> list[Block]:
    """Describe the data, the fit, how each plate was chosen, and the software."""
    study, wells = subject.study, subject.wells
    sentences = [f"The pool had {counted(len(wells.pool), 'strain')}: {listed(wells.pool.strains, len(wells.pool))}."]
    used: list[tuple[Kind, str]] = []
    if len(wells):
        solver, basis = (study.model.resolved()[kind] for kind in ("solver", "basis"))
        # The effects are in the Walsh basis, whichever basis was fitted.
        used += [("solver", solver["name"]), ("basis", basis["name"]), ("basis", "walsh")]
        releases = dict.fromkeys(f"{method['package']} {method['version']}" for method in (solver, basis))
        data = study.landscape.data
        if data.is_abundance.any():
            sentences.append(_SCALES[study.scaling.scale].format(total=study.scaling.total))
        sentences += [
            f"The readings of {counted(len(wells), 'well')} were combined, with weights, into "
            f"{counted(len(data), 'community', 'communities')}"
            f"{', after correcting for rounds and plates' if study.landscape.shifts else ''}.",
            f"They were fitted by the solver {with_options(solver['name'], solver['options'])} and the basis "
            f"{with_options(basis['name'], basis['options'])}, from {' and '.join(releases)}, "
            f"with the seed {study.seed}.",
            "Accuracy was measured on held-out communities, whose errors also size the 90% bands.",
            "Strain effects and interactions are the Walsh-Hadamard coefficients of the fitted landscape.",
        ]
    sentences.append(f"The analysis used {software()}.")
    plates = _plates(study.campaign) if study.campaign else pd.DataFrame()
    used += [("strategy", name) for name in plates.get("strategy", [])]
    # A strategy's plugin may since have been removed.
    installed = [registry().installed.get(method) for method in used]
    citations = dict.fromkeys(entry.method.citation for entry in installed if entry and entry.method.citation)
    return [" ".join(sentences), Table("How each plate was chosen", plates), [f"Cite: {text}" for text in citations]]


def _plates(state: State) -> pd.DataFrame:
    rows = []
    for plate in state.plates.values():
        manifest = plate.manifest
        chosen = {kind: manifest.options.get(kind, {}).get("name", "") for kind in ("strategy", "solver")}
        seed = "your own design" if manifest.seed is None else str(manifest.seed)
        release = manifest.versions.get("consortium-designer", "")
        about = {"plate": plate.number, "round": plate.round, "wells": plate.layout.summary}
        rows.append(about | chosen | {"seed": seed, "release": release})
    return pd.DataFrame(rows)
