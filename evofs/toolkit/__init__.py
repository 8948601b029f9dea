"""Public building blocks for plugins. The built-in plugins use nothing else."""

from evofs.core.errors import suggest
from evofs.core.kinds import Ranking, Start
from evofs.toolkit.models.boosting import Bins, Booster
from evofs.toolkit.models.compiling import compiled
from evofs.toolkit.models.logistic import LogisticFits
from evofs.toolkit.models.neighbours import Neighbours
from evofs.toolkit.models.robust import RobustScale
from evofs.toolkit.search.arithmetic import (
    coins,
    constants,
    leading_rows,
    levy,
    mix,
    mutate,
    partners,
    roulette,
    sigmoid,
    uniform,
)
from evofs.toolkit.search.citations import Citation, cite
from evofs.toolkit.search.continuous import ContinuousSwarm, Flock, RandomTransfer
from evofs.toolkit.search.moves import SmallMoves, small_move
from evofs.toolkit.search.pareto import (
    crowded_order,
    crowding_distance,
    loss_and_size,
    nondominated_sort,
    tournament,
)
from evofs.toolkit.search.rankings import Rankings, Sample, credible_size, rank_features
from evofs.toolkit.search.single_mask import paced, rank_or_survey, small_moves
from evofs.toolkit.search.starts import leading_masks, starting_masks
from evofs.toolkit.search.swarm import Swarm
from evofs.toolkit.validation.forward import goes_forward, in_time_order
from evofs.toolkit.validation.losses import (
    LossEvaluator,
    LossName,
    balanced_weights,
    loss_in_words,
    prediction_loss,
)
from evofs.toolkit.validation.plan import (
    Scheme,
    Validation,
    ValidationOrSplits,
    auto_as_folds,
    plan_splits,
    plan_validation,
    validation_in_words,
)
from evofs.toolkit.validation.stratified import fold_numbers, hold_out, is_continuous, sample_rows
from evofs.toolkit.validation.user_folds import Split, list_splits, seeded_splitter

__all__ = [
    "Bins",
    "Booster",
    "Citation",
    "ContinuousSwarm",
    "Flock",
    "LogisticFits",
    "LossEvaluator",
    "LossName",
    "Neighbours",
    "RandomTransfer",
    "Ranking",
    "Rankings",
    "RobustScale",
    "Sample",
    "Scheme",
    "SmallMoves",
    "Split",
    "Start",
    "Swarm",
    "Validation",
    "ValidationOrSplits",
    "auto_as_folds",
    "balanced_weights",
    "cite",
    "coins",
    "compiled",
    "constants",
    "credible_size",
    "crowded_order",
    "crowding_distance",
    "fold_numbers",
    "goes_forward",
    "hold_out",
    "in_time_order",
    "is_continuous",
    "leading_masks",
    "leading_rows",
    "levy",
    "list_splits",
    "loss_and_size",
    "loss_in_words",
    "mix",
    "mutate",
    "nondominated_sort",
    "paced",
    "partners",
    "plan_splits",
    "plan_validation",
    "prediction_loss",
    "rank_features",
    "rank_or_survey",
    "roulette",
    "sample_rows",
    "seeded_splitter",
    "sigmoid",
    "small_move",
    "small_moves",
    "starting_masks",
    "suggest",
    "tournament",
    "uniform",
    "validation_in_words",
]
