#include "pipeline/engine/frame_ring.h"

#include <algorithm>

namespace framepipe::pipeline {

FrameRing::FrameRing(const FrameFormat& format, int capacity, Device& device)
    : device_(device),
      capacity_(capacity),
      storage_{.format = format},
      closed_(device.make_event()) {}

void FrameRing::reserve() {
  if (storage_.size() > 0) return;
  BufferPool pool = device_.make_pool(device_.space());
  storage_ = allocate_batch(storage_.format, std::vector<FrameInfo>(capacity_), device_.space(),
                            pool, capacity_);
}

std::vector<Batch> FrameRing::open(Stream& stream, const Batch& arrivals) {
  reserve();
  stream.wait(*closed_);
  std::vector<Batch> frames;
  frames.reserve(size_ + arrivals.size());
  for (int frame = 0; frame < size_; ++frame) frames.push_back(storage_.slice(place_of(frame), 1));
  for (int frame = 0; frame < arrivals.size(); ++frame) frames.push_back(arrivals.slice(frame, 1));
  return frames;
}

void FrameRing::close(Stream& stream, std::span<const Batch> frames, int first, int count) {
  const int dropped = std::min(first, size_);
  head_ = place_of(dropped);
  for (int frame = size_ - dropped; frame < count; ++frame) {
    const Batch& arrival = frames[first + frame];
    stream.copy_batch(arrival, storage_.slice(place_of(frame), 1));
    storage_.frames[place_of(frame)] = arrival.frames.front();
  }
  size_ = count;
  stream.record(*closed_);
}

}  // namespace framepipe::pipeline
