#include "tests/encode/transcode_fixture.h"

#include "decode/input.h"
#include "kernels/convert/samples.h"

namespace framepipe::test {

using namespace encode;

std::filesystem::path TranscodeTest::make_input(const std::string& name, const Command& arguments) {
  Command command{"-y", "-f", "lavfi", "-i", "testsrc2=size=64x48:rate=30:duration=2"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  command.push_back(inputs / name);
  ffmpeg(command);
  return inputs / name;
}

std::filesystem::path TranscodeTest::transcode(const std::filesystem::path& input,
                                               const std::string& name, const Trim& trim,
                                               const EncodeSettings& settings) {
  const std::unique_ptr<decode::Input> opened = decode::open_input({.path = input, .trim = trim});
  recording = opened->recording();
  const std::unique_ptr<Sink> sink = make(name, settings);
  sink->open();
  const std::unique_ptr<decode::FrameSource> source =
      opened->decode(*device, {}, [&](const AVPacket& packet) { sink->offer(packet); });
  const std::unique_ptr<Stream> stream = device->make_stream();
  BufferPool pool = device->make_pool(MemorySpace::kHost);
  while (const std::optional<Batch> frame = source->next()) {
    const Batch batch =
        allocate_batch(recording.format, frame->frames, MemorySpace::kHost, pool, 1);
    kernels::gather_frames(*stream, *frame, batch);
    deliver(*sink, batch);
  }
  finish(*sink);
  dropped.clear();
  for (const DroppedStream& entry : sink->dropped_streams()) dropped += entry.reason + "\n";
  return folder / name;
}

std::string TranscodeTest::payload(const std::filesystem::path& path, const std::string& stream) {
  return ffmpeg({"-i", path, "-map", "0:" + stream, "-c", "copy", "-f", "data", "-"});
}

}  // namespace framepipe::test
