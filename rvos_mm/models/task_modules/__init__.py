from .match_costs import ReferenceCost, TrackDiceCost
from .track_assigner import TrackAssigner

__all__ = ['ReferenceCost', 'TrackAssigner', 'TrackDiceCost']
