# Tests the FTEA authors' A2D-Sentences model on JHMDB-Sentences.
_base_ = './ftea_swin-t_a2d_authors.py'

test_dataloader = dict(
    dataset=dict(type='JHMDBSentencesDataset', data_root='{{$RVOS_DATA:data}}/jhmdb_sentences')
)
test_evaluator = dict(prefix='jhmdb')
