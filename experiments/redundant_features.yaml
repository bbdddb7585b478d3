sweep:
  question:
    en: How many independent dimensions do the columns really have?
    zh: 这些变量实际上有多少个独立的维度？
  require: variance/retained >= 99.9%
data: cars
evaluate: [variance, reconstruction, loadings]
hydra:
  sweeper:
    params:
      k: 0.9,0.999,all
