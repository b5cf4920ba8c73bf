"""The top of a landscape's report: the best community, how far to trust it, and what to do next."""

from pathlib import Path

from designer.data.pool import split_community
from designer.data.training import PREDICTION_ENDS
from designer.errors import counted, listed, number
from designer.planning.best_results import Best
from designer.planning.review import outlook
from designer.report.page import Card
from designer.report.subject import Subject
from designer.report.words import banded

_TRUST = {
    "too few communities": "Too early to tell",
    "no better than the mean": "Not yet: no better than guessing",
    "never varied": "Nothing to predict",
    "partly predictable": "Only as a rough guide",
    "predictable": "Enough to test its picks",
}
"""The answer for each verdict, the most doubtful first."""
SPELT_OUT = 80
"""A community with a longer name is left to the tables."""


def headline(subject: Subject) -> str:
    """Say the answer in one sentence, which names a community only if the fit has shown some skill."""
    if not len(subject.wells):
        return "There are no usable readings yet, so no community can be called best."
    if subject.best is None:
        return f"No well has a value for {listed(subject.goal.unmeasured(subject.wells))} yet."
    if not (verdict := _verdict(subject)).endswith("predictable"):
        names = listed(name for name in subject.aims if subject.scores["verdict"][name] == verdict)
        if verdict == "never varied":
            return f"Every measured community has the same {names}."
        return f"The fit cannot predict {names} yet, so its best communities are guesses."
    leader, goal = subject.best.top.iloc[0], subject.ranked_by
    who = _called(leader["community"])
    if subject.goal.is_learning:
        return f"The highest {subject.aims[0]} is predicted for {who}."
    if not leader.get("meets_thresholds", True):
        return f"No community is predicted to meet the thresholds; {who} comes closest."
    return f"To {goal.describe() if len(subject.aims) <= 2 else 'meet the goal'}, the best bet is {who}."


def cards(subject: Subject) -> list[Card]:
    """Return the boxes under the headline."""
    best = [_best(subject, subject.best)] if subject.best else []
    return [*best, *([_trust(subject)] if len(subject.wells) else []), _next(subject)]


def _called(community: str) -> str:
    return community if len(community) <= SPELT_OUT else f"a community of {len(split_community(community))} strains"


def _verdict(subject: Subject) -> str:
    return str(min(subject.scores["verdict"][subject.aims or subject.focus], key=list(_TRUST).index))


def _best(subject: Subject, best: Best) -> Card:
    leader, (first, *others) = best.top.iloc[0], subject.aims
    predicted = {name: [leader[name + end] for end in PREDICTION_ENDS] for name in subject.aims}
    value, low, high = map(number, predicted[first])
    seen = number(leader[f"{first}_measured"])
    details = [
        f"The 90% band for a new well of {_called(leader['community'])} is {low} to {high}. "
        + (f"It was measured at {seen}." if seen else "It has not been measured.")
    ]
    if others:
        details.append(f"Also predicted: {listed((f'{name} {banded(*predicted[name])}' for name in others), 4)}.")
    if len(best.smallest) and (small := best.smallest.iloc[0])["strains"] < leader["strains"]:
        details.append(f"Smaller, and nearly as good: {_called(small['community'])}.")
    if not seen and subject.leader:
        reading = number(subject.held_out[0][first][subject.leader])
        details.append(f"The leader among those measured is {_called(subject.leader)}, at {reading}.")
    if subject.goal.is_learning:
        details.append(f"No goal is set, so this is the most {first}.")
    return Card("The best community", f"{first} of about {value}", details)


def _trust(subject: Subject) -> Card:
    verdicts, named = subject.scores["verdict"], subject.scores.loc[(subject.aims or subject.focus)[:3]]
    skilled = named["verdict"].str.endswith("predictable")
    explained = " and ".join(
        f"{score['r2']:.0%} of the variance in {name} (typical error {number(score['error'])})"
        for name, score in named[skilled].iterrows()
    )
    details = [f"In communities that it did not see, the fit explains {explained}."] if explained else []
    details += [
        f"{name}: {one['verdict']} ({one['communities']:,} measured)." for name, one in named[~skilled].iterrows()
    ]
    if len(verdicts) > len(named):
        details.append(f"Of {len(verdicts)} responses, {(verdicts == 'predictable').sum()} can be predicted well.")
    if len(subject.forecasts):
        plate = subject.forecasts["plate"].max()
        last = subject.forecasts[subject.forecasts["plate"] == plate].iloc[0]
        details.append(
            f"On plate {plate}, {last['inside_band']:.0%} of {counted(last['wells'], 'reading')} of "
            f"{last['response']} fell inside the 90% bands that were given beforehand."
        )
    if subject.best and not subject.best.top["measured"].iloc[0]:
        name = subject.aims[0]
        low, high = subject.held_out[0][name].agg(["min", "max"])
        details.append(
            "The best of many predictions tends to be too good, so measure it first."
            if low <= subject.best.top[name].iloc[0] <= high
            else f"The best is predicted outside the range of {name} that was measured ({number(low)} to "
            f"{number(high)}), so it is an extrapolation: measure it first."
        )
    if subject.goal.unmeasured(subject.study.scaled):
        return Card("How far to trust it", "Not yet known for the goal", details)
    return Card("How far to trust it", _TRUST[_verdict(subject)], details)


def _next(subject: Subject) -> Card:
    study, state, question = subject.study, subject.study.campaign, "What to do next"
    source = Path(study.name)
    findings = counted(len(subject.findings), "finding")
    checks = [f"The quality checks have {findings}: see Quality, below."] if subject.findings else []
    if state and state.pending_plates:
        waiting = state.pending_plates
        step: list[str | Path] = ["record", source, "FILE", "--plate", str(waiting[0])]
        why = f"Proposed, with no readings yet: plate {listed(waiting)}."
        return Card(question, f"Grow and record plate {waiting[0]}", [why, *checks], step)
    step = ["propose", source] if state else ["init", "DIR", "--from", source if source.is_file() else "TABLE"]
    if not len(subject.wells):
        answer = "Propose another plate" if state and state.plates else "Propose the first plate"
        return Card(question, answer, ["It needs no data: its communities are spread over the pool.", *checks], step)
    if subject.best is None:
        why = "Add it to a plate's readings, or change the goal in campaign.toml."
        step = ["record", source, "FILE", "--plate", "N"]
        return Card(question, f"Record {listed(subject.goal.unmeasured(subject.wells))}", [why, *checks], step)
    ahead = outlook(study.planner(subject.given_goal, subject.constraints))
    if ahead.worthwhile:
        return Card(question, "Run another plate", [ahead.reason, *checks], step)
    return Card(question, "Confirm with replicates", [ahead.reason, *checks], [*step, "--new", "0"] if state else step)
