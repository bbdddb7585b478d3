# PCA keeps variance and LDA keeps class separation: when does that matter?
hydra:
  sweeper:
    params:
      data: stripes,iris,wine,digits
      k: 1,2
