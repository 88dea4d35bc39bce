# A Gaussian blur.
chain:
  - gaussian:
      sigma: 1.6  # in pixels; try --set gaussian.sigma=8
