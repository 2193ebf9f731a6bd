"""Which stages an analysis needs, and the request that each gets."""

from dataclasses import dataclass
from typing import Any

from chronotalk.options import OPTIONS, set_in
from chronotalk.v1.analyses_pb2 import Analysis
from chronotalk.v1.annotations_pb2 import GOAL_GRN, GOAL_INSPECT, GOAL_RUN, GOAL_SIGNAL, GOAL_TRAJECTORY
from chronotalk.v1.stage_pb2 import InputFile
from chronotalk_server.core.stages import STAGES

DATA = ("survey", "matrix")


@dataclass(frozen=True)
class Step:
    stage: str
    inputs: tuple[str, ...] = ()

    @property
    def is_quick(self) -> bool:
        """Whether it can do without the bulk of the values."""
        return self.stage != "matrix" and set(self.inputs) <= {"survey", "pairs"}

    @property
    def is_split(self) -> bool:
        """Whether it runs once for each value of split_by."""
        return self.stage not in (*DATA, "pairs", "pathway")


def steps_of(analysis: Analysis) -> list[Step]:
    """The stages before the results, quick ones first."""
    options, goal = analysis.options, analysis.goal
    pairs = ("pairs",) if _network_takes_the_list(analysis) else ()
    trajectory = ("trajectory",) if goal in (GOAL_RUN, GOAL_TRAJECTORY) else ()
    wants_network = goal in (GOAL_SIGNAL, GOAL_GRN) or bool(
        options.network.pathway or options.network.targets
    )
    wants_comparison = any(
        option.group.name == "comparison" and value != option.default for option, value in set_in(options)
    )
    network = ("network",) if wants_network else ()
    candidates = [
        (True, Step("survey")),
        (pairs or goal == GOAL_RUN, Step("pairs", ("survey",))),
        (network, Step("pathway", ("survey", *pairs))),
        (wants_comparison, Step("design", ("survey",))),
        (goal in (GOAL_RUN, GOAL_SIGNAL, GOAL_GRN) or options.tree.infer, Step("matrix", ("survey",))),
        (trajectory, Step("trajectory", DATA if options.tree.infer else ("survey",))),
        (goal == GOAL_RUN, Step("profiling", (*DATA, "pairs", "trajectory"))),
        (goal == GOAL_RUN, Step("scoring", ("profiling",))),
        (network, Step("network", (*DATA, "pathway", *trajectory))),
        (
            wants_comparison,
            Step("comparison", (*DATA, "pairs", "trajectory", "profiling", "scoring", *network)),
        ),
    ]
    steps = [step for wanted, step in candidates if wanted]
    names = [step.stage for step in steps]
    if analysis.stop_after in names:
        steps = steps[: names.index(analysis.stop_after) + 1]
    return sorted(steps, key=lambda step: not step.is_quick)


def _network_takes_the_list(analysis: Analysis) -> bool:
    """A pathway brings its own pairs. In a whole run, --resource is the list to test along the trajectory."""
    if not analysis.options.network.pathway:
        return analysis.goal in (GOAL_RUN, GOAL_SIGNAL)
    return analysis.goal == GOAL_SIGNAL and analysis.options.pairs.resource != OPTIONS["resource"].default


def request_for(stage: str, analysis: Analysis, files: dict[str, InputFile]) -> Any:
    """A stage's request, with the options and groups of options that it declares, and the files they name."""
    request_type = STAGES[stage].request_type
    available = {option.name: value for option, value in set_in(analysis.options)}
    available |= {group.name: value for group, value in analysis.options.ListFields()}
    goal = analysis.goal
    available |= {"goal": goal, "describe": goal == GOAL_INSPECT, "allow_negative": goal == GOAL_GRN}
    declared = request_type.DESCRIPTOR.fields_by_name
    request: Any = request_type(**{name: value for name, value in available.items() if name in declared})
    request.context.prefix = analysis.dataset
    for name, file in files.items():
        if name in declared or OPTIONS[name].group.name in declared:
            request.context.files[name].CopyFrom(file)
    return request


def result_prefix(analysis: Analysis) -> str:
    """Where the one artifact lives that belongs to the analysis alone."""
    return f"{analysis.dataset}/analyses/{analysis.name.rpartition('/')[2]}"
