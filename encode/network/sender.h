#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "encode/mux/container_writer.h"
#include "encode/network/send_queue.h"
#include "encode/sink.h"
#include "media/interrupt.h"

namespace framepipe::encode {

/// Writes a container to an address, on a thread of its own, so that a slow or lost receiver holds
/// up nothing else. It drops what cannot be sent in time, and connects again for as long as the run
/// lasts. Each connection gets a container of its own, which starts at a key frame.
///
/// Unless the recording is live, `write` keeps the packets to real time.
class Sender final : public PacketWriter {
 public:
  /// `stop` ends the pacing, and shortens the wait at the end. The references must outlive it, as
  /// must what the streams are added with.
  Sender(std::string address, const Destination& destination, const media::Recording& recording,
         const Metadata& metadata, std::stop_token stop);
  ~Sender() override;

  int add_video(const AVCodecParameters& parameters) override;
  int add_track(const TrackPlan& plan) override;

  /// Starts to connect.
  void write_header() override;
  void write(int stream, AVPacket& packet) override;

  /// Gives the receiver a few seconds to take the rest.
  void write_trailer() override;

  // These are for after `write_trailer`.

  const Transmission& transmission() const { return transmission_; }

  /// Why no receiver got a frame; empty if one did.
  std::optional<std::string> failure() const;

 private:
  void pace(double seconds);
  void run();
  void serve_receiver();
  void send_packets(ContainerWriter& writer);
  av::Packet next_packet();
  void note_connection();
  bool wait_to_try_again(const std::string& cause);

  const std::string address_;
  const std::string name_;
  const Destination& destination_;
  const media::Recording& recording_;
  const Metadata& metadata_;
  const std::stop_token stop_;
  const AVCodecParameters* video_ = nullptr;
  std::vector<const TrackPlan*> tracks_;
  std::optional<double> time_zero_;  ///< when the timeline's 0 is due, in `steady_seconds`
  double seconds_paced_ = 0;         ///< of the timeline
  double seconds_lost_ = 0;          ///< to hold-ups that were not made up for
  std::int64_t frames_given_ = 0;

  std::mutex mutex_;
  std::condition_variable_any has_changed_;
  SendQueue queue_;
  bool has_tried_ = false;  ///< the first attempt to connect has ended, one way or the other
  bool is_closing_ = false;
  bool is_done_ = false;
  bool has_warned_of_drops_ = false;
  bool is_connected_ = false;

  // The thread's own, until it is joined.
  std::stop_source abort_;
  av::Interrupt interrupt_{abort_.get_token()};
  Transmission transmission_;
  std::int64_t frames_sent_ = 0;
  std::string last_cause_;  ///< why there is no connection; empty while there is one
  std::exception_ptr error_;
  std::jthread thread_;
};

}  // namespace framepipe::encode
