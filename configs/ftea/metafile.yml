# All figures are the papers'. None was measured with this package.
Collections:
  - Name: FTEA
    Paper:
      Title: "Fully Transformer-Equipped Architecture for End-to-End Referring Video Object Segmentation"
    Code: {URL: https://github.com/mlvccn/research}

Models:
  - Name: ftea_swin-t_a2d
    In Collection: FTEA
    Config: configs/ftea/ftea_swin-t_a2d.py
    Results: [{Task: RVOS, Dataset: A2D-Sentences, Metrics: {mAP: 45.1, overall IoU: 71.2, mean IoU: 62.8}}]
  - Name: ftea_swin-t_jhmdb
    In Collection: FTEA
    Config: configs/ftea/ftea_swin-t_jhmdb.py
    Results: [{Task: RVOS, Dataset: JHMDB-Sentences, Metrics: {mAP: 38.7, overall IoU: 70.1, mean IoU: 69.5}}]
  - Name: ftea_swin-t_ytvos
    In Collection: FTEA
    Config: configs/ftea/ftea_swin-t_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 56.5}}]
  - Name: ftea_swin-t_a2d_authors
    In Collection: FTEA
    Config: configs/ftea/ftea_swin-t_a2d_authors.py
    Metadata: {Share code: bysa}
    Results: [{Task: RVOS, Dataset: A2D-Sentences, Metrics: {mAP: 45.1, overall IoU: 71.2, mean IoU: 62.8}}]
    Weights: https://pan.baidu.com/s/1E8R5gm9Ko2GUFdwPBLBnsw
  - Name: ftea_swin-t_jhmdb_authors
    In Collection: FTEA
    Config: configs/ftea/ftea_swin-t_jhmdb_authors.py
    Metadata: {Share code: bysa}
    Results: [{Task: RVOS, Dataset: JHMDB-Sentences, Metrics: {mAP: 38.7, overall IoU: 70.1, mean IoU: 69.5}}]
    Weights: https://pan.baidu.com/s/1E8R5gm9Ko2GUFdwPBLBnsw
