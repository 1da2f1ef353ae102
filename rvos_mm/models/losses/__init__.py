from .criterion import TrackCriterion
from .diversity_loss import DiversityLoss
from .reference_loss import ReferenceLoss

__all__ = ['DiversityLoss', 'ReferenceLoss', 'TrackCriterion']
