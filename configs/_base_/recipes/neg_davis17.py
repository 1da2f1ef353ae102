_base_ = ['./neg_ytvos.py', './davis17_test.py']

model = _base_.davis17_test.model
test_dataloader = _base_.davis17_test.dataloader
_base_.test_evaluator = _base_.davis17_test.evaluator  # a list cannot be merged into a dict
