"""Solvers: the leading eigenvalues and eigenvectors of the covariance."""
