# All figures are the papers'. None was measured with this package.
Collections:
  - Name: MTTR
    Paper:
      Title: "End-to-End Referring Video Object Segmentation with Multimodal Transformers"
    Code: {URL: https://github.com/mttr2021/MTTR}

Models:
  - Name: mttr_swin-t_a2d
    In Collection: MTTR
    Config: configs/mttr/mttr_swin-t_a2d.py
    Results: [{Task: RVOS, Dataset: A2D-Sentences, Metrics: {mAP: 46.1}}]
    Weights: https://drive.google.com/file/d/1evEmZyv82vHHpY-chvoVDjUWWW1disun
  - Name: mttr_swin-t_a2d_t8
    In Collection: MTTR
    Config: configs/mttr/mttr_swin-t_a2d_t8.py
    Results: [{Task: RVOS, Dataset: A2D-Sentences, Metrics: {mAP: 44.7, overall IoU: 70.2, mean IoU: 61.8}}]
    Weights: https://drive.google.com/file/d/1lKKeUwm-GZEAW5c3uOrl7e9bbLSPq28S
  - Name: mttr_swin-t_jhmdb
    In Collection: MTTR
    Config: configs/mttr/mttr_swin-t_jhmdb.py
    Results: [{Task: RVOS, Dataset: JHMDB-Sentences, Metrics: {mAP: 39.2}}]
    Weights: https://drive.google.com/file/d/1evEmZyv82vHHpY-chvoVDjUWWW1disun
  - Name: mttr_swin-t_jhmdb_t8
    In Collection: MTTR
    Config: configs/mttr/mttr_swin-t_jhmdb_t8.py
    Results: [{Task: RVOS, Dataset: JHMDB-Sentences, Metrics: {mAP: 36.6, overall IoU: 67.4, mean IoU: 67.9}}]
    Weights: https://drive.google.com/file/d/1lKKeUwm-GZEAW5c3uOrl7e9bbLSPq28S
  - Name: mttr_swin-t_ytvos
    In Collection: MTTR
    Config: configs/mttr/mttr_swin-t_ytvos.py
    Metadata: {Pick it for: speed on a CPU}
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 55.3}}]
    Weights: https://drive.google.com/file/d/1R_F0ETKipENiJUnVwarHnkPmUIcKXRaL
