#pragma once

// One sink for each kind of output.

#include <memory>

#include "encode/sink.h"
#include "framepipe/error.h"

namespace framepipe {

std::unique_ptr<Sink> make_video_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_y4m_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_array_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_image_sink(const SinkSetup& setup);

/// Ends an output that got no frame, which leaves no file: a failure, unless it was interrupted.
inline void finish_empty(const std::filesystem::path& path, Ending ending) {
  if (ending == Ending::kComplete) throw Error("no frames to write to " + path.string());
}

}  // namespace framepipe
