#include "tests/encode/sink_fixture.h"

#include <cmath>
#include <sstream>

#include "core/cpu_device.h"
#include "stages/common/conversions.h"

namespace framepipe::test {
namespace {

using namespace encode;

constexpr int kFramesInBatch = 4;

void draw_pattern(const Batch& batch) {
  for (int index = 0; index < batch.format.plane_count(); ++index) {
    const Plane& plane = batch.planes[index];
    for (int frame = 0; frame < batch.size(); ++frame) {
      for (int y = 0; y < plane.height; ++y) {
        for (int x = 0; x < plane.width; ++x) {
          const int value = pattern_value(batch.format, index, x, y, batch.frames[frame].index);
          if (plane.type == SampleType::kU8) plane.row<std::uint8_t>(frame, y)[x] = value;
          if (plane.type == SampleType::kU16) plane.row<std::uint16_t>(frame, y)[x] = value;
          if (plane.type == SampleType::kF32) plane.row<float>(frame, y)[x] = value + 0.5F;
        }
      }
    }
  }
}

}  // namespace

FrameFormat picture_format(std::string_view pixel_format, int width, int height) {
  FrameFormat format = *with_pixel_format({.width = width, .height = height}, pixel_format);
  format.color.full_range = format.model != ColorModel::kYuv;
  format.color.matrix =
      format.model == ColorModel::kRgb ? ColorTags::kRgbMatrix : ColorTags::kBt709;
  return format;
}

int pattern_value(const FrameFormat& format, int plane, int x, int y, std::int64_t frame) {
  const double swing = format.is_chroma(plane) ? 0.08 : 0.2;
  const double wave = std::sin(x / 9.0 + plane + frame / 2.0) * std::cos(y / 13.0);
  return static_cast<int>(format.max_value() * (0.5 + swing * wave));
}

std::string raw_pattern(const FrameFormat& format, int frames, int planes) {
  std::string bytes;
  const bool is_rgb = format.model == ColorModel::kRgb;
  const int interleaved = is_rgb ? format.plane_count() : 1;
  for (int frame = 0; frame < frames; ++frame) {
    for (int plane = 0; plane < std::min(planes, is_rgb ? 1 : format.plane_count()); ++plane) {
      const PlaneShape shape = format.plane_shape(plane);
      for (int at = 0; at < shape.width * shape.height * interleaved; ++at) {
        const int pixel = at / interleaved;
        const int value = pattern_value(format, plane + at % interleaved, pixel % shape.width,
                                        pixel / shape.width, frame);
        bytes.append(reinterpret_cast<const char*>(&value), size_of(shape.type));
      }
    }
  }
  return bytes;
}

std::string probe(const std::filesystem::path& path, const std::string& entries,
                  const std::string& streams) {
  Command arguments{"-show_entries", entries, "-of", "csv=p=0", "file:" + path.string()};
  if (!streams.empty()) arguments.insert(arguments.end(), {"-select_streams", streams});
  std::istringstream output(ffprobe(arguments));
  std::string rows;
  for (std::string line; std::getline(output, line);) {
    line.erase(line.find_last_not_of(',') + 1);
    if (!line.empty()) rows += (rows.empty() ? "" : "\n") + line;
  }
  return rows;
}

std::string decode_raw(const std::filesystem::path& path, const std::string& pixel_format,
                       const std::string& filter) {
  return ffmpeg({"-i", "file:" + path.string(), "-map", "0:v:0", "-fps_mode", "passthrough", "-vf",
                 filter, "-f", "rawvideo", "-pix_fmt", pixel_format, "-"});
}

double mean_error(const std::string& left, const std::string& right) {
  if (left.size() != right.size() || left.empty()) return INFINITY;
  double sum = 0;
  for (std::size_t at = 0; at < left.size(); ++at) {
    sum += std::abs(static_cast<std::uint8_t>(left[at]) - static_cast<std::uint8_t>(right[at]));
  }
  return sum / left.size();
}

void finish(Sink& sink, Ending ending) {
  sink.drain(ending);
  sink.commit();
}

SinkTest::SinkTest()
    : device(open_cpu_device(1)),
      recording{
          .format = picture_format("yuv420p"), .time_base = {1, 3000}, .frame_rate = {30, 1}} {}

std::unique_ptr<Sink> SinkTest::make(const std::string& name, const EncodeSettings& settings) {
  SinkSetup setup{.path = folder / name,
                  .settings = settings,
                  .format = recording.format,
                  .recording = recording,
                  .device = *device,
                  .threads = threads,
                  .rules = rules,
                  .framing = framing};
  if (const std::size_t mark = name.find("{}"); mark != std::string::npos) {
    setup.path = folder / "frames.csv";
    setup.image_path = [this, name, mark](std::int64_t frame) {
      return folder / std::string(name).replace(mark, 2, std::to_string(frame));
    };
  }
  std::unique_ptr<Sink> sink = make_sink(setup);
  sink->grant_memory(sink->memory_demand().most);
  return sink;
}

void SinkTest::deliver(Sink& sink, Batch batch) {
  // The conversions run on the CPU, so that a GPU test is of the encoder alone.
  const std::unique_ptr<Device> cpu = open_cpu_device(1);
  const std::unique_ptr<Stream> stream = cpu->make_stream();
  BufferPool pool = cpu->make_pool(MemorySpace::kHost);
  for (const stages::Conversion& step : stages::plan_conversions(batch.format, sink.format())) {
    Batch next = stages::allocate_output(step.op->outputs()[0], batch, pool, batch.size());
    const Buffer scratch = pool.acquire(step.op->scratch_bytes(batch.size()) + 1);
    step.op->run({*stream, {&batch, 1}, {&next, 1}, scratch.get()});
    batch = std::move(next);
  }
  if (sink.space() == MemorySpace::kHost) return sink.write(batch);

  BufferPool device_pool = device->make_pool(MemorySpace::kDevice);
  const Batch uploaded =
      allocate_batch(batch.format, batch.frames, MemorySpace::kDevice, device_pool, batch.size());
  const std::unique_ptr<Stream> upload = device->make_stream();
  upload->copy_batch(batch, uploaded);
  upload->synchronize();
  sink.write(uploaded);
}

void SinkTest::feed(Sink& sink, int frames) {
  const auto period =
      std::llround(1 / (recording.frame_rate.value() * recording.time_base.value()));
  const auto time_of = [&](int frame) { return times.empty() ? frame * period : times[frame]; };
  BufferPool pool = device->make_pool(MemorySpace::kHost);
  for (int first = 0; first < frames; first += kFramesInBatch) {
    std::vector<FrameInfo> infos;
    for (int frame = first; frame < std::min(frames, first + kFramesInBatch); ++frame) {
      infos.push_back(
          {frame, time_of(frame), time_of(frame + 1) - time_of(frame),
           recording.trim.start_seconds + time_of(frame) * recording.time_base.value()});
    }
    const Batch batch =
        allocate_batch(recording.format, infos, MemorySpace::kHost, pool, kFramesInBatch);
    draw_pattern(batch);  // over the last batch, which shows up a sink that still reads it
    deliver(sink, batch);
  }
}

std::filesystem::path SinkTest::write(const std::string& name, const EncodeSettings& settings,
                                      int frames) {
  const std::unique_ptr<Sink> sink = make(name, settings);
  sink->open();
  feed(*sink, frames);
  finish(*sink);
  return folder / name;
}

std::set<std::string> SinkTest::files() const {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
    names.insert(entry.path().lexically_relative(folder.path()));
  }
  return names;
}

}  // namespace framepipe::test
