# Which preprocessing lets two components of a spectrum show the chemistry, not the scatter?
data: spectra
k: 2
savgol:
  derivative: 1
hydra:
  sweeper:
    params:
      preprocess: none,standardize,pareto,robust,log,normalize,snv,savgol,[savgol,normalize]
