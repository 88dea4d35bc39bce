#pragma once

// The four kinds of sink that write files, and the base classes that they share.

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "encode/codec/choice.h"
#include "encode/losses.h"
#include "encode/output_file.h"
#include "encode/sink.h"
#include "encode/sinks/image_set.h"

namespace framepipe::encode {

std::unique_ptr<Sink> make_video_sink(const SinkSetup& setup,
                                      BackendTable backends = encoder_backends());
std::unique_ptr<Sink> make_y4m_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_array_sink(const SinkSetup& setup);
std::unique_ptr<Sink> make_image_sink(const SinkSetup& setup);

/// A sink with one main file, and perhaps companions: a video's sidecar, or the images that a CSV
/// lists. The main file takes its name last, so that its presence means a complete output.
class FileSink : public Sink {
 public:
  void commit() override;
  void salvage() final;
  std::vector<std::filesystem::path> names_taken() const final { return names_taken_; }
  std::filesystem::path location() const final { return file_ ? file_->location() : path(); }
  bool is_cut_short() const override { return file_ && file_->is_cut_short(); }
  std::int64_t bytes_written() const override { return file_ ? file_->size() : 0; }
  std::vector<DroppedStream> dropped_streams() const final { return losses_.list(); }

 protected:
  /// `has_tracks` is false for a kind of output in which nobody expects sound or a video's tags.
  FileSink(const SinkSetup& setup, bool has_tracks);

  /// The input, less what the output is to drop. A sink reads this, and never the setup's.
  const media::Recording& recording() const { return redacted_ ? *redacted_ : whole_; }

  const std::filesystem::path& path() const { return losses_.output(); }
  Losses& losses() { return losses_; }
  const FileRules& rules() const { return rules_; }

  OutputFile& create_file(OutputFile::Options options = {}) {
    options.is_live = whole_.is_live;
    return file_.emplace(path(), rules_, options);
  }
  OutputFile& file() { return *file_; }

  /// Drains an output that got no frame, and so leaves no file. Throws unless it was interrupted.
  void drain_empty(Ending ending) const;

  /// The drained files that have the main file's name, with another extension.
  virtual std::vector<OutputFile*> sidecar_files() { return {}; }

  /// The images that the main file lists; null if it lists none.
  virtual ImageSet* image_set() { return nullptr; }

 private:
  void take_names();
  bool keep_unfinished();

  Losses losses_;
  FileRules rules_;
  const media::Recording& whole_;
  std::optional<media::Recording> redacted_;
  std::optional<OutputFile> file_;
  std::vector<std::filesystem::path> names_taken_;
};

/// What an output asks of its codec.
struct EncoderOrder {
  EncoderChoice choice;
  EncoderRequest request;
  Obstacle keep_software;  ///< the sink's own reason to use no stand-in
};

/// A file sink that takes whatever frames its encoder does.
class EncodingSink : public FileSink {
 public:
  const FrameFormat& format() const final { return chosen_.encoder->format(); }
  MemorySpace space() const final { return chosen_.encoder->space(); }
  MemoryDemand memory_demand() const final { return chosen_.encoder->memory_demand(); }
  bool drop_stand_in(const std::string& reason) final;
  void grant_memory(MemoryAmount granted) final { granted_ = granted; }
  std::string encoder_name() const final { return chosen_.encoder->name(); }
  std::vector<SkippedEncoder> skipped_encoders() const final { return chosen_.skipped; }
  void open() final;

 protected:
  EncodingSink(const SinkSetup& setup, bool has_tracks, EncoderOrder order);

  Encoder& encoder() const { return *chosen_.encoder; }

  /// The rest of `open`, once the encoder has started.
  virtual void open_output() = 0;

 private:
  EncoderOrder order_;
  Device& device_;
  ChosenEncoder chosen_;
  std::optional<MemoryAmount> granted_;
};

}  // namespace framepipe::encode
