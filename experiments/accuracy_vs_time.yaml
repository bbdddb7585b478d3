# What does each further iteration of the randomized solver cost, and what does it buy?
# With your own DATA, set k well below the number of features.
data:
  name: synthetic
  n_samples: 4000
  n_features: 1000
  rank: 200
  spectrum: power
  smallest: 0.5
solver: randomized
k: 20
randomized:
  oversamples: 10
evaluate: [variance, solver_error]
solver_error:
  reference: true
hydra:
  sweeper:
    params:
      randomized.iterations: 0,1,2,4,8,16
