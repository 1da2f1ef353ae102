# Tests the A2D-Sentences model on JHMDB-Sentences.
_base_ = './referformer_video-swin-b_a2d.py'

test_dataloader = dict(
    dataset=dict(type='JHMDBSentencesDataset', data_root='{{$RVOS_DATA:data}}/jhmdb_sentences')
)
test_evaluator = dict(prefix='jhmdb')
