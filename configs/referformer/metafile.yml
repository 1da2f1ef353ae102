# All figures are the papers'. None was measured with this package.
Collections:
  - Name: ReferFormer
    Paper:
      Title: "Language as Queries for Referring Video Object Segmentation"
    Metadata:
      Released weights: through the README of github.com/wjn922/ReferFormer

Models:
  - Name: referformer_r50_ytvos
    In Collection: ReferFormer
    Config: configs/referformer/referformer_r50_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 55.6}}]
  - Name: referformer_r101_ytvos
    In Collection: ReferFormer
    Config: configs/referformer/referformer_r101_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 57.3}}]
  - Name: referformer_swin-t_ytvos
    In Collection: ReferFormer
    Config: configs/referformer/referformer_swin-t_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 58.7}}]
  - Name: referformer_swin-l_ytvos
    In Collection: ReferFormer
    Config: configs/referformer/referformer_swin-l_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 62.4}}]
  - Name: referformer_video-swin-t_ytvos
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-t_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 59.4}}]
  - Name: referformer_video-swin-s_ytvos
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-s_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 60.1}}]
  - Name: referformer_video-swin-b_ytvos
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-b_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 62.9}}]
  - Name: referformer_r50_ytvos_joint
    In Collection: ReferFormer
    Config: configs/referformer/referformer_r50_ytvos_joint.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 58.7}}]
  - Name: referformer_video-swin-t_ytvos_joint
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-t_ytvos_joint.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 62.6}}]
  - Name: referformer_r50_davis17
    In Collection: ReferFormer
    Config: configs/referformer/referformer_r50_davis17.py
    Results: [{Task: RVOS, Dataset: Ref-DAVIS17, Metrics: {J&F: 58.5}}]
  - Name: referformer_swin-l_davis17
    In Collection: ReferFormer
    Config: configs/referformer/referformer_swin-l_davis17.py
    Results: [{Task: RVOS, Dataset: Ref-DAVIS17, Metrics: {J&F: 60.5}}]
  - Name: referformer_video-swin-b_davis17
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-b_davis17.py
    Results: [{Task: RVOS, Dataset: Ref-DAVIS17, Metrics: {J&F: 61.1}}]
  - Name: referformer_video-swin-t_a2d
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-t_a2d.py
    Results: [{Task: RVOS, Dataset: A2D-Sentences, Metrics: {mAP: 52.8, overall IoU: 77.6, mean IoU: 69.6}}]
  - Name: referformer_video-swin-t_jhmdb
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-t_jhmdb.py
    Results: [{Task: RVOS, Dataset: JHMDB-Sentences, Metrics: {mAP: 42.2, overall IoU: 71.9, mean IoU: 71.0}}]
