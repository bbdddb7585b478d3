sweep:
  question:
    en: Which is the fastest solver that is accurate enough?
    zh: 在精度足够的求解器中，哪个最快？
  metric: solver/seconds
  require: solver/eigenvalue_error <= 1e-6
k: 0.9
evaluate: [variance, solver_error]
solver_error:
  reference: true
  repeats: 9
hydra:
  sweeper:
    params:
      solver: eig,svd,randomized,lanczos,power
