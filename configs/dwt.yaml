# The JPEG 2000 wavelet transform, drawn as a picture.
# For the coefficients themselves, write to an array: -o coefficients.npy
chain:
  - dwt:
      levels: 3
      gain: 4  # how strongly the details are drawn
