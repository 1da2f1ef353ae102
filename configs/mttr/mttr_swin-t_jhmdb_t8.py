# Tests the A2D-Sentences model of 8 frames on JHMDB-Sentences.
_base_ = './mttr_swin-t_a2d_t8.py'

test_dataloader = dict(
    dataset=dict(type='JHMDBSentencesDataset', data_root='{{$RVOS_DATA:data}}/jhmdb_sentences')
)
test_evaluator = dict(prefix='jhmdb')
