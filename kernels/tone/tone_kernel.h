#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/common/plane_kernel.h"

namespace framepipe::kernels {

/// Maps luma through lookup tables that it makes from each frame's own histograms. Making the
/// tables and applying them are separate calls, so that the caller can smooth the tables over time
/// in between.
class ToneKernel {
 public:
  virtual ~ToneKernel() = default;

  /// Table entries for each frame; each is a code value. The frames' tables follow one another.
  virtual int table_entries() const = 0;
  virtual std::size_t scratch_bytes(int /*frames*/) const { return 0; }

  /// `tables` and `scratch` are aligned as a plane is.
  virtual void make_tables(Stream& stream, const Plane& luma, std::uint16_t* tables,
                           std::byte* scratch) const = 0;
  virtual void apply_tables(Stream& stream, const Plane& luma, const std::uint16_t* tables,
                            const Plane& output) const = 0;

  /// Both steps, for tables that are applied as they are made. A kernel can then interleave them,
  /// and need not fill `tables`.
  virtual void map(Stream& stream, const Plane& luma, std::uint16_t* tables, std::byte* scratch,
                   const Plane& output) const {
    make_tables(stream, luma, tables, scratch);
    apply_tables(stream, luma, tables, output);
  }
};

}  // namespace framepipe::kernels
