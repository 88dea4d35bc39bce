#pragma once

#include <tiffio.h>

#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "decode/photo/photo.h"

namespace framepipe::decode {

/// libtiff's handle on a file, at the directory of its main picture. libtiff's messages are kept
/// here, and reach no handler of the process.
class TiffFile {
 public:
  /// Fills `bytes` from `offset` on. It is asked only for bytes that the file has.
  using Reader = std::function<void(std::uint64_t offset, std::span<char> bytes)>;

  /// Throws an Error if the file has no directory that can be read.
  TiffFile(Reader read, std::uint64_t size);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  TIFF* get() const { return handle_.get(); }

  /// For a tag that holds one value, of exactly the type that libtiff gives for it.
  template <typename T>
  T tag(std::uint32_t number, T fallback = {}) const {
    TIFFGetField(get(), number, &fallback);
    return fallback;
  }

  /// For a tag that holds a count and that many values.
  template <typename T, typename Count>
  std::span<const T> list(std::uint32_t number) const {
    Count count = 0;
    const T* values = nullptr;
    TIFFGetField(get(), number, &count, &values);
    return {values, values != nullptr ? count : Count{0}};
  }

  /// False if the file has more samples than colours and does not say what they are.
  bool explains_extra_samples() const { return explains_extra_samples_; }

  bool is_camera_raw() const { return is_camera_raw_; }

  /// The first error, or warning of bad data; empty if there was none.
  const std::string& complaint() const { return complaint_; }

  /// Reads every strip or tile again, if its compression has a checksum.
  bool fails_checksum() const;

  /// Adds the orientation, the aspect, the ICC profile, and all that is not read.
  void describe(PhotoInfo& info) const;

  /// From here on, a warning is about the samples, and counts as a complaint.
  void begin_decoding() { is_decoding_ = true; }

 private:
  void open();
  void go_to_main_picture();
  void describe_tags(PhotoInfo& info) const;
  void hear(bool is_error, const char* format, va_list arguments);
  tmsize_t read(std::span<char> bytes);

  Reader read_;
  std::uint64_t size_;
  std::uint64_t position_ = 0;
  std::string complaint_;
  std::string ignored_tag_;  ///< the first warning of one
  bool is_decoding_ = false;
  bool explains_extra_samples_ = true;
  bool is_camera_raw_ = false;
  bool has_further_pictures_ = false;
  bool has_mask_ = false;
  std::unique_ptr<TIFF, void (*)(TIFF*)> handle_{nullptr, TIFFClose};  // last, as it calls back
};

}  // namespace framepipe::decode
