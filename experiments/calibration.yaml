# With your own data, add data.target=COLUMN.
sweep:
  question:
    en: Which preprocessing predicts best, and does PCR or PLS do better?
    zh: 哪种预处理的预测最准？PCR 与 PLS 哪个更好？
  metric: [rmse/pca, rmse/pls]
data: mixtures
hydra:
  sweeper:
    params:
      preprocess: none,snv,msc
      k: 1,2,3,4,5,6,8,10
