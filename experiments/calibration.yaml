# Which preprocessing, and how few components, predict a number from spectra?
# With your own data, add data.target=COLUMN.
data: mixtures
hydra:
  sweeper:
    params:
      preprocess: none,snv,msc
      k: 1,2,3,4,5,6,8,10
