sweep:
  question:
    en: Which preprocessing lets two components of a spectrum show the chemistry, not the scatter?
    zh: 哪种预处理能让光谱的两个成分反映化学信息而不是散射？
data: spectra
k: 2
savgol:
  derivative: 1
hydra:
  sweeper:
    params:
      preprocess: none,standardize,pareto,robust,log,normalize,snv,savgol,[savgol,normalize]
