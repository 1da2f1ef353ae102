# All figures are the papers'. None was measured with this package.
Collections:
  - Name: ReferFormer
    Paper:
      Title: "Language as Queries for Referring Video Object Segmentation"
    Code: {URL: https://github.com/wjn922/ReferFormer}

Models:
  - Name: referformer_r50_ytvos_joint
    In Collection: ReferFormer
    Config: configs/referformer/referformer_r50_ytvos_joint.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 58.7}}]
    Weights: https://drive.google.com/file/d/1GAzI9zLEQKxp5KQHu1FOuqlw5PwAhMey
  - Name: referformer_r101_ytvos_joint
    In Collection: ReferFormer
    Config: configs/referformer/referformer_r101_ytvos_joint.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 59.3}}]
    Weights: https://drive.google.com/file/d/1R4PThhYGqaanm3h46gygQ6strHVJBpn5
  - Name: referformer_swin-l_ytvos_joint
    In Collection: ReferFormer
    Config: configs/referformer/referformer_swin-l_ytvos_joint.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 64.2}}]
    Weights: https://drive.google.com/file/d/1_nGi5JjlRcOUI8kXXduOE5iv0apnSXgR
  - Name: referformer_video-swin-t_ytvos_joint
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-t_ytvos_joint.py
    Metadata: {Pick it for: most videos (the default)}
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 62.6}}]
    Weights: https://drive.google.com/file/d/1gPVVdAuX_0-H2McPPJYX6HldGQtekD8b
  - Name: referformer_video-swin-s_ytvos_joint
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-s_ytvos_joint.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 63.3}}]
    Weights: https://drive.google.com/file/d/1zm9URDfL19xi5LN9vCM2c58-W-A5RCz_
  - Name: referformer_video-swin-b_ytvos_joint
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-b_ytvos_joint.py
    Metadata: {Pick it for: the best masks on a GPU}
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 64.9}}]
    Weights: https://drive.google.com/file/d/183AJLTtzwL15r-hhG9hUFrK5tfq37BH1
  - Name: referformer_r50_ytvos
    In Collection: ReferFormer
    Config: configs/referformer/referformer_r50_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 55.6}}]
    Weights: https://drive.google.com/file/d/1TBykzTRiOEbpM2YEYnDICyqjwkvlD2cR
  - Name: referformer_r101_ytvos
    In Collection: ReferFormer
    Config: configs/referformer/referformer_r101_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 57.3}}]
    Weights: https://drive.google.com/file/d/1QJU8HC8xk_3gMcj-Yi4vkUHaeHeP8n82
  - Name: referformer_swin-t_ytvos
    In Collection: ReferFormer
    Config: configs/referformer/referformer_swin-t_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 58.7}}]
    Weights: https://drive.google.com/file/d/1AOHK6Qp8T0rUzgHT9twvWn4oGLS5MnuS
  - Name: referformer_swin-l_ytvos
    In Collection: ReferFormer
    Config: configs/referformer/referformer_swin-l_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 62.4}}]
    Weights: https://drive.google.com/file/d/103N96BbQnT9P57aGx7TCsZVyGr3ejFdl
  - Name: referformer_video-swin-t_ytvos
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-t_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 59.4}}]
    Weights: https://drive.google.com/file/d/1vkG8nyUue9XOnScUMKo__khhxvuJP9R6
  - Name: referformer_video-swin-s_ytvos
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-s_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 60.1}}]
    Weights: https://drive.google.com/file/d/1R0C5hYck6OwKko9tXOpIQ02SuE4mb1xj
  - Name: referformer_video-swin-b_ytvos
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-b_ytvos.py
    Results: [{Task: RVOS, Dataset: Ref-YouTube-VOS, Metrics: {J&F: 62.9}}]
    Weights: https://drive.google.com/file/d/1_dS8hyZJFdijvsDVmoVcHjWhRE6sAXvS
  - Name: referformer_r50_davis17
    In Collection: ReferFormer
    Config: configs/referformer/referformer_r50_davis17.py
    Results: [{Task: RVOS, Dataset: Ref-DAVIS17, Metrics: {J&F: 58.5}}]
    Weights: https://drive.google.com/file/d/1TBykzTRiOEbpM2YEYnDICyqjwkvlD2cR
  - Name: referformer_swin-l_davis17
    In Collection: ReferFormer
    Config: configs/referformer/referformer_swin-l_davis17.py
    Results: [{Task: RVOS, Dataset: Ref-DAVIS17, Metrics: {J&F: 60.5}}]
    Weights: https://drive.google.com/file/d/103N96BbQnT9P57aGx7TCsZVyGr3ejFdl
  - Name: referformer_video-swin-b_davis17
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-b_davis17.py
    Results: [{Task: RVOS, Dataset: Ref-DAVIS17, Metrics: {J&F: 61.1}}]
    Weights: https://drive.google.com/file/d/1_dS8hyZJFdijvsDVmoVcHjWhRE6sAXvS
  - Name: referformer_video-swin-t_a2d
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-t_a2d.py
    Results: [{Task: RVOS, Dataset: A2D-Sentences, Metrics: {mAP: 52.8, overall IoU: 77.6, mean IoU: 69.6}}]
    Weights: https://drive.google.com/file/d/1b56oyvJZTY70ztCgDhD5vBG7fZohqzYE
  - Name: referformer_video-swin-s_a2d
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-s_a2d.py
    Results: [{Task: RVOS, Dataset: A2D-Sentences, Metrics: {mAP: 53.9, overall IoU: 77.7, mean IoU: 69.8}}]
    Weights: https://drive.google.com/file/d/1edp5ZjCr4OG-8E9Co2_UgknoKMWUCB5y
  - Name: referformer_video-swin-b_a2d
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-b_a2d.py
    Metadata: {Pick it for: actions in single frames}
    Results: [{Task: RVOS, Dataset: A2D-Sentences, Metrics: {mAP: 55.0, overall IoU: 78.6, mean IoU: 70.3}}]
    Weights: https://drive.google.com/file/d/11UdnixY1ZQLpFqEq3_mdM4ELXGhrG7YD
  - Name: referformer_video-swin-t_jhmdb
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-t_jhmdb.py
    Results: [{Task: RVOS, Dataset: JHMDB-Sentences, Metrics: {mAP: 42.2, overall IoU: 71.9, mean IoU: 71.0}}]
    Weights: https://drive.google.com/file/d/1b56oyvJZTY70ztCgDhD5vBG7fZohqzYE
  - Name: referformer_video-swin-s_jhmdb
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-s_jhmdb.py
    Results: [{Task: RVOS, Dataset: JHMDB-Sentences, Metrics: {mAP: 42.4, overall IoU: 72.8, mean IoU: 71.5}}]
    Weights: https://drive.google.com/file/d/1edp5ZjCr4OG-8E9Co2_UgknoKMWUCB5y
  - Name: referformer_video-swin-b_jhmdb
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-b_jhmdb.py
    Results: [{Task: RVOS, Dataset: JHMDB-Sentences, Metrics: {mAP: 43.7, overall IoU: 73.0, mean IoU: 71.8}}]
    Weights: https://drive.google.com/file/d/11UdnixY1ZQLpFqEq3_mdM4ELXGhrG7YD
  - Name: referformer_r50_refcoco
    In Collection: ReferFormer
    Config: configs/referformer/referformer_r50_refcoco.py
    Results: [{Task: RVOS, Dataset: RefCOCO, Metrics: {overall IoU: 71.1}}]
    Weights: https://drive.google.com/file/d/1zFBTmWhHQn_QxN84hpT-fA0C5TzZUAZK
  - Name: referformer_r101_refcoco
    In Collection: ReferFormer
    Config: configs/referformer/referformer_r101_refcoco.py
    Results: [{Task: RVOS, Dataset: RefCOCO, Metrics: {overall IoU: 71.8}}]
    Weights: https://drive.google.com/file/d/1FKIdXM9UEHSn93Xhbqi2hYBktDRMBsLr
  - Name: referformer_swin-t_refcoco
    In Collection: ReferFormer
    Config: configs/referformer/referformer_swin-t_refcoco.py
    Results: [{Task: RVOS, Dataset: RefCOCO, Metrics: {overall IoU: 72.9}}]
    Weights: https://drive.google.com/file/d/1TcGsseTVftkpdw_glFOwG-Zvg3NMEPuw
  - Name: referformer_swin-l_refcoco
    In Collection: ReferFormer
    Config: configs/referformer/referformer_swin-l_refcoco.py
    Results: [{Task: RVOS, Dataset: RefCOCO, Metrics: {overall IoU: 77.1}}]
    Weights: https://drive.google.com/file/d/1pM7mBgvHtI_XNbfkX5eKT4jsUaLL3Qa4
  - Name: referformer_video-swin-t_refcoco
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-t_refcoco.py
    Metadata: {Pick it for: starting a paper's fine-tuning}
    Results: []
    Weights: https://drive.google.com/file/d/1qaEuOocLOZoj89unhZP3oN708ofmqopS
  - Name: referformer_video-swin-s_refcoco
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-s_refcoco.py
    Results: []
    Weights: https://drive.google.com/file/d/1SHzlzxE-KQeoGoYucdnPZtw_uz2ymgxn
  - Name: referformer_video-swin-b_refcoco
    In Collection: ReferFormer
    Config: configs/referformer/referformer_video-swin-b_refcoco.py
    Results: []
    Weights: https://drive.google.com/file/d/1gbyknvuOiKpxK1kljxFnt1k5Jxp3R1jv
