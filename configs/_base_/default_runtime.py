default_scope = 'rvos_mm'
runner_type = 'rvos_mm.RVOSRunner'

default_hooks = dict(
    logger=dict(type='LoggerHook', interval=50),
    checkpoint=dict(type='CheckpointHook', interval=1, max_keep_ckpts=3),
    overlay=dict(type='OverlayHook'),
)
visualizer = dict(type='RVOSVisualizer', vis_backends=[dict(type='LocalVisBackend')])
env_cfg = dict(
    mp_cfg=dict(mp_start_method='fork', opencv_num_threads=0), dist_cfg=dict(backend='nccl')
)
log_processor = dict(window_size=50, by_epoch=True)
randomness = dict(seed=42)

load_from = None
resume = False
# Glob patterns of weights that may be 'missing', 'extra' or 'misshapen' in a checkpoint, and of
# model 'settings' that may differ from those it was trained with.
allow_mismatch = dict()
