from .match_costs import ReferenceCost, TrackDiceCost
from .track_assigner import TrackAssigner
from .tube_costs import TubeBoxCost, TubeMaskCost, TubeScoreCost

__all__ = [
    'ReferenceCost',
    'TrackAssigner',
    'TrackDiceCost',
    'TubeBoxCost',
    'TubeMaskCost',
    'TubeScoreCost',
]
