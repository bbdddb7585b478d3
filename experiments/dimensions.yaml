# How do variance, reconstruction error and accuracy change with k?
# Shares of variance fit any data; for counts, add k=2,4,8 on the command line.
hydra:
  sweeper:
    params:
      k: 0.5,0.7,0.8,0.9,0.95,0.99,all
