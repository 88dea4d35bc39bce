#include "decode/telemetry/gpmd.h"

#include <fmt/core.h>
#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>
#include "core/bytes.h"
#include "core/calendar.h"
#include "core/numeric.h"
#include "core/text.h"
#include "framepipe/error.h"

namespace framepipe::decode::telemetry {
namespace {

/// GoPro's metadata format, GPMF, is nested records. Each has a key, a type and a number of samples
/// of one size.
struct Record {
  std::string_view key;
  char type = 0;  ///< 0 if the data is more records; `?` if a TYPE record describes the samples
  std::size_t sample_bytes = 0;
  std::string_view data;
};

/// 0 for a type that is no number. Capitals are unsigned.
std::size_t number_bytes(char type) {
  switch (type) {
    case 'b':
    case 'B':
      return 1;
    case 's':
    case 'S':
      return 2;
    case 'l':
    case 'L':
    case 'f':
      return 4;
    case 'j':
    case 'J':
    case 'd':
      return 8;
    default:
      return 0;
  }
}

double to_number(char type, std::string_view bytes) {
  const std::uint64_t bits = big_endian(bytes);
  if (type == 'f') return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type == 'd') return std::bit_cast<double>(bits);
  if (type < 'a') return static_cast<double>(bits);
  return static_cast<double>(signed_big_endian(bytes));
}

/// Takes the next record off `bytes`; empty at their end. Throws an Error if it is cut short.
std::optional<Record> take_record(std::string_view& bytes) {
  constexpr std::size_t kHeaderBytes = 8;
  if (bytes.empty() || bytes.front() == 0) return std::nullopt;  // zeros pad a payload
  const std::string_view key = bytes.substr(0, 4);
  const std::size_t sample_bytes =
      bytes.size() >= kHeaderBytes ? big_endian(bytes.substr(5, 1)) : 0;
  const std::size_t size = sample_bytes > 0 ? sample_bytes * big_endian(bytes.substr(6, 2)) : 0;
  if (bytes.size() < kHeaderBytes + size)
    throw Error(fmt::format("the record '{}' is cut short", text::excerpt(key)));
  const Record record{key, bytes[4], sample_bytes, bytes.substr(kHeaderBytes, size)};
  bytes.remove_prefix(std::min(kHeaderBytes + round_up<std::size_t>(size, 4), bytes.size()));
  return record;
}

/// All the numbers of `record`, sample after sample. `field_types` is the stream's TYPE. Throws an
/// Error if the samples are not made of such numbers.
std::vector<std::vector<double>> read_samples(const Record& record, std::string_view field_types) {
  const std::string_view types =
      record.type == '?' ? field_types : std::string_view(&record.type, 1);
  std::vector<std::vector<double>> samples;
  for (std::size_t start = 0; start < record.data.size(); start += record.sample_bytes) {
    std::vector<double>& fields = samples.emplace_back();
    for (std::string_view rest = record.data.substr(start, record.sample_bytes); !rest.empty();) {
      const char type = types.empty() ? '\0' : types[fields.size() % types.size()];
      const std::size_t size = number_bytes(type);
      if (size == 0 || size > rest.size())
        throw Error(
            fmt::format("the record '{}' does not match its type", text::excerpt(record.key)));
      fields.push_back(to_number(type, rest.substr(0, size)));
      rest.remove_prefix(size);
    }
  }
  return samples;
}

using Sample = std::vector<double>;

constexpr int kFix2d = 2;
constexpr int kFix3d = 3;
constexpr double kWorstDilution = 20;  ///< of precision; past this a fix can be far off

/// One STRM: its samples, and the records beside them that say how to read them.
class SensorStream {
 public:
  explicit SensorStream(std::string_view bytes) {
    while (const auto record = take_record(bytes)) records_[record->key] = *record;
  }

  std::string_view text(std::string_view key) const {
    const auto found = records_.find(key);
    if (found == records_.end()) return {};
    return found->second.data.substr(0, found->second.data.find('\0'));
  }

  /// Every number of a record, as stored.
  Sample numbers(std::string_view key) const {
    Sample all;
    for (const Sample& sample : stored(key)) all.insert(all.end(), sample.begin(), sample.end());
    return all;
  }

  double number_or(std::string_view key, double fallback) const {
    const Sample all = numbers(key);
    return all.empty() ? fallback : all.front();
  }

  /// The samples of `key` in their units, each of at least `fields` numbers.
  std::vector<Sample> samples(std::string_view key, std::size_t fields) const {
    std::vector<Sample> result = stored(key);
    if (result.empty()) return result;
    const Sample scales = numbers("SCAL");
    for (Sample& sample : result) {
      if (sample.size() < fields || (scales.size() != 1 && scales.size() < fields))
        throw Error(fmt::format("the record '{}' lacks fields or their scales", key));
      for (std::size_t i = 0; i < fields; ++i) sample[i] /= scales[i % scales.size()];
    }
    return result;
  }

 private:
  std::vector<Sample> stored(std::string_view key) const {
    const auto found = records_.find(key);
    return found != records_.end() ? read_samples(found->second, text("TYPE"))
                                   : std::vector<Sample>();
  }

