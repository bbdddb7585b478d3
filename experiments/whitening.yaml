# What do PCA and ZCA whitening do to a classifier that goes by distances?
k: 0.99
classifier:
  model: knn
evaluate: [variance, classifier, retrieval]
hydra:
  sweeper:
    params:
      whiten: none,pca,zca
