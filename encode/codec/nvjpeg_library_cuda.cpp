#include <dlfcn.h>
#include <fmt/core.h>

#include <string>

#include "encode/codec/nvjpeg_library.h"
#include "framepipe/error.h"

namespace framepipe {
namespace {

NvjpegLibrary load_nvjpeg() {
  // Where the system looks, then where the build found it. It stays loaded to the end.
  const std::string name = fmt::format("libnvjpeg.so.{}", NVJPEG_VER_MAJOR);
  void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    library = dlopen((FRAMEPIPE_NVJPEG_FOLDER "/" + name).c_str(), RTLD_LAZY | RTLD_LOCAL);
  }
  if (library == nullptr) throw Error(name + " is not installed");

  const auto bind = [&]<typename Function>(Function& function, const char* symbol) {
    function = reinterpret_cast<Function>(dlsym(library, symbol));
    if (function == nullptr) throw Error(fmt::format("{} has no {}", name, symbol));
  };
  NvjpegLibrary functions{};
  bind(functions.create, "nvjpegCreateExV2");
  bind(functions.destroy, "nvjpegDestroy");
  bind(functions.create_state, "nvjpegEncoderStateCreate");
  bind(functions.destroy_state, "nvjpegEncoderStateDestroy");
  bind(functions.create_parameters, "nvjpegEncoderParamsCreate");
  bind(functions.destroy_parameters, "nvjpegEncoderParamsDestroy");
  bind(functions.set_quality, "nvjpegEncoderParamsSetQuality");
  bind(functions.set_subsampling, "nvjpegEncoderParamsSetSamplingFactors");
  bind(functions.encode_yuv, "nvjpegEncodeYUV");
  bind(functions.retrieve, "nvjpegEncodeRetrieveBitstream");
  return functions;
}

}  // namespace

const NvjpegLibrary& NvjpegLibrary::get() {
  static const NvjpegLibrary library = load_nvjpeg();
  return library;
}

void check_nvjpeg(nvjpegStatus_t status, const char* action) {
  if (status == NVJPEG_STATUS_SUCCESS) return;
  if (status == NVJPEG_STATUS_ALLOCATOR_FAILURE) {
    throw OutOfMemory(fmt::format("nvJPEG could not {}: out of memory", action));
  }
  throw Error(fmt::format("nvJPEG could not {}: status {}", action, static_cast<int>(status)));
}

}  // namespace framepipe
