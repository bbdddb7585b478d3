# For cosine or inner-product search, add retrieval.distance=cosine center=false.
sweep:
  question:
    en: How few bytes a vector still find the true nearest neighbours?
    zh: 每个向量最少需要多少字节，才仍能找到真正的最近邻？
  metric: retrieval/bytes
  require: retrieval/recall >= 90%
evaluate: [variance, retrieval]
hydra:
  sweeper:
    params:
      k: 0.5,0.7,0.8,0.9,0.95,0.99
