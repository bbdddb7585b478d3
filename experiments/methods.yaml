# Would one of PCA's relatives serve the task better, with as many components?
# Add nmf to method= if no value is negative; lda and pls learn from the label too.
data: wine
k: 2
hydra:
  sweeper:
    params:
      method: pca,kernel_pca,sparse_pca,ica,factor_analysis,robust_pca,random_projection
