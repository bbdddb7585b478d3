# Add nmf to method= if no value is negative; lda and pls learn from the label too.
sweep:
  question:
    en: Does one of PCA's relatives serve the task better, with as many components?
    zh: 成分个数相同时，其他降维方法是否比 PCA 更适合这项任务？
data: wine
k: 2
hydra:
  sweeper:
    params:
      method: pca,kernel_pca,sparse_pca,ica,factor_analysis,robust_pca,random_projection
