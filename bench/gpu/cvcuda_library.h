// The part of CV-CUDA's C API that the benchmark calls. NVIDIA's wheel has the library but no
// headers, so the library is loaded at run time, and a build needs nothing of it.

#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/gpu_device.h"

namespace framepipe::bench {

class CvCudaLibrary {
 public:
  using Status = int;
  using Handle = void*;
  using Object = std::shared_ptr<void>;  ///< owns a handle

  static constexpr int kReplicateBorder = 1;

  /// It stays loaded to the end. Throws an Error if it cannot be loaded or lacks a function.
  explicit CvCudaLibrary(const std::string& path);

  std::string version() const;

  /// Throws an Error with the library's message, unless `status` is success.
  void check(Status status) const;

  // These wrap device memory, which must outlive them.

  /// 8-bit frames as one tensor.
  Object tensor(const Plane& frames) const;
  /// `count` pairs of 32-bit integers.
  Object pairs(std::byte* data, int count) const;
  /// 8-bit or float frames as a batch of images.
  Object images(const Plane& frames) const;

  /// Makes an operator with one of the `create_` functions.
  template <typename Create, typename... Arguments>
  Object make_operator(Create create, Arguments... arguments) const {
    Handle handle = nullptr;
    check(create(&handle, arguments...));
    return {handle, destroy_operator_};
  }

  Status (*create_gaussian)(Handle*, int max_width, int max_height, int max_images);
  Status (*gaussian)(Handle, CUstream_st*, Handle in, Handle out, int width, int height,
                     double sigma_x, double sigma_y, int border);

  Status (*create_average_blur)(Handle*, int max_width, int max_height, int max_images);
  Status (*average_blur)(Handle, CUstream_st*, Handle in, Handle out, int width, int height,
                         int anchor_x, int anchor_y, int border);

  /// Unlike the others, it takes batches of images and not tensors, with a kernel for each image.
  Status (*create_conv2d)(Handle*);
  Status (*conv2d)(Handle, CUstream_st*, Handle in, Handle out, Handle kernels, Handle anchors,
                   int border);

  Status (*create_equalize)(Handle*, unsigned max_frames);
  Status (*equalize)(Handle, CUstream_st*, Handle in, Handle out);

  Status (*create_clahe)(Handle*, int max_frames, int tiles_x, int tiles_y);
  Status (*clahe)(Handle, CUstream_st*, Handle in, Handle out, float clip);

 private:
  struct TensorData;
  struct ImageData;
  struct BatchRequirements;
  using Release = Status (*)(Handle, int* references_left);

  Object wrap(const TensorData& data) const;

  std::uint32_t (*version_)();
  Status (*last_error_)(char* message, int size);
  void (*destroy_operator_)(Handle);
  Status (*wrap_tensor_)(const TensorData*, void* clean_up, void* context, Handle*);
  Status (*wrap_image_)(const ImageData*, void* clean_up, void* context, Handle*);
  Status (*batch_requirements_)(int capacity, BatchRequirements*);
  Status (*create_batch_)(const BatchRequirements*, Handle allocator, Handle*);
  Status (*push_images_)(Handle batch, const Handle* images, int count);
  Release release_tensor_;
  Release release_image_;
  Release release_batch_;
};

}  // namespace framepipe::bench
