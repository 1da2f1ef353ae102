from .diversity_loss import DiversityLoss
from .reference_loss import ReferenceLoss
from .track_criterion import TrackCriterion
from .tube_criterion import TubeCriterion

__all__ = ['DiversityLoss', 'ReferenceLoss', 'TrackCriterion', 'TubeCriterion']
