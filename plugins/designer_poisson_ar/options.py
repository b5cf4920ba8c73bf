"""The model's options."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from designer.plugin import Options


def _split(value: Any) -> Any:
    return [part.strip() for part in str(value).split(",") if part.strip()] if isinstance(value, str | int) else value


class ArimaOptions(Options):
    """Options of ``poisson-ar``."""

    protocol: Literal["forecast", "paper", "paper-script"] = "forecast"
    """How terms are selected. ``paper`` follows the paper's text; ``paper-script`` takes its scripts' offset."""
    p: int = Field(1, ge=0, le=50)
    """Autoregressive lags."""
    d: int = Field(0, ge=0, le=2)
    """Order of differencing."""
    q: int = Field(0, ge=0, le=10)
    """Moving-average lags, of Pearson residuals."""
    seasonal: Annotated[tuple[Annotated[int, Field(ge=2, le=400)], ...], BeforeValidator(_split)] = ()
    """Further lags, in samples, such as ``7`` for a weekly rhythm in daily samples."""
    products: Annotated[tuple[str, ...], BeforeValidator(_split)] = ()
    """Products of taxa (one sample back) or covariates, such as ``A*B,A*dose``."""
    errors: Literal["negative-binomial", "quasi-poisson", "poisson"] = "negative-binomial"
    """How reads vary; ``poisson`` under the paper's protocols. Outcomes are always Gaussian."""
    abundance: Literal["log-share", "share", "reads"] = "log-share"
    """The form that taxa take as predictors; ``share`` under the paper's protocols."""
    subjects: Literal["penalised", "forced", "none"] = "penalised"
    """Subject effects."""
    memory: bool = True
    """Start from running means of a taxon's own past, with weights that all taxa share. Off under the
    paper's protocols, and when d or q is set, since those describe the same memory."""
    interactions: bool = True
    """Offer other taxa as predictors."""
    alpha: float | None = Field(None, gt=0, le=1)
    """The lasso's share of the penalty. Default: 0.9, or the best of 0.5 to 1 under the paper's protocols."""
    repeats: int = Field(500, ge=2, le=10_000)
    """Repeats of 10-fold cross-validation under the paper's protocols."""
    resamples: int = Field(40, ge=0, le=10_000)
    """Half-samples on which each term's stability is measured."""
    max_gap: float | None = Field(None, gt=0)
    """The longest time between two samples that are fitted as a pair. Default: 1.5 times the gaps' upper quartile."""

    @model_validator(mode="before")
    @classmethod
    def _follow_protocol(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("protocol", "forecast") != "forecast":
            return {"errors": "poisson", "abundance": "share", "memory": False} | given
        return {"memory": all(str(given.get(order, 0)) == "0" for order in "dq")} | given

    @model_validator(mode="after")
    def _one_offset(self) -> Self:
        if self.protocol == "paper-script" and (self.d or self.memory):
            raise ValueError("the scripts' offset already holds the last sample, so it takes neither d nor memory")
        return self
