#include "decode/demux/playing_time.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "decode/demux/container_reader.h"
#include "decode/demux/ticks.h"
#include "media/call_scope.h"

namespace framepipe::decode {
namespace {

/// Reads the video's clock at places spread evenly through a file.
class ClockSurvey {
 public:
  ClockSurvey(const std::string& path, const AVStream& video, const std::stop_token& stop)
      : container_(path, stop),
        video_(video),
        size_(avio_size(container_.context().pb)),
        longest_step_(first_tick_at(10, video.time_base)) {
    container_.context().flags |= AVFMT_FLAG_NOPARSE | AVFMT_FLAG_NOFILLIN;
  }

  /// True if the clock never goes back from one place to the next, nor far faster than usual.
  bool runs_evenly() {
    if (video_.start_time == AV_NOPTS_VALUE || video_.duration <= 0) return false;
    std::vector<double> times;
    for (int place = 0; place < kPlaces; ++place) {
      read_from(size_ / kPlaces * place, kBytesAtEach, [&](const AVPacket& packet) {
        times.push_back(static_cast<double>(due_time(packet)));
        return false;
      });
    }
    if (times.empty()) return false;
    times.push_back(static_cast<double>(video_.start_time) + static_cast<double>(video_.duration));
    std::vector<double> steps;
    for (std::size_t at = 1; at < times.size(); ++at) steps.push_back(times[at] - times[at - 1]);
    std::sort(steps.begin(), steps.end());
    const double longest =
        std::max(3 * steps[steps.size() / 2], static_cast<double>(longest_step_));
    return steps.front() >= 0 && steps.back() <= longest;
  }

  /// Adds up the clock's steps, less its jumps: through all of a small file, and otherwise at each
  /// place, to be scaled up.
  std::optional<double> seconds() {
    const bool is_small = size_ <= kPlaces * kBytesAtEach;
    double ticks = 0;
    std::int64_t bytes = 0;
    for (int place = 0; place < (is_small ? 1 : kPlaces); ++place) {
      std::optional<std::int64_t> last_due;
      std::int64_t last_byte = 0;
      double step = 0;
      read_from(size_ / kPlaces * place, is_small ? size_ : kBytesAtEach,
                [&](const AVPacket& packet) {
                  if (last_due) {
                    const double next =
                        static_cast<double>(due_time(packet)) - static_cast<double>(*last_due);
                    if (next > 0 && next <= static_cast<double>(longest_step_)) step = next;
                    ticks += step;
                    bytes += packet.pos - last_byte;
                  }
                  last_due = due_time(packet);
                  last_byte = packet.pos;
                  return true;
                });
      if (is_small) ticks += step;
    }
    if (ticks <= 0 || bytes <= 0) return std::nullopt;
    const double scale = is_small ? 1 : static_cast<double>(size_) / static_cast<double>(bytes);
    return ticks * scale * av_q2d(video_.time_base);
  }

 private:
  static constexpr int kPlaces = 16;
  static constexpr std::int64_t kBytesAtEach = 4 << 20;

  /// Shows `visit` the video's timed packets among `bytes` from `start`, until it returns false.
  void read_from(std::int64_t start, std::int64_t bytes,
                 const std::function<bool(const AVPacket&)>& visit) {
    AVFormatContext& context = container_.context();
    if (av_seek_frame(&context, -1, start, AVSEEK_FLAG_BYTE) < 0) return;
    for (const av::Packet packet = av::make_packet();
         av_read_frame(&context, packet.get()) >= 0 && packet->pos - start < bytes;
         av_packet_unref(packet.get())) {
      const bool is_timed_video = context.streams[packet->stream_index]->id == video_.id &&
                                  due_time(*packet) != AV_NOPTS_VALUE && packet->pos >= 0;
      if (is_timed_video && !visit(*packet)) return;
    }
  }

  const ContainerReader container_;
  const AVStream& video_;
  const std::int64_t size_;
  const std::int64_t longest_step_;
};

}  // namespace

std::optional<double> playing_time_across_jumps(const std::string& path, const AVStream& video,
                                                const std::stop_token& stop) {
  av::CallScope scope;
  scope.mute();
  ClockSurvey survey(path, video, stop);
  return survey.runs_evenly() ? std::nullopt : survey.seconds();
}

}  // namespace framepipe::decode
