# Do eigenfaces (PCA) recognise people as well as Fisherfaces (LDA) and raw pixels?
data: olivetti
evaluate: [variance, reconstruction, classifier]
hydra:
  sweeper:
    params:
      k: 0.5,0.6,0.7,0.8,0.9
