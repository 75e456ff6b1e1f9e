"""Choose by held-out rows: folds, the path over C, and the one criterion."""

from .automatic import Calibrated, solve_automatically
from .copies import Copies, find_copies, join_near_copies
from .criterion import HeldOut
from .cross_fit import CrossFit
from .folds import Folds, Split, deal, deal_counts
from .neighbourhoods import near_copies, random_directions
from .path import LAST_STEP, Path, PathStep, best_path, evaluate
from .units import standard_scale
