sweep:
  question:
    en: How far can the data be compressed at a good quality?
    zh: 在保持良好质量的前提下，数据能压缩到什么程度？
  metric: compression/ratio
  require: compression/psnr >= 30
evaluate: [variance, reconstruction, compression]
hydra:
  sweeper:
    params:
      k: 0.5,0.7,0.8,0.9,0.95,0.99
