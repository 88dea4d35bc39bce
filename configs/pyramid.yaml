# A Gaussian scale space: five blurs from one read of each frame, a file for each.
chain:
  - pyramid:
      sigmas: [1.6, 2.2627, 3.2, 4.5254, 6.4]  # each is sqrt(2) times the last
