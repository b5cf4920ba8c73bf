"""The elastic-net Poisson ARIMA model of read counts over time; see docs/methods/poisson-arima.md."""

from designer.plugin import Method, hookimpl
from designer_poisson_ar.options import ArimaOptions


@hookimpl
def designer_methods() -> list[Method]:
    """Announce the count model."""
    return [
        Method(
            "count-model",
            "poisson-ar",
            "Elastic-net ARIMA on raw reads, with a sparse network of interactions.",
            load="designer_poisson_ar.model:PoissonArima",
            options=ArimaOptions,
            citation="Ridenhour et al. (2017), The ISME Journal, doi:10.1038/ismej.2017.107",
        )
    ]
