// Stands in for libcuda.so.1, as far as FFmpeg's NVENC encoders use it with frames in host memory.
// The build makes every other function a name for `succeed`.

extern "C" {

int succeed() { return 0; }

int cuDeviceGetCount(int* count) {
  *count = 1;
  return 0;
}

int cuDeviceComputeCapability(int* major, int* minor, int /*device*/) {
  *major = 8;
  *minor = 9;
  return 0;
}

int cuCtxCreate_v2(void** context, unsigned /*flags*/, int /*device*/) {
  static int only_context = 0;
  *context = &only_context;
  return 0;
}
}