  std::map<std::string_view, Record> records_;
};

/// From `yymmddhhmmss.sss`.
std::optional<double> read_gps_time(std::string_view stamp) {
  if (stamp.size() < 12) return std::nullopt;
  const auto pair = [&](int index) { return stamp.substr(2 * index, 2); };
  return find_date_and_time(fmt::format("20{}-{}-{} {}:{}:{}", pair(0), pair(1), pair(2), pair(3),
                                        pair(4), stamp.substr(10)));
}

class GpmdParser {
 public:
  FlightLog parse(std::span<const Payload> packets) && {
    for (const Payload& packet : packets) {
      try {
        read_packet(packet);
      } catch (const Error& error) {
        log_.add_problem(fmt::format("at {:.3f} s: {}", packet.seconds, error.what()));
      }
    }
    return std::move(log_);
  }

 private:
  void read_packet(const Payload& packet) {
    std::string_view devices = packet.bytes;
    while (const auto device = take_record(devices)) {
      if (device->key != "DEVC") continue;
      std::vector<SensorStream> streams;
      std::string_view records = device->data;
      while (const auto record = take_record(records)) {
        if (record->key == "STRM") streams.emplace_back(record->data);
      }
      // A camera that writes both GPS9 and GPS5 is read by the better one.
      for (const auto read :
           {&GpmdParser::read_gps9, &GpmdParser::read_gps5, &GpmdParser::read_karma}) {
        for (const SensorStream& stream : streams) (this->*read)(stream, packet);
      }
    }
  }

  /// Calls `body` with each sample and its time: they are spread evenly over their packet.
  template <typename Body>
  static void for_each_sample(const std::vector<Sample>& samples, const Payload& packet,
                              Body body) {
    for (std::size_t i = 0; i < samples.size(); ++i)
      body(samples[i], packet.seconds + packet.duration * i / samples.size());
  }

  /// `place` is latitude, longitude and altitude.
  void add_position(double seconds, const double* place, double fix, double dilution) {
    if (fix < kFix2d || dilution > kWorstDilution) {
      log_.add_no_fix(seconds);
      return;
    }
    const media::Position position{place[0], place[1],
                                   fix >= kFix3d ? std::optional(place[2]) : std::nullopt};
    if (!log_.add_position(seconds, position)) throw Error("a position is not on Earth");
  }

  // Until a receiver has a fix, its clock is not set either.
  void read_gps9(const SensorStream& stream, const Payload& packet) {
    enum Field { kDaysSince2000 = 5, kSecondsOfDay, kDilution, kFix, kFields };
    const double year_2000 = start_of_day(2000, 1, 1).value();
    const std::vector<Sample> samples = stream.samples("GPS9", kFields);
    has_gps9_ |= !samples.empty();
    for_each_sample(samples, packet, [&](const Sample& sample, double seconds) {
      add_position(seconds, sample.data(), sample[kFix], sample[kDilution]);
      const double clock = year_2000 + sample[kDaysSince2000] * 86400 + sample[kSecondsOfDay];
      if (sample[kFix] >= kFix2d) log_.add_clock(seconds, clock, true);
    });
  }

  void read_gps5(const SensorStream& stream, const Payload& packet) {
    if (has_gps9_) return;
    const double fix = stream.number_or("GPSF", kFix3d);
    const double dilution = stream.number_or("GPSP", 0) / 100;
    const std::optional<double> clock = read_gps_time(stream.text("GPSU"));
    if (clock && fix >= kFix2d) log_.add_clock(packet.seconds, *clock, true);
    for_each_sample(stream.samples("GPS5", 3), packet, [&](const Sample& sample, double seconds) {
      add_position(seconds, sample.data(), fix, dilution);
    });
  }

  /// The Karma logs its autopilot's messages, each stamped with the time since it started.
  void read_karma(const SensorStream& stream, const Payload& packet) {
    constexpr int kRawFixField = 8;
    for (const Sample& raw : stream.samples("GPRI", kRawFixField + 1))
      karma_fix_ = raw[kRawFixField];
    for (const Sample& times : stream.samples("SYST", 2)) karma_start_ = times[1] - times[0];
    for_each_sample(stream.samples("GLPI", 4), packet, [&](const Sample& sample, double seconds) {
      add_position(seconds, &sample[1], karma_fix_, 0);
      if (karma_start_ && karma_fix_ >= kFix2d)
        log_.add_clock(seconds, *karma_start_ + sample[0], true);
    });
  }

  FlightLog log_;
  bool has_gps9_ = false;
  double karma_fix_ = 0;
  std::optional<double> karma_start_;  ///< in seconds since 1970
};

}  // namespace

FlightLog parse_gpmd(std::span<const Payload> packets) { return GpmdParser().parse(packets); }

std::string_view model_in_gpmf(std::string_view header) {
  try {
    while (const std::optional<Record> record = take_record(header)) {
      if (record->key == "MINF") return record->data;
      // The first device holds the camera's own settings, in some models within a stream.
      if (record->key == "DEVC" || record->key == "STRM") header = record->data;
    }
  } catch (const Error&) {
    return {};
  }
  return {};
}

}  // namespace framepipe::decode::telemetry
