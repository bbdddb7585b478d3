# The defaults of every run. Each plugin adds a section of its own name; see `pcalab plugins`.
defaults:
  - data: digits
  - _self_

missing: em
preprocess: auto
center: true
ddof: 1
solver: auto
method: pca
k: auto # 0.95, unless the method has a rule of its own
whiten: none
evaluate: [variance, reconstruction, classifier, regression, supplementary, levels, solver_error]
outputs: [thumbnail, workbook, report]
also: [] # more evaluators and outputs
scores: csv
scores_dir: null # such as s3://BUCKET/FOLDER; else they go in the run's folder
language: en # or zh

cv:
  folds: 5
  repeats: 1
  ordered: false
  serial: auto # whether the rows are a time series
  grouped: auto # whether repeating identifiers and copies give groups

seed: 0
memory: null # half of what is available
engine: local

tracking:
  uri: null # MLFLOW_TRACKING_URI, else mlflow.db in the working folder
  experiment: null # MLflow's own choice, else the data set's name
  name: null # of the run
  description: null
  tags: {}
  log_model: false

sweep:
  question: null # the heading of the answer
  metric: null # names the winner, and is what Optuna optimises; with [A, B], their winners meet
  compare: [] # two metrics, which are compared in every run
  require: null # a bound that a winner must meet, such as variance/retained>=0.9
  max_jobs: 1000

hydra:
  output_subdir: null # each job writes its own config.yaml
