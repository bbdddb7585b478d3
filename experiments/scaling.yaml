# What does standardizing change, when the columns have different units?
data: wine
k: 2
hydra:
  sweeper:
    params:
      preprocess: none,standardize
