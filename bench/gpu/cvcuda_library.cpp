#include "bench/gpu/cvcuda_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "framepipe/error.h"

namespace framepipe::bench {
namespace {

// NVCVDataType's and NVCVImageFormat's codes, which are the same for these one-channel types.
constexpr std::uint64_t kNvcvU8 = 0x27'ffff'0081;
constexpr std::uint64_t kNvcvF32 = 0x4000'0307'ffff'0081;
constexpr std::uint64_t kNvcv2S32 = 0x2000'0547'ffff'0082;

constexpr int kStridedDeviceBuffer = 1;

template <typename Release>
CvCudaLibrary::Object own(CvCudaLibrary::Handle handle, Release release) {
  return {handle, [release](CvCudaLibrary::Handle owned) { release(owned, nullptr); }};
}

}  // namespace

/// Laid out as NVCVTensorData.
struct CvCudaLibrary::TensorData {
  static constexpr int kMaxRank = 15;

  std::uint64_t type;
  char labels[kMaxRank + 1];
  int label_count;
  int rank;
  std::int64_t shape[kMaxRank];
  int buffer_type = kStridedDeviceBuffer;
  std::int64_t strides[kMaxRank];
  std::byte* data;
};

/// Laid out as NVCVImageData.
struct CvCudaLibrary::ImageData {
  struct Rows {
    int width;
    int height;
    int pitch;
    std::byte* data;
  };

  std::uint64_t format;
  int buffer_type = kStridedDeviceBuffer;
  alignas(Rows) int plane_count = 1;
  Rows planes[6];
};

/// Room for NVCVImageBatchVarShapeRequirements, which only the library reads.
struct CvCudaLibrary::BatchRequirements {
  std::int64_t words[97];
};

CvCudaLibrary::CvCudaLibrary(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) throw Error(fmt::format("cannot load CV-CUDA: {}", dlerror()));

  // CV-CUDA gives a function a new version when its arguments change. Asking for the version that
  // is declared here turns such a change into an error.
  const auto bind = [&]<typename Function>(Function& function, const char* name,
                                           const char* version) {
    function = reinterpret_cast<Function>(dlvsym(library, name, version));
    if (function == nullptr) throw Error(fmt::format("{} has no {}@{}", path, name, version));
  };
  bind(version_, "nvcvGetVersion", "NVCV_0.0");
  bind(last_error_, "nvcvGetLastErrorMessage", "NVCV_0.0");
  bind(wrap_tensor_, "nvcvTensorWrapDataConstruct", "NVCV_0.2");
  bind(wrap_image_, "nvcvImageWrapDataConstruct", "NVCV_0.2");
  bind(batch_requirements_, "nvcvImageBatchVarShapeCalcRequirements", "NVCV_0.0");
  bind(create_batch_, "nvcvImageBatchVarShapeConstruct", "NVCV_0.2");
  bind(push_images_, "nvcvImageBatchVarShapePushImages", "NVCV_0.2");
  bind(release_tensor_, "nvcvTensorDecRef", "NVCV_0.3");
  bind(release_image_, "nvcvImageDecRef", "NVCV_0.3");
  bind(release_batch_, "nvcvImageBatchDecRef", "NVCV_0.3");
  bind(destroy_operator_, "nvcvOperatorDestroy", "CVCUDA_0.3");
  bind(create_gaussian, "cvcudaGaussianCreate", "CVCUDA_0.2");
  bind(gaussian, "cvcudaGaussianSubmit", "CVCUDA_0.2");
  bind(create_average_blur, "cvcudaAverageBlurCreate", "CVCUDA_0.2");
  bind(average_blur, "cvcudaAverageBlurSubmit", "CVCUDA_0.2");
  bind(create_conv2d, "cvcudaConv2DCreate", "CVCUDA_0.2");
  bind(conv2d, "cvcudaConv2DVarShapeSubmit", "CVCUDA_0.2");
  bind(create_equalize, "cvcudaHistogramEqCreate", "CVCUDA_0.4");
  bind(equalize, "cvcudaHistogramEqSubmit", "CVCUDA_0.4");
  bind(create_clahe, "cvcudaCLAHECreate", "CVCUDA_0.8");
  bind(clahe, "cvcudaCLAHESubmit", "CVCUDA_0.8");
}

std::string CvCudaLibrary::version() const {
  const std::uint32_t digits = version_();
  return fmt::format("{}.{}.{}", digits / 1'000'000, digits / 10'000 % 100, digits / 100 % 100);
}

void CvCudaLibrary::check(Status status) const {
  if (status == 0) return;
  char message[256] = {};
  last_error_(message, sizeof message);
  throw Error(fmt::format("CV-CUDA failed with status {}: {}", status, message));
}

CvCudaLibrary::Object CvCudaLibrary::wrap(const TensorData& data) const {
  Handle handle = nullptr;
  check(wrap_tensor_(&data, nullptr, nullptr, &handle));
  return own(handle, release_tensor_);
}

CvCudaLibrary::Object CvCudaLibrary::tensor(const Plane& frames) const {
  return wrap({.type = kNvcvU8,
               .labels = "NHWC",
               .label_count = 4,
               .rank = 4,
               .shape = {frames.frames, frames.height, frames.width, 1},
               .strides = {frames.frame_stride, frames.pitch, 1, 1},
               .data = frames.data});
}

CvCudaLibrary::Object CvCudaLibrary::pairs(std::byte* data, int count) const {
  return wrap({.type = kNvcv2S32,
               .labels = "N",
               .label_count = 1,
               .rank = 1,
               .shape = {count},
               .strides = {2 * sizeof(std::int32_t)},
               .data = data});
}

CvCudaLibrary::Object CvCudaLibrary::images(const Plane& frames) const {
  BatchRequirements requirements{};
  check(batch_requirements_(frames.frames, &requirements));
  Handle handle = nullptr;
  check(create_batch_(&requirements, nullptr, &handle));
  Object batch = own(handle, release_batch_);
  for (int frame = 0; frame < frames.frames; ++frame) {
    const ImageData data{.format = frames.type == SampleType::kF32 ? kNvcvF32 : kNvcvU8,
                         .planes = {{frames.width, frames.height, static_cast<int>(frames.pitch),
                                     frames.row<std::byte>(frame, 0)}}};
    check(wrap_image_(&data, nullptr, nullptr, &handle));
    const Object image = own(handle, release_image_);  // the batch takes a reference of its own
    check(push_images_(batch.get(), &handle, 1));
  }
  return batch;
}

}  // namespace framepipe::bench
