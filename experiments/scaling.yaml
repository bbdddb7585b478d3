sweep:
  question:
    en: What does standardizing change, when the columns have different units?
    zh: 各变量的单位不同时，标准化会带来什么变化？
data: wine
k: 2
hydra:
  sweeper:
    params:
      preprocess: none,standardize
