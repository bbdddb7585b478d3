# How many bytes buy how much quality?
evaluate: [variance, reconstruction, compression]
hydra:
  sweeper:
    params:
      k: 0.5,0.7,0.8,0.9,0.95,0.99
