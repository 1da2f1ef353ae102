Import:
  - configs/mttr/metafile.yml
  - configs/ftea/metafile.yml
  - configs/referformer/metafile.yml
  - configs/neg/metafile.yml
