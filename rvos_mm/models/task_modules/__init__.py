from .hungarian_assigner import TrackAssigner
from .track_costs import ReferenceCost, TrackDiceCost
from .tube_costs import TubeBoxCost, TubeMaskCost, TubeScoreCost

__all__ = [
    'ReferenceCost',
    'TrackAssigner',
    'TrackDiceCost',
    'TubeBoxCost',
    'TubeMaskCost',
    'TubeScoreCost',
]
