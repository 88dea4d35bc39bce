#include "kernels/stabilize/warp.h"

#include "kernels/common/planes.h"
#include "kernels/common/row_kernel.h"
#include "kernels/convert/color.h"

namespace framepipe::kernels {
namespace {

/// Where the samples of a plane, or of one of its fields, lie in the frame.
struct SampleGrid {
  FramePoint first;
  double column_spacing;
  double row_spacing;

  SampleGrid(const FrameFormat& format, int plane, int field, int fields)
      : column_spacing(1 << shift_x_of(format, plane)),
        row_spacing(1 << shift_y_of(format, plane)) {
    const bool is_chroma = format.is_chroma(plane);
    const double x = column_spacing / 2 - (is_chroma ? chroma_lead_x(format) : 0);
    const double y = row_spacing * (field + 0.5) - (is_chroma ? chroma_lead_y(format) : 0);
    first = {format.pixel_aspect() * (x - format.width / 2.0), y - format.height / 2.0};
    column_spacing *= format.pixel_aspect();
    row_spacing *= fields;
  }
};

}  // namespace

Warper::Warper(const FrameFormat& format, double zoom, Device& device)
    : format_(format), zoom_(zoom), table_(upload_lanczos_table(device)) {}

void Warper::run(Stream& stream, const Batch& input, const Batch& output,
                 const SteadyView& view) const {
  const std::complex<double> turn = std::polar(1 / zoom_, view.roll);
  const int fields = field_count(format_);
  for (int plane = 0; plane < format_.plane_count(); ++plane) {
    for (int field = 0; field < fields; ++field) {
      const SampleGrid grid(format_, plane, field, fields);
      const FramePoint per_column = turn * grid.column_spacing;
      const FramePoint per_row = turn * FramePoint(0, grid.row_spacing);
      const FramePoint origin = view.centre + turn * grid.first - grid.first;
      const auto x_of = [&](FramePoint point) {
        return static_cast<float>(point.real() / grid.column_spacing);
      };
      const auto y_of = [&](FramePoint point) {
        return static_cast<float>(point.imag() / grid.row_spacing);
      };
      const Plane target = field_of(output.planes[plane], field, fields);
      on_integer_type(target.type, [&](auto sample) {
        launch(stream, extent_of(target),
               WarpPlane<decltype(sample)>{
                   .source = field_of(input.planes[plane], field, fields),
                   .target = target,
                   .source_x = {x_of(per_column), x_of(per_row), x_of(origin)},
                   .source_y = {y_of(per_column), y_of(per_row), y_of(origin)},
                   .table = reinterpret_cast<const LanczosTable*>(table_.get()),
                   .max_value = format_.max_value()});
      });
    }
  }
}

}  // namespace framepipe::kernels
