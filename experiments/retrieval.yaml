# For cosine or inner-product search, add retrieval.distance=cosine center=false.
sweep:
  question:
    en: How few components still find the true nearest neighbours?
    zh: 最少保留多少个成分，仍能找到真正的最近邻？
  require: retrieval/recall >= 90%
evaluate: [variance, retrieval]
hydra:
  sweeper:
    params:
      k: 0.5,0.7,0.8,0.9,0.95,0.99
