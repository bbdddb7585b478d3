# How few bytes a vector still find the true nearest neighbours?
# For cosine or inner-product search, add retrieval.distance=cosine center=false.
evaluate: [variance, retrieval]
hydra:
  sweeper:
    params:
      k: 0.5,0.7,0.8,0.9,0.95,0.99
