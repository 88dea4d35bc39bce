# Five blurs, each equalized and then wavelet-transformed, a file for each.
chain:
  - pyramid:
      sigmas: [1.6, 2.2627, 3.2, 4.5254, 6.4]
  - equalize  # the stages after a pyramid run on every level
  - dwt:
      levels: 3
