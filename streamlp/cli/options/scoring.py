"""The options that say what is measured, for `replay` and `sweep`."""

from functools import partial
from typing import Annotated, Any, Literal

from streamlp.cli.options.groups import option_group
from streamlp.cli.options.shared import in_panel

Protocol = Literal["next", "who-else", "horizon", "new-contacts", "in-touch", "dyglib", "tgb"]
Part = Literal["test", "validation"]
in_evaluation = partial(in_panel, "Evaluation")


def scoring_options(
    protocol: Annotated[Protocol, in_evaluation("What is measured.")] = "next",
    horizon: Annotated[
        str | None,
        in_evaluation(
            "How far horizon, new-contacts and in-touch look ahead.",
            metavar="PERIOD",
            show_default="7d; 14d for new-contacts",
        ),
    ] = None,
    part: Annotated[
        Part, in_evaluation("Score the last 15%, or the 15% before it and stop there.")
    ] = "test",
    frozen: Annotated[
        bool | None,
        in_evaluation(
            "Whether the classifier stops learning: at 70% under dyglib and tgb, else for the "
            "part.",
            "--frozen/--learning",
            show_default="frozen under dyglib and tgb",
        ),
    ] = None,
    budget: Annotated[
        float | None,
        in_evaluation(
            "Candidates that next or who-else may score before it ranks only a sample; inf ranks "
            "everything.",
            metavar="MILLIONS",
            show_default="200",
        ),
    ] = None,
) -> dict[str, Any]:
    """Keywords for `evaluate`."""
    options: dict[str, Any] = {"protocol": protocol, "part": part, "frozen": frozen}
    if budget is not None:
        if protocol not in ("next", "who-else"):
            raise ValueError(f"--budget is for --protocol next or who-else, not {protocol}")
        if not budget > 0:
            raise ValueError(f"--budget must be a positive number of millions, not {budget}")
        options["budget"] = budget
    if horizon is not None:
        from streamlp.evaluation.protocols import WITH_HORIZON
        from streamlp.stream.times import duration

        if protocol not in WITH_HORIZON:
            raise ValueError(f"--horizon is for --protocol {', '.join(WITH_HORIZON)}")
        duration(horizon, "--horizon")
        options["horizon"] = horizon
    return options


with_scoring_options = option_group("scoring", scoring_options)
