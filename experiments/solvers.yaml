# Do the solvers agree, and which is fastest?
k: 0.9
evaluate: [variance, solver_error]
solver_error:
  reference: true
hydra:
  sweeper:
    params:
      solver: eig,svd,randomized,lanczos,power
