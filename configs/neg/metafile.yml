# All figures are the papers'. None was measured with this package.
Collections:
  - Name: NEG
    Paper:
      Title: "Referring Expression Matters: Multi-Referring Feature Aggregation for Referring Video Object Segmentation"

Models:
  - Name: neg_r50_ytvos
    In Collection: NEG
    Config: configs/neg/neg_r50_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 58.0}}]
  - Name: neg_swin-t_ytvos
    In Collection: NEG
    Config: configs/neg/neg_swin-t_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 61.7}}]
  - Name: neg_swin-l_ytvos
    In Collection: NEG
    Config: configs/neg/neg_swin-l_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 65.4}}]
  - Name: neg_video-swin-t_ytvos
    In Collection: NEG
    Config: configs/neg/neg_video-swin-t_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 62.7}}]
  - Name: neg_video-swin-b_ytvos
    In Collection: NEG
    Config: configs/neg/neg_video-swin-b_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 65.3}}]
  - Name: neg_r50_davis17
    In Collection: NEG
    Config: configs/neg/neg_r50_davis17.py
    Results: [{Task: RVOS, Dataset: Ref-DAVIS17, Metrics: {J&F: 59.4}}]
  - Name: neg_swin-t_davis17
    In Collection: NEG
    Config: configs/neg/neg_swin-t_davis17.py
    Results: [{Task: RVOS, Dataset: Ref-DAVIS17, Metrics: {J&F: 59.7}}]
  - Name: neg_swin-l_davis17
    In Collection: NEG
    Config: configs/neg/neg_swin-l_davis17.py
    Results: [{Task: RVOS, Dataset: Ref-DAVIS17, Metrics: {J&F: 62.6}}]
  - Name: neg_video-swin-t_davis17
    In Collection: NEG
    Config: configs/neg/neg_video-swin-t_davis17.py
    Results: [{Task: RVOS, Dataset: Ref-DAVIS17, Metrics: {J&F: 61.0}}]
