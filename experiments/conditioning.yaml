# The spreads fall from 1 to data.smallest. eig squares them, and float64 has 16 digits.
# With your own DATA, add k=all.
sweep:
  question:
    en: Where does eig lose digits that svd keeps?
    zh: 在什么情况下 eig 会损失 svd 能保留的精度？
  require: solver/eigenvalue_error <= 1e-6
data:
  name: synthetic
  n_samples: 2000
  n_features: 6
  rank: 6
  largest: 1
  noise: 0
k: 6
evaluate: [variance, solver_error]
solver_error:
  reference: true
hydra:
  sweeper:
    params:
      data.smallest: 1e-2,1e-4,1e-6,1e-8,1e-10
      solver: eig,svd,auto
