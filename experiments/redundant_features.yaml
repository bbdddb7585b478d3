# Does PCA notice that two columns say the same thing?
data: cars
evaluate: [variance, reconstruction, loadings]
hydra:
  sweeper:
    params:
      k: 0.9,0.999,all
